"""What ackline is held to. Each target is a ratio between runs of one benchmark."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from cells import POLICIES, WORKERS, Cells
from model import GLIBC, MIMALLOC, Cell, Results, Run, Spread

ROUNDS = 3
HEADLINE_ROUNDS = 5
BOUNDS = (100, 1000, 10_000)

SAME = "same"
DEFAULTS = "each its defaults"
QUEUE = "same fetch sizes; the peer's queue has no limit"

Figure = Callable[..., float]  # takes one Run of each of a row's cells


@dataclass(frozen=True)
class Row:
    """One comparison. With no goal it only has its cells measured. Ours is the first cell."""

    work: str
    cells: tuple[Cell, ...]
    figure: Figure = lambda ours, theirs: ours.rate / theirs.rate
    goal: float | None = None
    at_most: bool = False
    settings: str = SAME  # whose differ
    rounds: int = ROUNDS
    against_fastest: bool = False  # `figure` gets ours, and the fastest of the other cells

    def measure(self, results: Results) -> Spread | None:
        """Over the rounds, each of which gives a ratio of its own. None if a run failed."""
        if any(cell in results.failures for cell in self.cells):
            return None
        runs = [results.runs[cell] for cell in self.cells]
        if self.against_fastest:
            runs[1:] = [max(runs[1:], key=lambda each: Spread.of([r.rate for r in each]).median)]
        return Spread.of([self.figure(*round_) for round_ in zip(*runs, strict=False)])

    def is_met(self, measured: Spread) -> bool:
        assert self.goal is not None
        return measured.median <= self.goal if self.at_most else measured.median >= self.goal


@dataclass(frozen=True)
class Scope:
    cells: Cells
    rtts: Sequence[int]
    allocators: Sequence[str]

    def everywhere(self) -> Iterator[tuple[int, str]]:
        return product(self.rtts, self.allocators)

    def at(self, *rtts: int) -> Iterator[tuple[int, str]]:
        """For a goal that holds only at these round trips."""
        return product([rtt for rtt in self.rtts if rtt in rtts], self.allocators)

    def near(self, *rtts: int) -> Iterator[tuple[int, str]]:
        """For a goal that holds anywhere, and that there is no time to measure everywhere."""
        nearest = {min(self.rtts, key=lambda have: abs(have - rtt)) for rtt in rtts}
        return product(sorted(nearest), self.allocators)


def best_bounded_rate(bound: float, round_trip: float, unbounded_rate: float) -> float:
    """The most records a second that any consumer can handle with `bound` of them unconfirmed."""
    filling = bound / (round_trip + bound / unbounded_rate)
    return min(unbounded_rate, max(bound / (2 * round_trip), filling))


def _memory(ours: Run, theirs: Run) -> float:
    return ours.peak_bytes / theirs.peak_bytes


def _cpu(ours: Run, other: Run) -> float:
    return ours.cpu_per_record / other.cpu_per_record


def _against_bare(scope: Scope, policy: str, rounds: Mapping[str, int]) -> Iterator[Row]:
    for rtt, allocator in scope.everywhere():
        ours = scope.cells.batched(policy, rtt, allocator)
        bare = scope.cells.librdkafka("bare", rtt, allocator)
        work = f"{policy} in batched mode / bare loop"
        yield Row(work, (ours, bare), goal=0.9, settings=QUEUE, rounds=rounds[allocator])


def batch(scope: Scope) -> Iterator[Row]:
    return _against_bare(scope, "BATCH", {GLIBC: HEADLINE_ROUNDS, MIMALLOC: HEADLINE_ROUNDS})


def policies(scope: Scope) -> Iterator[Row]:
    for policy in POLICIES[1:]:
        yield from _against_bare(scope, policy, {GLIBC: 1, MIMALLOC: 2})


def spring(scope: Scope) -> Iterator[Row]:
    cells = scope.cells
    for rtt, allocator in scope.at(6, 100):
        pair = (cells.batched("BATCH", rtt, allocator), cells.spring("BATCH", rtt))
        yield Row("BATCH / Spring's BATCH", pair, goal={6: 20, 100: 200}[rtt], settings=DEFAULTS)
    for rtt, allocator in scope.everywhere():
        ours = cells.batched("BATCH", rtt, allocator)
        field = (ours, *(cells.spring(mode, rtt) for mode in POLICIES))
        work = "BATCH / Spring's fastest mode"
        yield Row(work, field, goal=1, settings=DEFAULTS, rounds=1, against_fastest=True)
        yield Row(f"{work}, memory", field, _memory, 0.25, True, DEFAULTS, 1, against_fastest=True)
        yield Row("the mode that is usually fastest", (cells.spring("TIME", rtt),))


def franz(scope: Scope) -> Iterator[Row]:
    cells = scope.cells
    for rtt, allocator in scope.everywhere():
        if allocator == MIMALLOC:
            pair = (cells.batched("BATCH", rtt, allocator), cells.franz(rtt, equal_fetches=True))
            yield Row("BATCH / franz-go, equal fetches", pair, goal=1, settings="same fetch sizes")
            work = "BATCH / franz-go, equal fetches, memory"
            yield Row(work, pair, _memory, 1, at_most=True, settings="same fetch sizes")
        yield Row("for the plot", (cells.franz(rtt, equal_fetches=False),), rounds=1)
    for rtt, allocator in scope.at(100):
        pair = (cells.batched("BATCH", rtt, allocator), cells.franz(rtt, equal_fetches=False))
        yield Row("BATCH / franz-go", pair, goal=1.4, settings=DEFAULTS)


def librdkafka(scope: Scope) -> Iterator[Row]:
    for rtt, loop in product(scope.rtts, ("auto", "record")):
        yield Row(loop, (scope.cells.librdkafka(loop, rtt, scope.allocators[0]),), rounds=1)


def manual(scope: Scope) -> Iterator[Row]:
    for rtt, allocator in scope.at(6):
        batched = scope.cells.working("MANUAL", "batched", rtt, allocator)
        immediate = scope.cells.working("MANUAL_IMMEDIATE", "sync", rtt, allocator)
        work = "MANUAL / MANUAL_IMMEDIATE, 0.15 ms handler"
        yield Row(work, (batched, immediate), goal=30, rounds=2)


def latency(scope: Scope) -> Iterator[Row]:
    def in_trips(name: str, rtt: int) -> Figure:
        return lambda run: float(getattr(run, name) / scope.cells.round_trips[rtt])

    for (name, goal), (rtt, allocator) in product([("p50", 1.6), ("p99", 2.5)], scope.near(6, 25)):
        cell = scope.cells.working("MANUAL_IMMEDIATE", "batched", rtt, allocator)
        work = f"MANUAL_IMMEDIATE in batched mode, {name} ack to confirmed / R"
        yield Row(work, (cell,), in_trips(name, rtt), goal, at_most=True, rounds=2)


def record(scope: Scope) -> Iterator[Row]:
    def of_limit(workers: int, rtt: int) -> Figure:
        return lambda run: float(run.rate * scope.cells.round_trips[rtt] / workers)

    for rtt, allocator in scope.everywhere():
        cell = scope.cells.record_sync(1, rtt, allocator)
        yield Row("RECORD in sync mode / (1/R)", (cell,), of_limit(1, rtt), 0.95, rounds=1)
    for rtt, allocator in scope.near(6):
        cell = scope.cells.record_sync(WORKERS, rtt, allocator)
        work = f"RECORD in sync mode, {WORKERS} workers / ({WORKERS}/R)"
        yield Row(work, (cell,), of_limit(WORKERS, rtt), 0.7, rounds=2)


def replay(scope: Scope) -> Iterator[Row]:
    def of_best(bound: int, rtt: int) -> Figure:
        trip = scope.cells.round_trips[rtt]
        return lambda ours, free: float(ours.rate / best_bounded_rate(bound, trip, free.rate))

    for bound, (rtt, allocator) in product(BOUNDS, scope.near(6, 25)):
        ours = scope.cells.bounded(bound, rtt, allocator)
        pair = (ours, scope.cells.batched("BATCH", rtt, allocator))
        work = f"max_replay {bound:,} / the best possible"
        yield Row(work, pair, of_best(bound, rtt), 0.85, rounds=1 if rtt > 6 else 2)


def keys(scope: Scope) -> Iterator[Row]:
    for rtt, allocator in scope.near(6):
        pair = (scope.cells.key_order(rtt, allocator), scope.cells.sleepers(rtt, allocator))
        yield Row(f"Key order, {WORKERS} workers / threads that sleep", pair, goal=0.9, rounds=2)


def scaling(scope: Scope) -> Iterator[Row]:
    cells = scope.cells
    for rtt, allocator in scope.near(6):
        wide, narrow = (cells.spread_over(t, rtt, allocator) for t in (cells.wide, cells.narrow))
        work = "CPU per record, 1,000 partitions / 10"
        yield Row(work, (wide, narrow), _cpu, 1.5, at_most=True, rounds=2)
        pair = (cells.windowed(10, rtt, allocator), cells.windowed(1, rtt, allocator))
        work = "CPU per record, ten times the window / the default"
        yield Row(work, pair, _cpu, 1.5, at_most=True, rounds=2)


def cli(scope: Scope) -> Iterator[Row]:
    for (program, goal), (rtt, allocator) in product([("print", 2), ("exec", 1)], scope.near(6)):
        ours = scope.cells.tool(program, rtt, allocator)
        pair = (ours, scope.cells.kcat(rtt, allocator))
        yield Row(f"{ours.contender.name} / kcat -J", pair, goal=goal, settings=QUEUE, rounds=2)


def idle(scope: Scope) -> Iterator[Row]:
    def percent(run: Run) -> float:
        return 100 * run.cpu_seconds / run.seconds

    for rtt, allocator in scope.near(6):
        cell = scope.cells.idle(rtt, allocator)
        yield Row("Idle consumer, % of one core", (cell,), percent, 1, at_most=True, rounds=1)


TARGETS: dict[str, Callable[[Scope], Iterator[Row]]] = {
    target.__name__: target
    for target in (
        *(batch, policies, spring, franz, librdkafka, manual, latency),
        *(record, replay, keys, scaling, cli, idle),
    )
}
