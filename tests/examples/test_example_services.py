"""The examples that need nothing but Kafka."""

import sqlite3
import subprocess
import sys
from contextlib import closing

from harness import Record, fill, produce, wait_for, wait_until

ONLY_ON_STOP = 'commit = { policy = "COUNT"; count = 1000000; idle_ms = 0; };'


def dead_letters_to(topic):
    return f'retry = {{ on_exhausted = "dead_letter"; dead_letter_topic = "{topic}"; }};'


def reasons(witness, topic):
    return {r.value: dict(r.headers)["kafka_dlt-exception-message"] for r in witness.read(topic)}


def test_minimal_service_fits_in_twenty_lines(sources):
    assert len(list(filter(None, (sources / "minimal.c").read_text().splitlines()))) <= 20


def test_minimal_service_handles_and_commits(brokers, witness, topic, group, example):
    produce(brokers, topic, [b"abc", b"", Record(None, b"key")])
    service = example("minimal", topic)
    wait_for(lambda: witness.committed(group, topic), 3)
    assert service.output() == ["3 B", "0 B", "0 B"]


def test_minimal_service_does_not_take_a_missing_topic_for_a_quiet_one(group, example):
    service = example("minimal", f"{group}-absent")
    wait_until(lambda: f"{group}-absent" in service.log(), "the topic to be named")


def test_minimal_service_names_a_mistake_in_its_config(topic, example):
    service = example("minimal", topic, "comit = {};")
    assert service.wait() == 1
    assert "service.conf:4: comit" in service.log()


def test_minimal_service_commits_nothing_that_it_could_not_write(
    brokers, witness, topic, group, build, serve
):
    fill(brokers, topic, 3)
    command = ["sh", "-c", 'exec "$0" >/dev/full', build / "docs/examples/minimal"]
    service = serve(command, topic, "retry = { backoff_ms = 1; };")
    assert service.wait() == 1
    assert "offset 0" in service.log()
    assert witness.committed(group, topic) == 0


def test_sample_config_is_valid(build, sources):
    command = [build / "cmd/ackline", "check-config", sources / "service.conf"]
    settings = subprocess.check_output(command, env={"KAFKA_BROKERS": "127.0.0.1:9"}, text=True)
    assert '"127.0.0.1:9"' in settings


def test_service_logs_and_commits_on_sigterm(brokers, witness, topic, group, example):
    produce(brokers, topic, [b"one", Record(None, b"key"), b"two"])
    service = example("service", topic, ONLY_ON_STOP)
    wait_for(service.output, ["one", "two"])
    assert witness.committed(group, topic) == 0

    assert service.stop() == 0
    assert witness.committed(group, topic) == 3
    assert witness.members(group) == {}
    assert f"{topic} [0]: assigned" in service.log()


def test_custom_policy_commits_after_a_lull(brokers, witness, topic, group, example):
    settings = 'commit = { policy = "lull"; time_ms = 100; count = 1000000; idle_ms = 0; };'
    example("custom_policy", topic, settings)
    for end in (250, 500):
        fill(brokers, topic, 250)
        wait_for(lambda: witness.committed(group, topic), end)


def test_custom_policy_commits_by_count_when_there_is_no_lull(
    brokers, witness, topic, group, example
):
    fill(brokers, topic, 250)
    commit = 'policy = "LULL"; mode = "sync"; time_ms = 1000000; count = 100; idle_ms = 0;'
    service = example("custom_policy", topic, f"commit = {{ {commit} }};")
    wait_for(lambda: len(service.output()), 250)
    assert witness.committed(group, topic) == 200


def test_cpp_service_turns_an_exception_into_a_dead_letter(
    brokers, witness, make_topic, group, example
):
    topic, dead = make_topic(), make_topic()
    produce(brokers, topic, [b"12", b"twelve", Record(None, b"key"), b"-5"])
    service = example("cpp_service", topic, dead_letters_to(dead))
    wait_for(lambda: witness.committed(group, topic), 4)

    assert service.stop() == 0
    assert service.output() == ["12", "-5"]
    assert reasons(witness, dead) == dict.fromkeys([b"twelve", None], b"the amount is not a number")


def test_python_worker_saves_retries_and_rejects(
    brokers, witness, make_topic, group, build, sources, serve
):
    topic, dead = make_topic(), make_topic()
    bad = [b"not\njson", b"\xff", None, b'{"id": 2}', b'{"id": 1e30, "item": "x"}']
    produce(brokers, topic, [b'{"id": 1, "item": "tea"}', *(Record(value, b"k") for value in bad)])
    worker = f"'{sys.executable}' '{sources}/worker.py'"
    command = [build / "cmd/ackline", "consume", "--config", "service.conf", "--exec", worker]
    service = serve([*command, "--set", "retry.max_attempts=0"], topic, dead_letters_to(dead))
    wait_for(lambda: witness.committed(group, topic), 6)

    with closing(sqlite3.connect(service.directory / "orders.db")) as db:
        db.execute("BEGIN EXCLUSIVE")
        produce(brokers, topic, [b'{"id": 3, "item": "jam"}'])
        wait_until(lambda: "database is locked" in service.log(), "a retry")
        assert witness.committed(group, topic) == 6
        db.rollback()
        wait_for(lambda: witness.committed(group, topic), 7)
        assert db.execute("SELECT * FROM orders").fetchall() == [(1, "tea"), (3, "jam")]

    assert service.stop() == 0
    assert set(reasons(witness, dead)) == set(bad)
    assert reasons(witness, dead)[b'{"id": 2}'] == b"KeyError('item')"
