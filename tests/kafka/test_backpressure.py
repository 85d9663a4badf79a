"""Memory does not follow the backlog, and one partition cannot take the others' room."""

import pytest

from harness import Commit, fill, wait_for
from harness.guarantees import stored
from scenes import wait_for_stat

MB = 1 << 20


@pytest.mark.parametrize(
    ("rule", "config"),
    [
        pytest.param("hold", {"window.records": 1000}, id="window-records"),
        pytest.param("hold", {"window.bytes": 100_000}, id="window-bytes"),
        pytest.param("block", {"window.records": 1000, "delivery.workers": 2}, id="handler-blocks"),
    ],
)
def test_stuck_partition_does_not_starve_the_others(
    brokers, witness, make_topic, group, start, rule, config
):
    topic = make_topic(4)
    # It has a head start, and more records than librdkafka will prefetch.
    fill(brokers, topic, 300_000, [0], size=100)
    consumer = start(topic, f"on {rule} partition=0", config=config)
    consumer.wait_for_deliveries(1)

    fill(brokers, topic, 5000, [1, 2, 3], size=100)
    wait_for(lambda: witness.offsets(group, topic), {0: 0, 1: 5000, 2: 5000, 3: 5000})
    assert len(consumer.delivered(0)) <= 1000


def test_record_in_the_way_is_named(brokers, witness, make_topic, group, start):
    topic = make_topic(2)
    fill(brokers, topic, 1000, range(2))
    consumer = start(topic, "on hold partition=0 offsets=5", config={"stall_ms": 2000})
    wait_for(lambda: witness.offsets(group, topic), {0: 5, 1: 1000})

    stall = consumer.wait_for_event("stall")
    assert (stall.topic, stall.partition, stall.offset) == (topic, 0, 5)
    assert stall.age_ms >= 2000
    oldest = {p["partition"]: p["oldest_open"] for p in consumer.stats()["partitions"]}
    assert oldest == {0: 5, 1: -1}


@pytest.mark.slow
def test_memory_stays_flat_while_millions_settle_behind_a_held_record(
    brokers, witness, topic, group, start, full
):
    total, step = 10_000_000 if full else 2_500_000, 100_000
    consumer = start(topic, "quiet", "on hold offsets=0")
    peaks = []
    for end in range(step, total + 1, step):
        fill(brokers, topic, step)
        wait_for_stat(consumer, "acked", end - 1)
        peaks.append(consumer.memory("VmHWM"))
    wait_for(lambda: stored(witness, group, topic), {0: (0, [range(1, total)])})

    early = peaks[9]
    print(f"peak memory: {early / MB:.1f} MB after a million, {peaks[-1] / MB:.1f} MB at the end")
    assert peaks[-1] - early < 16 * MB
    consumer.do("ack")
    wait_for(lambda: witness.commits(group, topic), {0: Commit(total, "")})


@pytest.mark.slow
@pytest.mark.parametrize(("compression", "ratio"), [("none", 1), ("zstd", 20)])
def test_memory_levels_off_under_a_backlog_of_large_records(
    brokers, witness, make_topic, group, start, full, compression, ratio
):
    each, stall_ms = (640, 60_000) if full else (120, 3000)  # 2 GB in all, or 380 MB
    topic = make_topic(32)
    fill(brokers, topic, each, range(32), size=100_000, compression=compression)

    # A fetch counts for its size after decompression, and open records can pin a second window
    # of fetch buffers.
    window, prefetch, fetch, program = 32 * MB, 64 * MB, 50 * MB, 32 * MB
    bound = 2 * window + prefetch + fetch + program
    config = {"window.records": 1000, "window.bytes": window, "stall_ms": stall_ms}
    kafka = {"queued.max.messages.kbytes": prefetch // 1024, "fetch.max.bytes": fetch // ratio}
    consumer = start(topic, "on block", config={**config, "delivery.workers": 4}, kafka=kafka)
    consumer.wait_until(lambda: consumer.events("stall"), "a stall", timeout=120)
    stalled = consumer.memory("VmHWM")

    consumer.do("unblock")
    wait_for(lambda: witness.lag(group, topic), 0, timeout=240)
    peak = consumer.memory("VmHWM")
    print(f"peak memory: {stalled / MB:.0f} MB while stalled, {peak / MB:.0f} MB in all")
    assert peak < bound
    assert len(consumer.deliveries) == 32 * each
