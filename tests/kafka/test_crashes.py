"""What kill -9 costs: never a record, and no more repeats than were asked for."""

import random
from itertools import cycle

import pytest

from harness import Commit, fill, wait_for
from harness.guarantees import check_no_loss, covered, delivery_counts, stored
from scenes import NEVER, PER_RECORD_POLICIES, POLICIES, SAME_INSTANCE, WAYS, wait_for_stat


def repeats_by_crash(lives):
    """For each life but the last, how many of its records a later one got again."""
    later, repeats = set(), []
    for life in reversed(lives):
        delivered = set(delivery_counts([life]))
        repeats.append(len(delivered & later))
        later |= delivered
    return repeats[:0:-1]


def test_only_the_record_that_was_not_acked_comes_back(brokers, witness, topic, group, start):
    fill(brokers, topic, 6)
    witness.commit(group, topic, {0: Commit(1)})
    config = {"commit.policy": "MANUAL"}
    first = start(topic, "on hold offsets=2", config=config, kafka=SAME_INSTANCE)
    wait_for(lambda: stored(witness, group, topic), {0: (2, [range(3, 6)])})
    first.kill()

    fill(brokers, topic, 3)
    second = start(topic, config=config, kafka=SAME_INSTANCE)
    wait_for(lambda: witness.commits(group, topic), {0: Commit(9, "")})
    second.stop()

    assert first.delivered() == [1, 2, 3, 4, 5]
    assert second.delivered() == [2, 6, 7, 8]


@pytest.mark.parametrize("policy", POLICIES)
def test_kill_loses_nothing_and_repeats_nothing_confirmed(
    brokers, witness, make_topic, group, start, policy
):
    topic = make_topic(4)
    config = {
        "commit.policy": policy,
        "commit.count": 70,
        "commit.time_ms": 50,
        "batch.records": 50,
    }
    script = ["on sleep 200", "on later 100 percent=5"]
    # Under these each record waits for a round trip, which on a busy machine is not short.
    stretch = 100 if policy in PER_RECORD_POLICIES else 600
    lives = []
    for last in (False, False, False, True):
        fill(brokers, topic, 250, range(4))
        confirmed = covered(witness, group, topic)
        if last:
            script.append("stop-when 0 1")
            config["commit.mode"] = "batched"
        life = start(topic, *script, config=config, kafka=SAME_INSTANCE)
        lives.append(life)
        if last:
            life.finish()
        else:
            wait_for_stat(life, "delivered", random.randint(stretch // 6, stretch))
            life.kill()
        check_no_loss(witness, group, topic, lives)
        assert confirmed.isdisjoint(delivery_counts([life]))
    assert witness.lag(group, topic) == 0


@pytest.mark.parametrize("policy", PER_RECORD_POLICIES)
def test_kill_repeats_at_most_one_record_under_a_per_record_policy(
    brokers, witness, make_topic, group, start, policy
):
    topic = make_topic(2)
    fill(brokers, topic, 20_000, range(2))
    lives = []
    for _ in range(8):
        lives.append(start(topic, config={"commit.policy": policy}, kafka=SAME_INSTANCE))
        lives[-1].wait_for_deliveries(random.randint(1, 50))
        lives[-1].kill()
    rest = {"commit.policy": policy, "commit.mode": "batched"}
    lives.append(start(topic, "stop-when 0 1", config=rest, kafka=SAME_INSTANCE))
    lives[-1].finish()

    assert max(repeats_by_crash(lives)) <= 1
    assert witness.lag(group, topic) == 0
    check_no_loss(witness, group, topic, lives)


@pytest.mark.slow
@pytest.mark.parametrize("bound", [1, 100, 10_000])
def test_twenty_kills_each_repeat_no_more_than_the_bound(
    brokers, witness, make_topic, group, start, bound
):
    topic = make_topic(4)
    stretch = bound * 3 // 2 + 50
    # Three of the policies never commit with these settings, which leaves it all to the bound.
    config = {"commit.count": NEVER, "commit.time_ms": NEVER, "commit.idle_ms": 0}
    config |= {"commit.mode": "batched", "commit.max_replay": bound, "delivery.workers": 2}
    policies, ways = cycle(POLICIES), cycle(WAYS)

    def begin_life(*script):
        script = [f"way {next(ways)}", "on sleep 1000 percent=2", "on later 20 percent=2", *script]
        settings = {**config, "commit.policy": next(policies)}
        return start(topic, *script, config=settings, kafka=SAME_INSTANCE)

    lives = []
    for _ in range(20):
        # Not the lag, which also counts what the checkpoints cover.
        backlog = sum(witness.ends(topic).values()) - len(covered(witness, group, topic))
        if backlog < 2 * stretch:
            fill(brokers, topic, stretch, range(4))
        lives.append(begin_life())
        wait_for_stat(lives[-1], "delivered", random.randint(1, stretch))
        lives[-1].kill()
    lives.append(begin_life("stop-when 0 1"))
    lives[-1].finish()

    repeats = repeats_by_crash(lives)
    print(f"repeats after each kill, with a bound of {bound}: {repeats}")
    assert max(repeats) <= bound
    assert witness.lag(group, topic) == 0
    check_no_loss(witness, group, topic, lives)


@pytest.mark.parametrize("bound", [1, 100, 10_000])
def test_delivery_stops_at_the_bound_while_nothing_is_acked(brokers, topic, start, bound):
    fill(brokers, topic, bound + 1000)
    consumer = start(topic, "on hold", config={"commit.max_replay": bound})
    consumer.wait_for_answers(bound)
    consumer.wait_for_event("full")
    assert consumer.delivered() == list(range(bound))

    consumer.do("ack offsets=0")
    consumer.wait_for_answers(bound + 2)
    assert consumer.delivered() == list(range(bound + 1))
