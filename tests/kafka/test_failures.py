"""Handlers that fail, hang or never answer: retries, ack timeouts, exhaustion, pause and stalls."""

import time
from collections import Counter

import pytest

from harness import Status, fill, wait_for, wait_until
from harness.guarantees import check_no_loss, covered, stored
from scenes import COOPERATIVE, EAGER, KIP_848, POLICIES, SAME_INSTANCE, WAYS, wait_for_stat

PROMPT_COMMITS = {"commit.time_ms": 50, "commit.idle_ms": 50}
QUICK_RETRIES = {"retry.max_attempts": 3, "retry.backoff_ms": 10}
AN_HOUR = 3_600_000


def attempts(consumer, offset):
    return [d.attempt for d in consumer.deliveries if d.offset == offset]


def delays(consumer, offset):
    """Seconds from each answer to the next attempt."""
    failures = [a.time for a in consumer.journal.answers if a.offset == offset]
    returns = [d.time for d in consumer.deliveries if d.offset == offset][1:]
    return [back - failed for failed, back in zip(failures, returns, strict=False)]


def holds_for(seconds, condition):
    until = time.monotonic() + seconds
    wait_until(lambda: not condition() or time.monotonic() > until, "time to pass", seconds + 60)
    return condition()


# Retries, and when they run out


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("on_exhausted", ["stop", "skip", "dead_letter"])
def test_under_every_policy_a_record_gets_its_attempts_and_no_more(
    brokers, witness, topic, make_topic, group, start, way, on_exhausted
):
    fill(brokers, topic, 10)
    letters = make_topic(name=f"{topic}-dlt")
    script = [f"way {way}", "on retry offsets=1 attempts=1", "on retry offsets=7", "stop-when 0 1"]
    config = {**QUICK_RETRIES, "retry.on_exhausted": on_exhausted}
    consumers = {
        policy: start(
            topic, *script, config={**config, "group": group + policy, "commit.policy": policy}
        )
        for policy in POLICIES
    }

    for policy, consumer in consumers.items():
        stats = consumer.wait_for_end() and consumer.stats()
        end = consumer.finish(Status.ERR_RECORD if on_exhausted == "stop" else Status.OK)
        assert Counter(consumer.delivered()) - Counter(range(10)) == {1: 1, 7: 2}, policy
        assert attempts(consumer, 7) == [1, 2, 3], policy
        told = end.message if on_exhausted == "stop" else "\n".join(consumer.warnings())
        assert f"{topic} [0]" in told, policy
        assert "offset 7" in told, policy
        assert "after 3 attempts" in told, policy
        assert stats["skipped"] == (on_exhausted == "skip"), policy
        assert stats["dead_lettered"] == (on_exhausted == "dead_letter"), policy
        passed_over = set() if on_exhausted == "stop" else {(0, 7)}
        assert covered(witness, group + policy, topic) == consumer.acked() | passed_over, policy
        assert witness.committed(group + policy, topic) == (10 if passed_over else 7), policy

    expected = [b"0000000007"] * len(POLICIES) if on_exhausted == "dead_letter" else []
    assert [letter.value for letter in witness.read(letters)] == expected


def test_a_full_disk_is_never_committed_past_under_any_policy(
    brokers, witness, topic, group, start
):
    fill(brokers, topic, 100)
    configs = [{**QUICK_RETRIES, "group": group + p, "commit.policy": p} for p in POLICIES]
    for consumer in [start(topic, "on retry offsets=40..99", config=c) for c in configs]:
        consumer.finish(Status.ERR_RECORD)
    for config in configs:
        assert stored(witness, config["group"], topic) == {0: (40, [])}, config

    for healthy in [start(topic, "stop-when 0 1", config=config) for config in configs]:
        healthy.finish()
        assert healthy.delivered() == list(range(40, 100))


