"""The examples that write to PostgreSQL."""

import random
import signal
from itertools import count

import pytest

from harness import Commit, Record, fill, produce, wait_for, wait_until

pytestmark = pytest.mark.xdist_group("postgres")  # one server for them all

AWKWARD = [b"tab\tline\n\\.\0\xff'", b"", None]
QUICK_RETRY = "retry = { backoff_ms = 20; max_backoff_ms = 200; };"
WAITING = "wait_event_type = 'Lock'"


def rows(db):
    return db.number("SELECT count(*) FROM records")


def transactions(db):
    """The number of rows that each one wrote, largest first."""
    sizes = db.query("SELECT count(*) FROM records GROUP BY xmin::text ORDER BY 1 DESC")
    return list(map(int, sizes))


def check_each_record_is_there_once(db, witness, topic):
    table = db.query(
        """SELECT topic, partition, "offset", coalesce(encode(value, 'hex'), 'null')
           FROM records ORDER BY 2, 3"""
    )
    assert table == [
        f"{topic}|{r.partition}|{r.offset}|{'null' if r.value is None else r.value.hex()}"
        for r in witness.read(topic)
    ]


def test_bulk_sink_writes_a_hundred_thousand_on_each_connection_and_the_rest_on_sigterm(
    brokers, witness, make_topic, group, db, example
):
    topic = make_topic(4)
    fill(brokers, topic, 100_002, range(4))
    # In a new group the first batch may go without a partition whose start is not confirmed yet.
    witness.commit(group, topic, dict.fromkeys(range(4), Commit(0)))
    settings = "batch = { wait_ms = 1000000; };"
    with db.locked("records"):
        sink = example("bulk_sink", topic, settings, env=db.env)
        wait_for(lambda: db.sessions(WAITING), 4)
        assert not any(witness.offsets(group, topic).values())
    wait_for(lambda: witness.lag(group, topic), 8)

    assert sink.stop() == 0
    assert transactions(db) == [100_000] * 4 + [8]
    assert db.number('SELECT count(DISTINCT partition * 1e6 + "offset") FROM records') == 400_008
    assert witness.lag(group, topic) == 0


def test_bulk_sink_writes_a_small_batch_when_its_time_is_up_and_reconnects(
    brokers, witness, topic, group, db, example, full
):
    settings = QUICK_RETRY + ("" if full else "batch = { wait_ms = 300; };")
    example("bulk_sink", topic, settings, env=db.env)
    wait_for(db.sessions, 4)
    db.disconnect_all()
    produce(brokers, topic, [Record(value, b"key") for value in AWKWARD])
    wait_for(lambda: witness.committed(group, topic), 3, timeout=240)
    check_each_record_is_there_once(db, witness, topic)


def test_bulk_sink_says_why_it_cannot_connect(topic, db, example):
    sink = example("bulk_sink", topic, env={**db.env, "PGDATABASE": "absent"})
    assert sink.wait() == 1
    assert '"absent" does not exist' in sink.log()


@pytest.mark.slow
def test_every_record_is_in_the_table_once_after_twenty_kills(
    brokers, witness, make_topic, group, db, example
):
    topic = make_topic(3)
    produce(brokers, topic, [Record(value, b"key") for value in AWKWARD])
    # The group's offsets lag far behind the table, and the next process takes over at once.
    settings = """batch = { records = 20; }; delivery = { workers = 2; };
                  commit = { policy = "COUNT"; count = 500; };
                  kafka = ["group.instance.id=only"];"""
    chance = random.Random(0)
    total, kills_with_work_left = len(AWKWARD), 0
    for life in count():
        if total - rows(db) < 1500:
            fill(brokers, topic, 500, range(3))
            total += 1500
        mark = rows(db) + chance.randint(1, 100)
        service = example("exactly_once", topic, settings, env=db.env)
        if kills_with_work_left == 20:
            break
        wait_until(lambda mark=mark: rows(db) >= mark, "more rows")
        service.kill()
        kills_with_work_left += rows(db) < total
        assert life < 60

    wait_for(lambda: rows(db), total)
    assert service.stop() == 0
    assert witness.lag(group, topic) == 0
    check_each_record_is_there_once(db, witness, topic)


