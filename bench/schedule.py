"""The order of the runs, and doing them."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace

from clusters import FAILURES
from launch import Launcher
from model import GLIBC, MIMALLOC, Cell, Results
from targets import Row


def interleave(rows: Sequence[Row], rounds: int | None) -> list[Cell]:
    """The cells of one round trip take turns, there and back again, so that a machine which
    drifts does not favour either side of a ratio."""
    wanted: dict[Cell, int] = {}
    for row in rows:
        for cell in row.cells:
            wanted[cell] = max(wanted.get(cell, 0), rounds or row.rounds)

    def heat(cell: Cell) -> tuple[bool, int, bool]:
        # A thousand partitions keep the broker busy for a while, so they come last.
        last = cell.topic.name in ("narrow", "wide")
        return last, cell.rtt_ms, cell.topic.name not in ("main", "narrow", "wide")

    order: list[Cell] = []
    for key in sorted(set(map(heat, wanted))):
        glibc, neither, mimalloc = (
            [cell for cell in wanted if heat(cell) == key and cell.contender.allocator == allocator]
            for allocator in (GLIBC, "", MIMALLOC)
        )
        # BATCH leads both lists. This way the other languages' peers run next to it.
        lap = [*reversed(glibc), *neither, *mimalloc]
        for number in range(max(wanted[cell] for cell in lap)):
            order += [cell for cell in lap if wanted[cell] > number]
            lap.reverse()
    return order


def warm_ups(order: Sequence[Cell]) -> list[Cell]:
    """Runs that are not counted, for the code that the broker's JVM and Spring's must compile."""
    nearest = min(cell.rtt_ms for cell in order)
    distinct = [cell for cell in dict.fromkeys(order) if cell.rtt_ms == nearest]
    spring = [cell for cell in distinct if cell.contender.program == "spring"]
    bare = [cell for cell in distinct if cell.contender.words[:1] == ("bare",)]
    brief = [replace(cell, records=max(cell.records // 4, 1)) for cell in spring]
    return [*bare, *brief, *(cell for cell in spring if cell.contender.words == ("TIME",))]


def describe(cell: Cell) -> str:
    allocator = f", {cell.contender.allocator}" if cell.contender.allocator else ""
    return f"{cell.contender.name} ({cell.rtt_ms} ms{allocator})"


def perform(order: Sequence[Cell], launcher: Launcher, results: Results) -> None:
    """A cell that fails is noted and not tried again. The others go on."""
    started = time.monotonic()
    for done, cell in enumerate(order, 1):
        if cell in results.failures:
            continue
        try:
            run = launcher.run(cell, results.round_trips[cell.rtt_ms])
            results.runs.setdefault(cell, []).append(run)
            outcome = f"{run.rate:,.0f}/s"
        except FAILURES as error:
            results.failures[cell] = str(error)[:1200]
            outcome = f"FAILED: {results.failures[cell]}"
        minutes, seconds = divmod(round(time.monotonic() - started), 60)
        place = f"[{done}/{len(order)} {minutes}:{seconds:02}]"
        print(f"{place} {describe(cell)}: {outcome}", file=sys.stderr)
