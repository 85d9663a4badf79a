"""On stdout a record is acked once its bytes are written, and not before."""

import fcntl
import os
import pty
import re
import resource
import signal
import socket
import struct
import subprocess
import termios

import pytest

from harness import Cluster, Witness, fill, produce, wait_for, wait_until
from harness.waiting import PATIENCE
from tool import ENDLESS_DRAIN, POLICIES, SED_ACK, Run, read_terminal, settings

LINE = 100  # with its newline, so a pipe never fills at the end of one
PIPE = subprocess.PIPE


@pytest.fixture
def backlog(brokers, topic):
    """A topic with far more than a pipe holds."""
    fill(brokers, topic, 5000, size=LINE - 1)
    return topic


def numbers(output):
    return [int(line[:10]) for line in output.split(b"\n")[:-1]]


def waiting_in(pipe):
    return struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, b"\0" * 4))[0]


def wait_until_full(pipe):
    room = fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)
    wait_until(lambda: waiting_in(pipe) > room - 4096, "the pipe to fill")


@pytest.mark.parametrize("mode", ["sync", "batched"])
@pytest.mark.parametrize("policy", POLICIES)
def test_each_record_is_written_once_and_committed(
    consume, brokers, witness, group, make_topic, policy, mode
):
    topic = make_topic(2)
    fill(brokers, topic, 30, range(2))
    config = {"commit.policy": policy, "commit.mode": mode}
    run = consume("-e", "-f", "%p %o\\n", topic, config=config).ends()
    assert sorted(run.stdout.decode().splitlines()) == sorted(
        f"{partition} {offset}" for partition in range(2) for offset in range(30)
    )
    # On a slow machine, sync mode is rightly told what it costs.
    assert all("waiting for commits" in line for line in run.stderr.splitlines())
    assert witness.offsets(group, topic) == {0: 30, 1: 30}


def test_count_takes_exactly_so_many_and_the_next_run_goes_on(consume, backlog):
    assert numbers(consume("-c", "3", backlog).ends().stdout) == [0, 1, 2]
    assert numbers(consume("-c", "700", backlog).ends().stdout) == list(range(3, 703))


def test_operands_are_topics_and_patterns(consume, brokers, group, make_topic):
    for name in ("a", "bb", "bbbb", "c"):
        produce(brokers, make_topic(name=f"{group}-{name}"), [name.encode()])
    run = consume("-e", f"{group}-a", f"^{group}-b{{1,3}}$").ends()
    assert sorted(run.stdout.split()) == [b"a", b"bb"]


def test_an_empty_topic_ends_at_once(consume, topic):
    assert consume("-e", topic).ends().stdout == b""


def test_an_unknown_topic_ends_a_job(consume, group):
    assert f"{group}-missing" in consume("-e", f"{group}-missing").ends(1).stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_the_last_records_are_not_held_back_and_a_signal_commits_them(
    consume, brokers, witness, group, topic, number
):
    produce(brokers, topic, [b"a", b"b", b"c"])
    run = consume(topic, config={"commit.policy": "COUNT", "commit.idle_ms": 0})
    wait_for(lambda: run.stdout, b"a\nb\nc\n")
    run.stop(number).ends()
    assert witness.committed(group, topic) == 3


def test_an_unreachable_broker_is_named_and_a_signal_still_ends_it(ackline, dead_address):
    run = ackline("consume", "-b", dead_address, "-G", "group", "topic")
    run.wait_for_stderr(dead_address)
    run.stop().ends()


def drop_at_login(connection):
    """A broker that lists what it speaks, and is gone when the SASL handshake comes."""
    with connection, connection.makefile("rb") as requests:
        request = requests.read(int.from_bytes(requests.read(4), "big"))
        apis = [(3, 0, 4), (17, 0, 1), (18, 0, 3), (36, 0, 1)]
        listing = b"".join(struct.pack(">hhhx", *api) for api in apis)
        reply = request[4:8] + struct.pack(">hB", 0, len(apis) + 1) + listing + bytes(5)
        connection.sendall(struct.pack(">i", len(reply)) + reply)
        requests.read(int.from_bytes(requests.read(4), "big"))


def test_a_connection_dropped_during_the_login_does_not_end_a_job(ackline):
    login = ["security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN"]
    flags = [f"-X{item}" for item in (*login, "sasl.username=u", "sasl.password=p")]
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        address = f"127.0.0.1:{server.getsockname()[1]}"
        run = ackline("consume", "-e", "-b", address, "-G", "group", *flags, "topic")
        drop_at_login(server.accept()[0])
        run.wait_for_stderr("Broker transport failure")
    assert "giving up" not in run.stop().ends().stderr


@pytest.mark.slow
def test_an_unconfirmed_last_commit_is_a_failure(ackline, tmp_path):
    acks = tmp_path / "acks"
    acks.touch()
    with Cluster() as cluster:
        with Witness(cluster.brokers) as witness:
            witness.create_topic("orders")
        produce(cluster.brokers, "orders", [b"a"])
        flags = ["-b", cluster.brokers, "orders"]
        flags += settings({"commit.policy": "COUNT", "commit.idle_ms": 0, "close_ms": 1000})
        printing = ackline("consume", "-G", "stdout", *flags)
        feeding = ackline("consume", "-G", "exec", *flags, "--exec", f"{SED_ACK} | tee acks")
        wait_until(lambda: printing.stdout and acks.read_text(), "both")
        cluster.nodes[0].freeze()
        for run in (printing.stop(), feeding.stop()):
            assert "unconfirmed" in run.ends(1).stderr


