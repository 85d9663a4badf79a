"""Checks of the guarantees, from the drivers' journals and what the witness sees."""

from collections import Counter
from collections.abc import Iterable

from checkpoint import reader
from harness.driver import Driver
from harness.history import History
from harness.witness import Witness

Place = tuple[int, int]  # partition and offset


def stored(witness: Witness, group: str, topic: str) -> dict[int, tuple[int, list[range]]]:
    """Each partition's committed offset and the settled ranges of its checkpoint."""
    cluster_id = witness.cluster_id()
    state = {}
    for partition, (offset, metadata) in witness.commits(group, topic).items():
        ranges = reader.read(cluster_id, topic, partition, offset, metadata)
        assert ranges is not None, f"partition {partition} has unreadable metadata {metadata!r}"
        state[partition] = offset, [range(*pair) for pair in ranges]
    return state


def covered(witness: Witness, group: str, topic: str) -> set[Place]:
    """All that the stored state says is settled."""
    return {
        (partition, offset)
        for partition, (frontier, ranges) in stored(witness, group, topic).items()
        for settled in (range(frontier), *ranges)
        for offset in settled
    }


def delivery_counts(drivers: Iterable[Driver]) -> Counter[Place]:
    return Counter((d.partition, d.offset) for driver in drivers for d in driver.deliveries)


def check_no_loss(witness: Witness, group: str, topic: str, drivers: Iterable[Driver]) -> None:
    """For a log with no gaps. The stored state is read first, so the drivers may be running."""
    lost = covered(witness, group, topic).difference(*(driver.acked() for driver in drivers))
    assert not lost, f"{len(lost)} records are committed but not acked: {sorted(lost)[:10]}"


def check_no_repeat(drivers: Iterable[Driver]) -> None:
    repeated = sorted(place for place, count in delivery_counts(drivers).items() if count > 1)
    assert not repeated, f"{len(repeated)} records were repeated: {repeated[:10]}"


def check_no_regress(history: History) -> None:
    latest: dict[int, int] = {}
    for partition, offset in history.entries():
        before = latest.get(partition, 0)
        assert offset >= before, f"partition {partition} went from {before} back to {offset}"
        latest[partition] = offset
    assert latest, "nothing was committed"