@pytest.mark.parametrize("way", WAYS)
def test_a_reject_uses_no_more_attempts_and_its_reason_is_told(
    brokers, witness, topic, group, start, way
):
    fill(brokers, topic, 5)
    consumer = start(topic, f"way {way}", "take", "on reject offsets=2")

    message = consumer.finish(Status.ERR_RECORD).message
    assert "offset 2 failed after 1 attempt (the driver was told to)" in message
    assert witness.committed(group, topic) == 2


def test_a_record_that_was_waiting_for_its_retry_survives_a_kill(
    brokers, witness, topic, group, start
):
    fill(brokers, topic, 3)
    first = start(topic, f"on retry {AN_HOUR} offsets=1", kafka=SAME_INSTANCE)
    wait_for(lambda: stored(witness, group, topic), {0: (1, [range(2, 3)])})
    first.kill()

    second = start(topic, "stop-when 0 1", kafka=SAME_INSTANCE)
    second.finish()
    assert [(d.offset, d.attempt) for d in second.deliveries] == [(1, 1)]
    assert witness.committed(group, topic) == 3


def test_the_backoff_doubles_up_to_its_cap(brokers, topic, start):
    fill(brokers, topic, 1)
    # Without the cap, the last of these would be days.
    config = {"retry.max_attempts": 0, "retry.backoff_ms": 5, "retry.max_backoff_ms": 60}
    consumer = start(topic, "on retry attempts=25", "stop-when 0 1", config=config)
    consumer.finish()

    least = [0.005, 0.010, 0.020, 0.040] + [0.048] * 21
    assert all(took >= due for took, due in zip(delays(consumer, 0), least, strict=True))


def test_a_retry_with_its_own_delay_frees_its_place_in_flight(
    brokers, witness, topic, group, start
):
    fill(brokers, topic, 10)
    config = {"delivery.max_in_flight": 5, "retry.backoff_ms": AN_HOUR}
    consumer = start(topic, "take", "on retry 200 offsets=2 attempts=1", config=config)
    wait_for(lambda: witness.committed(group, topic), 10)

    assert sorted(consumer.delivered()) == [0, 1, 2, 2, *range(3, 10)]
    assert delays(consumer, 2)[0] >= 0.2
    assert consumer.stats()["in_flight"] == 0


@pytest.mark.parametrize("way", ["batch", "poll"])
def test_only_the_failed_part_of_a_batch_comes_back(brokers, witness, topic, group, start, way):
    fill(brokers, topic, 100)
    config = {**QUICK_RETRIES, "batch.records": 100, "batch.wait_ms": 500}
    script = [f"way {way}", "on retry every=10 attempts=1", "stop-when 0 1"]
    consumer = start(topic, *script, config=config)
    consumer.finish()

    assert consumer.journal.batches[0] > 1
    assert Counter(consumer.delivered()) == Counter([*range(100), *range(0, 100, 10)])
    assert witness.committed(group, topic) == 100


@pytest.mark.parametrize(
    "protocol",
    [EAGER, COOPERATIVE, pytest.param(KIP_848, marks=pytest.mark.kip848)],
    ids=["eager", "cooperative", "kip848"],
)
def test_a_retry_delays_no_rebalance_and_the_next_owner_counts_from_one(
    brokers, witness, make_topic, group, start, protocol
):
    topic = make_topic(2)
    fill(brokers, topic, 3, range(2))
    # Waiting for the retry, or for the drain to run out, would take longer than the test does.
    config = {"drain_ms": 200_000, "retry.backoff_ms": AN_HOUR}
    script = ["on retry 0 offsets=2 attempts=1", "on retry offsets=2"]
    first = start(topic, *script, config=config, kafka=protocol)
    first.wait_for_answers(8)

    second = start(topic, "on hold", config=config, kafka=protocol)
    second.wait_for_answers(1)
    assert [(d.offset, d.attempt) for d in second.deliveries] == [(2, 1)]
    assert witness.offsets(group, topic) == {0: 2, 1: 2}