@pytest.mark.parametrize("policy", POLICIES)
def test_a_full_disk_commits_nothing_whatever_the_retry_settings(
    consume, witness, group, backlog, policy
):
    skip = {"retry.max_attempts": 1, "retry.on_exhausted": "skip"}
    with open("/dev/full", "wb") as full:
        config = {"commit.policy": policy, **skip, **ENDLESS_DRAIN}
        run = consume(backlog, config=config, stdout=full).ends(1)
    assert run.stderr == "ackline: error: cannot write to stdout: No space left on device\n"
    assert not witness.committed(group, backlog)


def test_a_write_that_fails_halfway_commits_the_whole_records(
    consume, brokers, witness, group, topic
):
    run = consume(topic, config=ENDLESS_DRAIN)
    wait_for(lambda: witness.committed(group, topic), 0)
    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (40 * LINE + 50,) * 2)
    fill(brokers, topic, 100, size=LINE - 1)
    assert "File too large" in run.ends(1).stderr
    assert witness.committed(group, topic) == 40


def test_a_closed_stdout_commits_nothing(build, brokers, witness, group, backlog, tmp_path):
    command = [build / "cmd/ackline", "consume", "-b", brokers, "-G", group, "-e", backlog]
    run = Run(["sh", "-c", 'exec "$@" >&-', "sh", *command], tmp_path / "closed")
    assert "cannot write to stdout" in run.ends(1).stderr
    assert not witness.committed(group, backlog)


def test_a_reader_that_leaves_ends_it(consume, witness, group, backlog):
    run = consume(backlog, config=ENDLESS_DRAIN, stdout=PIPE)
    wait_until_full(run.process.stdout)
    room = fcntl.fcntl(run.process.stdout, fcntl.F_GETPIPE_SZ)
    run.process.stdout.close()
    assert "Broken pipe" in run.ends(1).stderr
    assert 0 < witness.committed(group, backlog) <= room // LINE


@pytest.mark.parametrize("blocking", [True, False], ids=["blocking", "non-blocking"])
def test_workers_never_interleave_lines(consume, brokers, make_topic, blocking):
    topic = make_topic(4)
    fill(brokers, topic, 100, range(4), size=20_000)
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, blocking)
    config = {"delivery.workers": 4, "batch.records": 5}
    run = consume("-e", "-f", "%p %o %s\\n", topic, config=config, stdout=write_end)
    os.close(write_end)
    with open(read_end, "rb") as pipe:
        wait_until_full(pipe)
        lines = [line.split() for line in pipe]
    run.ends()
    assert all(len(value) == 20_000 and int(value[:10]) == int(o) for _, o, value in lines)
    for partition in b"0123":
        assert [int(o) for p, o, _ in lines if p[0] == partition] == list(range(100))


@pytest.mark.parametrize("blocking", [True, False], ids=["blocking", "non-blocking"])
def test_sigterm_while_blocked_commits_exactly_the_whole_lines(
    consume, witness, group, backlog, blocking
):
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, blocking)
    run = consume(backlog, config={"drain_ms": 500, "close_ms": 600_000}, stdout=write_end)
    os.close(write_end)
    with open(read_end, "rb") as pipe:
        wait_until_full(pipe)
        run.stop().ends()
        output = pipe.read()
    assert witness.committed(group, backlog) == len(output) // LINE
    assert ("cut short" in run.stderr) == (len(output) % LINE != 0)


def without_blocking(path, flags):
    return os.open(path, flags | os.O_NONBLOCK)


def test_sigterm_ends_it_when_stderr_is_blocked_too(consume, witness, group, backlog):
    config = {"drain_ms": 500, "close_ms": 600_000}
    run = consume("-v", backlog, config=config, stdout=PIPE, stderr=subprocess.STDOUT)
    wait_until_full(run.process.stdout)
    with open(f"/proc/{run.process.pid}/fd/2", "wb", 0, opener=without_blocking) as pipe:
        while pipe.write(b"."):  # the last page has room for a line
            pass
    run.stop().ends()
    assert witness.committed(group, backlog) > 0


def test_after_sigterm_a_slow_reader_still_gets_a_whole_last_line(consume, witness, group, backlog):
    run = consume("-v", backlog, config=ENDLESS_DRAIN, stdout=PIPE)
    wait_until_full(run.process.stdout)
    run.stop().wait_for_stderr("revok")
    output = run.process.stdout.read()
    run.ends()
    assert len(output) % LINE == 0
    assert witness.committed(group, backlog) == len(output) // LINE < 5000


@pytest.mark.parametrize("policy", ["RECORD", "MANUAL_IMMEDIATE"])
def test_kill_repeats_at_most_one_record(consume, witness, group, backlog, policy):
    run = consume(backlog, config={"commit.policy": policy})
    wait_until(lambda: len(run.stdout) > 20 * LINE, "some records")
    run.kill()
    assert len(numbers(run.stdout)) - witness.committed(group, backlog) in (0, 1)


def test_progress_shows_on_a_terminal_and_is_erased(consume, backlog):
    controller, terminal = pty.openpty()
    run = consume(backlog, stderr=terminal, env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    shown = b""
    while not re.search(rb"5,000 settled \| [\d,]+ records/s \| lag 0 \| 0 open", shown):
        shown += (more := read_terminal(controller))
        assert more
    run.stop().ends()
    shown += b"".join(iter(lambda: read_terminal(controller), b""))
    os.close(controller)
    assert shown.endswith(b"\r\x1b[K")
    assert numbers(run.stdout) == list(range(5000))


def test_verbose_logs_the_assignment(consume, topic):
    assert topic in consume("-e", "-v", topic).ends().stderr