def test_two_writers_that_both_hold_a_batch_write_it_once(
    brokers, witness, topic, group, db, example
):
    """Each in its own group, which is what a zombie is: it believes that it owns the partition."""
    fill(brokers, topic, 1000)
    groups = {group: 70, f"{group}-zombie": 110}
    with db.locked("records"):
        for name, size in groups.items():
            settings = f"{QUICK_RETRY} batch = {{ records = {size}; }};"
            example("exactly_once", topic, settings, env=db.env, group=name)
        wait_for(lambda: db.sessions(WAITING), 2)
    wait_for(lambda: [witness.committed(name, topic) for name in groups], [1000, 1000])
    check_each_record_is_there_once(db, witness, topic)


def test_a_frozen_writer_neither_blocks_the_next_owner_nor_repeats_its_work(
    brokers, witness, topic, group, db, example
):
    fill(brokers, topic, 600)
    settings = QUICK_RETRY + 'kafka = ["session.timeout.ms=3000", "heartbeat.interval.ms=200"];'
    with db.locked("records"):
        zombie = example("exactly_once", topic, settings, env=db.env)
        wait_for(lambda: db.sessions(WAITING), 1)
        zombie.process.send_signal(signal.SIGSTOP)
    heir = example("exactly_once", topic, settings, env=db.env)
    wait_for(lambda: witness.committed(group, topic), 600)
    assert heir.stop() == 0

    zombie.process.send_signal(signal.SIGCONT)
    fill(brokers, topic, 100)
    wait_for(lambda: witness.committed(group, topic), 700)
    check_each_record_is_there_once(db, witness, topic)


def test_batches_cut_off_from_the_database_are_retried_in_order(
    brokers, witness, make_topic, group, db, example
):
    topic = make_topic(2)
    service = example(
        "exactly_once", topic, QUICK_RETRY + "delivery = { workers = 2; };", env=db.env
    )
    for end in (600, 1200):
        with db.locked("records"):
            fill(brokers, topic, 600, range(2))
            for _ in range(2):
                wait_until(lambda: db.sessions(WAITING), "a batch")
                db.disconnect_all()
        wait_for(lambda: witness.offsets(group, topic), {0: end, 1: end})
    assert "terminating connection" in service.log()
    check_each_record_is_there_once(db, witness, topic)


def test_the_table_decides_where_to_start(brokers, witness, topic, group, db, example):
    fill(brokers, topic, 10)
    witness.commit(group, topic, {0: Commit(9)})
    db.query(f"INSERT INTO progress VALUES ('{topic}', 0, 4)")
    example("exactly_once", topic, env=db.env)
    wait_for(lambda: witness.committed(group, topic), 10)
    assert db.query('SELECT "offset" FROM records ORDER BY 1') == list("456789")


def test_with_no_row_it_starts_at_the_first_record_left(
    brokers, witness, topic, group, db, example
):
    fill(brokers, topic, 10)
    witness.commit(group, topic, {0: Commit(9)})
    witness.delete_records(topic, 3)
    example("exactly_once", topic, 'kafka = ["auto.offset.reset=latest"];', env=db.env)
    wait_for(lambda: witness.committed(group, topic), 10)
    assert db.query('SELECT "offset" FROM records ORDER BY 1') == list("3456789")


def test_it_stops_if_the_offset_cannot_be_restored(brokers, topic, db, example):
    fill(brokers, topic, 10)
    db.query("DROP TABLE progress")
    service = example("exactly_once", topic, env=db.env)
    assert service.wait() == 1
    assert '"progress" does not exist' in service.log()
