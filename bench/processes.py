"""Running the benchmark's programs, and reading what they use from /proc."""

import re
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from harness import spawn
from model import BenchError


def output_of(command: Sequence[str | Path], timeout: float = 600, cwd: Path | None = None) -> str:
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with spawn(command, cwd=cwd, **pipes) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise BenchError(f"{command[0]} did not end in {timeout:g} s") from None
        finally:
            process.kill()
    if process.returncode != 0:
        raise BenchError(f"{command[0]} failed:\n{output[-2000:]}{errors[-2000:]}")
    return str(output)


class Server:
    """A program that prints a line when it is ready, and another for each line that it reads."""

    def __init__(self, stack: ExitStack, command: Sequence[str | Path]):
        self._name = command[0]
        self._process = spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        stack.enter_context(self._process)
        stack.callback(self._process.kill)
        self.pid = self._process.pid
        self.greeting = self._answer()

    def ask(self, line: str) -> str:
        print(line, file=self._process.stdin, flush=True)
        return self._answer()

    def _answer(self) -> str:
        assert self._process.stdout
        line: str = self._process.stdout.readline()
        if not line:
            raise BenchError(f"{self._name} has exited")
        return line.strip()


def peak_bytes(pid: int) -> int:
    """The most that was resident, or 0 once the process has ended. wait4's figure will not do: it
    starts from that of the Python which forked."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) << 10 if found else 0


def forget_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def cpu_seconds(pid: int) -> float:
    """Of the threads that are alive, to the nanosecond."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def machine_ticks() -> tuple[int, int]:
    """Of all cores since boot: those that a hypervisor gave to someone else, and all of them."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[-1], sum(ticks)
