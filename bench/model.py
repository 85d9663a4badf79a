"""The words of the benchmark: a contender on a topic at a round trip is a cell, which has runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

GLIBC, MIMALLOC = ALLOCATORS = ("glibc", "mimalloc")


class BenchError(Exception):
    """Its message is all that the user needs."""


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    each: int  # records of 100 bytes in each partition
    keys: int = 0

    @property
    def records(self) -> int:
        return self.partitions * self.each


@dataclass(frozen=True)
class Contender:
    name: str
    program: str  # a way to launch it; see launch.py
    words: tuple[str, ...] = ()
    allocator: str = ""  # none for a peer that is not written in C


@dataclass(frozen=True)
class Cell:
    contender: Contender
    topic: Topic
    rtt_ms: int
    records: int


@dataclass(frozen=True)
class Run:
    """Times are in seconds. What a contender cannot tell is None."""

    records: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    p50: float | None = None  # from ack to confirmed
    p99: float | None = None
    commits: int | None = None
    worst_replay: int | None = None

    @property
    def rate(self) -> float:
        return self.records / self.seconds

    @property
    def cpu_per_record(self) -> float:
        return self.cpu_seconds / self.records


@dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float
    count: int

    @staticmethod
    def of(values: Sequence[float]) -> "Spread":
        return Spread(median(values), min(values), max(values), len(values))


@dataclass
class Results:
    setting: dict[str, str]  # the machine, the versions, the fetch settings
    round_trips: dict[int, float]  # R, by the delay in milliseconds
    runs: dict[Cell, list[Run]] = field(default_factory=dict)
    failures: dict[Cell, str] = field(default_factory=dict)

    def spread(self, cell: Cell, figure: Callable[[Run], float | None]) -> Spread | None:
        values = [value for run in self.runs.get(cell, []) if (value := figure(run)) is not None]
        return Spread.of(values) if values else None
