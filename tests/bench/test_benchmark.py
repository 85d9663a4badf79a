"""The benchmark runs, and refuses a run that did not do its work. Nothing here judges a speed."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import free_port, spawn

BENCH = Path(__file__).parents[2] / "bench"
sys.path.append(str(BENCH))

from launch import check  # noqa: E402
from model import BenchError, Cell, Contender, Results, Run, Topic  # noqa: E402
from report import target_table  # noqa: E402
from targets import Row, best_bounded_rate  # noqa: E402

TOPIC = Topic("main", partitions=2, each=3)
OURS = Cell(Contender("ours", "ackline", allocator="mimalloc"), TOPIC, rtt_ms=6, records=6)
THEIRS = Cell(Contender("theirs", "franz"), TOPIC, rtt_ms=6, records=6)
HONEST = {"records": 6, "offset_sum": 2 * (0 + 1 + 2), "allocator": "mimalloc"}


def bench(build, *arguments):
    environment = {
        **os.environ,
        "ACKLINE_BUILD": str(build),
        "PYTHONPATH": str(BENCH.parent / "tests"),
    }
    command = [sys.executable, BENCH / "run", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_a_run_on_the_mock_cluster_gives_tables_json_and_a_plot(build, tmp_path):
    arguments = ["--mock", "--only", "batch", "--allocator", "glibc", "--scale", "0.01"]
    result = bench(build, *arguments, "--out", tmp_path)

    assert result.returncode == 0, result.stderr
    assert "BATCH in batched mode / bare loop" in result.stdout
    results = json.loads((tmp_path / "results.json").read_text())
    handled = {cell["contender"]["name"]: cell["runs"][0]["records"] for cell in results["cells"]}
    assert handled == {"ackline BATCH": 16_000, "bare loop": 16_000}
    assert [target["at_least"] for target in results["targets"]] == [0.9]
    assert (tmp_path / "round-trip.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_target_is_refused_with_the_known_ones(build):
    result = bench(build, "--only", "sprung")
    assert result.returncode == 2
    assert "'sprung' is not one of batch, policies, spring" in result.stderr


def test_the_proxy_never_passes_a_request_early_and_changes_no_byte(build):
    port = free_port()
    with socket.create_server(("127.0.0.1", 0)) as broker:
        command = [build / "bench/bench-proxy", port, broker.getsockname()[1], 25_000]
        with spawn(command, stdout=subprocess.PIPE) as proxy:
            try:
                proxy.stdout.readline()
                with socket.create_connection(("127.0.0.1", port)) as client:
                    served, _ = broker.accept()
                    sent = time.monotonic()
                    client.sendall(b"request")
                    assert served.recv(7, socket.MSG_WAITALL) == b"request"
                    assert time.monotonic() - sent >= 0.025
                    with served:
                        served.sendall(bytes(range(256)) * 200)
                    assert client.makefile("rb").read() == bytes(range(256)) * 200
            finally:
                proxy.kill()


@pytest.mark.parametrize(
    ("report", "committed", "complaint"),
    [
        ({"records": 5}, {0: 3, 1: 3}, "handled 5 records of 6"),
        ({}, {0: 3, 1: 2}, "committed 5 records of 6"),
        ({"offset_sum": 5}, {0: 3, 1: 3}, "other records"),
        ({"offset_sum": 5}, None, "other records"),
        ({"allocator": "glibc"}, {0: 3, 1: 3}, "ran on glibc"),
    ],
)
def test_a_run_that_did_not_do_its_work_is_refused(report, committed, complaint):
    check(OURS, HONEST, {0: 3, 1: 3})
    with pytest.raises(BenchError, match=complaint):
        check(OURS, {**HONEST, **report}, committed)


def test_a_near_miss_is_not_rounded_up_to_the_target():
    runs = {OURS: [Run(8999, 1, 1, 1)], THEIRS: [Run(10_000, 1, 1, 1)]}
    table = target_table([Row("work", (OURS, THEIRS), goal=0.9)], Results({}, {6: 0.006}, runs))
    assert "0.89 miss" in table
    assert "0 of 1 targets met" in table


def test_the_best_rate_under_a_bound_takes_the_better_way_to_commit():
    assert best_bounded_rate(100, 0.01, 1e5) == pytest.approx(100 / 0.011)  # fill, then commit
    assert best_bounded_rate(1500, 0.01, 1e5) == pytest.approx(75_000)  # commit at half
    assert best_bounded_rate(10_000, 0.01, 1e5) == 1e5  # the bound does not bind