def test_a_last_attempt_that_fails_during_a_stop_is_left_for_the_next_run(
    brokers, witness, topic, group, start
):
    fill(brokers, topic, 3)
    config = {"retry.max_attempts": 1, "retry.on_exhausted": "skip"}
    consumer = start(topic, "on hold offsets=1", config=config)
    consumer.wait_for_answers(3)
    consumer.do("stop", "retry offsets=1")
    consumer.finish()

    assert stored(witness, group, topic) == {0: (1, [range(2, 3)])}


# Ack timeouts


@pytest.mark.parametrize("way", WAYS)
def test_under_every_policy_a_timeout_redelivers_and_a_touch_puts_it_off(
    brokers, witness, topic, group, start, way
):
    fill(brokers, topic, 1)
    config = {**PROMPT_COMMITS, "retry.ack_timeout_ms": 500, "retry.max_attempts": 0}
    script = [f"way {way}", "on hold", "stop-when 0 1"]
    consumers = {
        policy: start(
            topic, *script, config={**config, "group": group + policy, "commit.policy": policy}
        )
        for policy in POLICIES
    }

    # Halfway through an attempt, so that the touch makes a difference that can be seen.
    touches = {}

    def touch_all():
        for policy, consumer in consumers.items():
            held, now = consumer.journal.answers[1:], time.monotonic()
            if policy not in touches and held and now > held[-1].time + 0.2:
                attempt = len(held) + 1
                if consumer.ask(f"touch ticket={held[-1].ticket}").status == Status.OK:
                    touches[policy] = now, attempt
        return len(touches) == len(consumers)

    wait_until(touch_all, "a touch that comes in time")
    for policy, consumer in consumers.items():
        touched_at, attempt = touches[policy]
        consumer.wait_for_answers(attempt + 1)
        assert consumer.deliveries[attempt].time >= touched_at + 0.5, policy
        first_ticket = consumer.journal.answers[0].ticket
        assert consumer.ask(f"ack ticket={first_ticket}").status == Status.STALE, policy
        assert witness.committed(group + policy, topic) == 0, policy
        consumer.do("clear")

    for policy, consumer in consumers.items():
        consumer.finish()
        assert witness.committed(group + policy, topic) == 1, policy


def test_timeouts_use_up_attempts_and_never_ack(brokers, witness, topic, group, start):
    fill(brokers, topic, 1)
    consumer = start(topic, "on forget", config={**QUICK_RETRIES, "retry.ack_timeout_ms": 100})

    message = consumer.finish(Status.ERR_RECORD).message
    assert "after 3 attempts (no answer within retry.ack_timeout_ms)" in message
    assert attempts(consumer, 0) == [1, 2, 3]
    assert witness.committed(group, topic) == 0


def test_the_timeout_runs_from_delivery_not_from_arrival(brokers, topic, start):
    fill(brokers, topic, 150)
    config = {"retry.ack_timeout_ms": 2000, "retry.max_attempts": 1}
    consumer = start(topic, "on sleep 20000", "stop-when 0 1", config=config)
    consumer.finish()
    assert consumer.delivered() == list(range(150))


def test_another_worker_takes_over_from_a_handler_that_hangs(brokers, witness, topic, group, start):
    fill(brokers, topic, 5)
    config = {"retry.ack_timeout_ms": 300, "retry.max_attempts": 0, "delivery.workers": 2}
    consumer = start(topic, "on block offsets=2 attempts=1", config={**config, **PROMPT_COMMITS})
    wait_for(lambda: witness.committed(group, topic), 5)

    consumer.do("unblock")
    wait_for_stat(consumer, "stale_answers", 1)
    assert consumer.stats()["acked"] == 5
    consumer.stop()


# An outage of the sink

OUTAGE = {"retry.on_exhausted": "dead_letter", "retry.backoff_ms": 100, "delivery.workers": 4}
SHORT_SESSION = {**EAGER, "session.timeout.ms": 4000, "max.poll.interval.ms": 4000}


