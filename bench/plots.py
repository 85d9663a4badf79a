"""Throughput against the round trip, and against the replay bound."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from cells import Cells
from model import GLIBC, MIMALLOC, Cell, Results, Spread
from report import short
from targets import BOUNDS, best_bounded_rate

BLUE, ORANGE, GREEN, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#aa4499", "#555555"


def _rate(results: Results, cell: Cell) -> Spread | None:
    return results.spread(cell, lambda run: run.rate)


def _line(axes: Any, points: dict[int, Spread | None], **style: Any) -> None:
    """Medians, with a bar from the lowest run to the highest."""
    known = {x: rate for x, rate in points.items() if rate}
    if known:
        medians = [rate.median for rate in known.values()]
        below = [rate.median - rate.low for rate in known.values()]
        above = [rate.high - rate.median for rate in known.values()]
        axes.errorbar(list(known), medians, [below, above], capsize=3, markersize=5, **style)


def _finish(axes: Any, title: str, x_label: str) -> None:
    axes.set(title=title, xlabel=x_label, ylabel="records/s")
    axes.yaxis.set_major_formatter(lambda value, _: short(value))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _against_round_trip(cells: Cells, results: Results) -> Figure:
    fast: list[tuple[str, str, str, Any]] = [
        ("ackline BATCH, mimalloc", BLUE, "o-", lambda r: cells.batched("BATCH", r, MIMALLOC)),
        ("ackline BATCH, glibc", BLUE, "o--", lambda r: cells.batched("BATCH", r, GLIBC)),
        ("bare loop, mimalloc", GREY, "s-", lambda r: cells.librdkafka("bare", r, MIMALLOC)),
        ("bare loop, glibc", GREY, "s--", lambda r: cells.librdkafka("bare", r, GLIBC)),
        ("franz-go, ackline's fetch sizes", PURPLE, "^-", lambda r: cells.franz(r, True)),
        ("franz-go, its defaults", PURPLE, "^:", lambda r: cells.franz(r, False)),
        (
            "librdkafka auto-commit, glibc",
            ORANGE,
            "v--",
            lambda r: cells.librdkafka("auto", r, GLIBC),
        ),
        ("Spring TIME", GREEN, "D-", lambda r: cells.spring("TIME", r)),
    ]
    defaults: list[tuple[str, str, str, Any]] = [
        ("ackline BATCH", BLUE, "o-", lambda r: cells.batched("BATCH", r, GLIBC)),
        ("ackline RECORD, batched", BLUE, "x--", lambda r: cells.batched("RECORD", r, GLIBC)),
        ("ackline RECORD, sync", BLUE, "o:", lambda r: cells.record_sync(1, r, GLIBC)),
        ("Spring BATCH", GREEN, "D-", lambda r: cells.spring("BATCH", r)),
        ("Spring RECORD", GREEN, "+:", lambda r: cells.spring("RECORD", r)),
    ]
    figure = Figure(figsize=(11, 5.6), layout="constrained")
    rtts = list(results.round_trips)
    left, right = figure.subplots(1, 2)
    panels = [
        (left, fast, "Clients that seldom or never wait for a commit"),
        (right, defaults, "A commit for each batch or record (log scale, glibc)"),
    ]
    for axes, lines, title in panels:
        for label, colour, form, cell_at in lines:
            points = {place: _rate(results, cell_at(rtt)) for place, rtt in enumerate(rtts)}
            _line(axes, points, label=label, color=colour, fmt=form)
        axes.set_xticks(range(len(rtts)), [str(rtt) for rtt in rtts])
        axes.set_yscale("log" if axes is right and axes.containers else "linear")
        _finish(axes, title, "round trip added, ms (evenly spaced)")
        if axes.containers:
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.14)}
            axes.legend(ncols=2, frameon=False, handlelength=3.5, **place)
    left.set_ylim(bottom=0)
    return figure


def _against_bound(cells: Cells, results: Results, allocator: str) -> Figure | None:
    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes = figure.subplots()
    colours = [BLUE, ORANGE, GREEN, PURPLE]
    curve = [10 ** (step / 10) for step in range(17, 54)]
    for rtt, trip in results.round_trips.items():
        points = {n: _rate(results, cells.bounded(n, rtt, allocator)) for n in BOUNDS}
        free = _rate(results, cells.batched("BATCH", rtt, allocator))
        if free and any(points.values()):
            colour = colours.pop(0)
            best = [best_bounded_rate(n, trip, free.median) for n in curve]
            axes.plot(curve, best, color=colour, linewidth=1, label=f"{rtt} ms, the best possible")
            _line(axes, points, color=colour, fmt="o", label=f"{rtt} ms, measured")
    if not axes.containers:
        return None
    axes.set(xscale="log", yscale="log")
    _finish(axes, f"BATCH under a replay bound ({allocator})", "commit.max_replay")
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.0f}")
    axes.legend(frameon=False)
    return figure


def draw(cells: Cells, results: Results, allocator: str, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    figures = {
        "round-trip.png": _against_round_trip(cells, results),
        "replay-bound.png": _against_bound(cells, results, allocator),
    }
    for name, figure in figures.items():
        (directory / name).unlink(missing_ok=True)
        if figure:
            figure.savefig(directory / name, dpi=110)
