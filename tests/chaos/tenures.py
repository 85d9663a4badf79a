"""A consumer's journal, sorted into its tenures."""

from bisect import bisect_right
from dataclasses import dataclass, field
from math import inf

from chaos.evidence import Life
from harness.journal import Answer, Delivery, Journal


@dataclass
class Tenure:
    life: Life
    partition: int
    began: float
    start_offset: int  # the stored one, or -1
    ended: float = inf  # the revoke or the loss, after which no batch begins
    abandoned: float = inf  # when it was lost, or given up with a commit unconfirmed
    deliveries: list[Delivery] = field(default_factory=list)
    acks: dict[int, float] = field(default_factory=dict)  # the first time for each offset

    def __str__(self) -> str:
        return f"{self.life.name}, partition {self.partition} from {self.began:.3f}"


def _handed_over(journal: Journal, delivery: Delivery) -> float:
    """A batch handler may still be going through its records when their tenure is long over."""
    starts = journal.batch_starts.get(delivery.worker)
    return starts[bisect_right(starts, delivery.time) - 1] if starts else delivery.time


def tenures_of(life: Life, journal: Journal) -> tuple[list[Tenure], list[Delivery]]:
    """Also returns the deliveries from partitions that had never been assigned."""
    by_partition: dict[int, list[Tenure]] = {}
    for event in journal.events:
        tenures = by_partition.setdefault(event.partition, [])
        if event.type == "assign":
            tenures.append(Tenure(life, event.partition, event.time, event.offset))
        elif tenures and event.type in ("revoke", "lost"):
            tenures[-1].ended = min(tenures[-1].ended, event.time)
        if tenures and (event.type == "lost" or "last commit unconfirmed" in event.message):
            tenures[-1].abandoned = event.time

    strays = []
    latest: dict[tuple[int, int], Tenure] = {}
    entries: list[Delivery | Answer] = [*journal.deliveries, *journal.answers]
    for entry in sorted(entries, key=lambda entry: entry.time):
        place = entry.partition, entry.offset
        if isinstance(entry, Delivery):
            tenures = by_partition.get(entry.partition, [])
            index = bisect_right(tenures, _handed_over(journal, entry), key=lambda t: t.began)
            if index:
                latest[place] = tenures[index - 1]
                latest[place].deliveries.append(entry)
            else:
                strays.append(entry)
        elif entry.verb == "ack" and place in latest:
            latest[place].acks.setdefault(entry.offset, entry.time)
    return [tenure for tenures in by_partition.values() for tenure in tenures], strays
