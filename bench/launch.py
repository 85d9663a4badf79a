"""One run of one cell: start the contender, watch it, and check what it left on the cluster."""

import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes.util import find_library
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import peers
from clusters import Brokers
from harness import spawn, wait_until
from model import GLIBC, MIMALLOC, BenchError, Cell, Run
from processes import Server, cpu_seconds, forget_peak, peak_bytes

PATIENCE = 120.0
IDLE_SECONDS = 3.0

Report = dict[str, Any]  # a contender's line of JSON


def check(cell: Cell, report: Report, committed: dict[int, int] | None) -> None:
    """Each record was handled once and committed. `committed` is None if the cell never commits.

    Offsets start at 0, so a partition committed at n has had offsets that sum to n(n-1)/2.
    """
    if report["records"] != cell.records:
        raise BenchError(f"it handled {report['records']} records of {cell.records}")
    if committed is None:
        committed = dict.fromkeys(range(cell.topic.partitions), cell.topic.each)
    if sum(committed.values()) != cell.records:
        raise BenchError(f"it committed {sum(committed.values())} records of {cell.records}")
    if report["offset_sum"] != sum(n * (n - 1) // 2 for n in committed.values()):
        raise BenchError("it handled other records than it committed")
    if report.get("allocator", cell.contender.allocator) != cell.contender.allocator:
        raise BenchError(f"it ran on {report['allocator']}")


class Launcher:
    def __init__(self, stack: ExitStack, build: Path, cluster: Brokers, verbose: bool):
        self._stack = stack
        self._build = build
        self._cluster = cluster
        self._verbose = verbose
        self._scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))

    def run(self, cell: Cell, round_trip: float) -> Run:
        topic = self._cluster.provide(cell.topic)
        group = self._cluster.new_group()
        self._cluster.store_start(group, topic, cell.topic.partitions)
        job = [self._cluster.address(cell.rtt_ms), group, topic]
        job += [str(cell.topic.partitions), str(cell.records)]
        program = cell.contender.program
        if program == "idle":
            return self._idle(cell, job)
        if program == "sleepers":
            command = [self._program(program), str(cell.records), *cell.contender.words]
            return Run(**self._consume(cell, command))

        report = self._report(cell, job)
        commits = cell.contender.words[:1] != ("bare",)
        check(cell, report, self._cluster.committed(group, topic) if commits else None)
        del report["offset_sum"]
        report.pop("allocator", None)
        # The clock starts at the first record, so the fetch that brought it is charged here.
        # Otherwise the client with the largest fetches would get the most for nothing.
        report["seconds"] += round_trip
        return Run(**report)

    def _report(self, cell: Cell, job: list[str]) -> Report:
        program, words = cell.contender.program, cell.contender.words
        if program == "spring":
            forget_peak(self._spring.pid)
            report: Report = json.loads(self._spring.ask(" ".join([*job, *words])))
            report["peak_bytes"] = peak_bytes(self._spring.pid)
            self._spring.ask("collect")
            return report
        if program in ("kcat", "print", "exec"):
            return self._tool(cell, job)
        path = self._franz if program == "franz" else self._program(program)
        return self._consume(cell, [path, *job, *words])

    @cached_property
    def _spring(self) -> Server:
        """One JVM for all of Spring's runs, so that its code stays compiled."""
        return Server(self._stack, peers.spring_command(self._build))

    @cached_property
    def _franz(self) -> Path:
        return peers.franz_program(self._build)

    def _program(self, name: str) -> str:
        return str(self._build / "bench" / f"bench-{name}")

    def _start(
        self, cell: Cell, command: Sequence[str | Path], stdout: Any
    ) -> "subprocess.Popen[bytes]":
        environment = dict(os.environ)
        # The tool links mimalloc, so glibc too has to be put in front.
        if cell.contender.allocator:
            library = {GLIBC: "c", MIMALLOC: "mimalloc"}[cell.contender.allocator]
            environment["LD_PRELOAD"] = _library(library)
        if self._verbose:
            preload = environment.get("LD_PRELOAD", "")
            print(f"LD_PRELOAD={preload} {shlex.join(map(str, command))}", file=sys.stderr)
        with (self._scratch / "stderr").open("wb") as stderr:
            return spawn(command, stdout=stdout, stderr=stderr, env=environment)

    def _watch(self, process: "subprocess.Popen[bytes]") -> int:
        """Waits for a clean exit, and returns the peak memory."""
        peak = 0
        deadline = time.monotonic() + PATIENCE
        try:
            while process.poll() is None and time.monotonic() < deadline:
                peak = max(peak, peak_bytes(process.pid))
                time.sleep(0.02)
        finally:
            process.kill()
        if process.wait() != 0:
            ending = "timed out" if time.monotonic() > deadline else f"exit {process.returncode}"
            raise BenchError(f"{ending}: {(self._scratch / 'stderr').read_text()[-1000:].strip()}")
        return peak

    def _consume(self, cell: Cell, command: Sequence[str | Path]) -> Report:
        with self._start(cell, command, subprocess.PIPE) as process:
            peak = self._watch(process)
            return {**json.loads(process.communicate()[0]), "peak_bytes": peak}

    def _tool(self, cell: Cell, job: list[str]) -> Report:
        """A command line, timed by the sink that it writes to. Its CPU includes the sink's."""
        brokers, group, topic, _, records = job
        program = cell.contender.program
        report = self._scratch / "report"
        report.unlink(missing_ok=True)
        sink = [self._program("sink"), str(report)]
        tool = (
            ["kcat", "-q"] if program == "kcat" else [str(self._build / "cmd/ackline"), "consume"]
        )
        output = ["--exec", shlex.join([*sink, "ack"])] if program == "exec" else ["-J"]
        command = [*tool, "-b", brokers, "-G", group, "-c", records, *output]
        command += [*cell.contender.words, topic]

        before = _children_cpu()
        with ExitStack() as stack:
            reader = None
            if program != "exec":
                reader = stack.enter_context(spawn(sink, stdin=subprocess.PIPE))
            peak = self._watch(self._start(cell, command, reader.stdin if reader else None))
        figures = {"peak_bytes": peak, "cpu_seconds": _children_cpu() - before}
        return {**json.loads(report.read_text()), **figures}

    def _idle(self, cell: Cell, job: list[str]) -> Run:
        """A consumer that has handled and committed its whole topic, and waits for more."""
        _, group, topic, *_ = job
        command = [self._program("ackline"), *job[:-1], str(cell.records + 1)]
        with self._start(cell, [*command, *cell.contender.words], None) as process:
            try:
                wait_until(
                    lambda: sum(self._cluster.committed(group, topic).values()) == cell.records,
                    "the idle consumer to commit",
                )
                before = cpu_seconds(process.pid)
                time.sleep(IDLE_SECONDS)
                if process.poll() is not None:
                    raise BenchError(f"exit {process.returncode} while idle")
                used = cpu_seconds(process.pid) - before
                return Run(0, IDLE_SECONDS, used, peak_bytes(process.pid))
            finally:
                process.kill()


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@cache
def _library(name: str) -> str:
    if found := find_library(name):
        return found
    raise BenchError(f"lib{name} is not installed; install it, or pass --allocator glibc")