@pytest.fixture
def outage(full):
    """Seconds: longer than the session, either way."""
    return 60 if full else 5


@pytest.fixture
def check_recovery(witness, topic, make_topic, group):
    letters = make_topic(name=f"{topic}-dlt")

    def check(consumer, members_before):
        wait_for(lambda: witness.lag(group, topic), 0)
        check_no_loss(witness, group, topic, [consumer])
        assert witness.ends(letters) == {0: 0}
        assert witness.members(group) == members_before
        assert not consumer.events("revoke", "lost")
        consumer.stop()

    return check


@pytest.mark.slow
@pytest.mark.parametrize("order", ["partition", "key"])
def test_endless_retries_ride_out_an_outage(
    brokers, witness, topic, group, start, outage, check_recovery, order
):
    fill(brokers, topic, 1000, keys=20)
    config = {**OUTAGE, "retry.max_attempts": 0, "retry.max_backoff_ms": 500}
    config["delivery.order"] = order
    consumer = start(topic, "on retry offsets=500..999", config=config, kafka=SHORT_SESSION)
    wait_for(lambda: witness.committed(group, topic), 500)
    members = witness.members(group)

    assert holds_for(outage, lambda: consumer.stats()["acked"] == 500)
    assert len(attempts(consumer, 500)) > 5
    consumer.do("clear")
    check_recovery(consumer, members)


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_a_pause_rides_out_an_outage_with_every_clock_stopped(
    brokers, witness, topic, group, start, outage, check_recovery, way
):
    fill(brokers, topic, 100)
    config = {**OUTAGE, "retry.max_attempts": 2, "retry.ack_timeout_ms": 4000, "stall_ms": 4000}
    consumer = start(topic, f"way {way}", "on hold", config=config, kafka=SHORT_SESSION)
    consumer.wait_for_answers(100)
    consumer.do("pause", "ack offsets=0..49", "retry offsets=50..74", "commit")
    members = witness.members(group)
    assert witness.committed(group, topic) == 50
    fill(brokers, topic, 100)

    assert holds_for(outage, lambda: len(consumer.deliveries) == 100)
    assert consumer.stats()["timed_out"] == 0
    assert not consumer.events("stall")
    consumer.do("ack offsets=75..99", "clear", "resume")
    check_recovery(consumer, members)
    assert sorted(consumer.delivered()[100:]) == [*range(50, 75), *range(100, 200)]


# Stalls


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("block", "its handler has not returned"),
        ("hold", "its ticket has not been answered"),
        (f"retry {AN_HOUR}", "it keeps failing, and is waiting for a retry"),
    ],
    ids=["block", "hold", "retry"],
)
def test_a_stall_names_the_record_its_age_and_the_cause_once(
    brokers, make_topic, start, action, cause
):
    topic = make_topic(2)
    fill(brokers, topic, 10, [1])
    consumer = start(topic, f"on {action} offsets=5", config={"stall_ms": 300})

    def stalls():
        return [event for event in consumer.events("stall") if event.offset == 5]

    def partition():
        return next(p for p in consumer.stats()["partitions"] if p["partition"] == 1)

    (stall,) = consumer.wait_until(stalls, "the stall")
    assert (stall.topic, stall.partition) == (topic, 1)
    assert stall.age_ms >= 300
    assert f"stalled for {stall.age_ms} ms on the record at offset 5: {cause}" in stall.message
    wait_until(lambda: partition()["oldest_open_age_ms"] > stall.age_ms + 600, "it to grow older")
    assert partition()["stalled"]
    assert stalls() == [stall]


def test_a_stall_ends_when_its_record_settles(brokers, topic, start):
    fill(brokers, topic, 3)
    consumer = start(topic, "on hold offsets=1", config={"stall_ms": 100})
    consumer.wait_for_answers(3)
    wait_for(lambda: consumer.stats()["partitions"][0]["stalled"], 1)
    consumer.do("ack")
    wait_for(lambda: consumer.stats()["partitions"][0]["stalled"], 0)
