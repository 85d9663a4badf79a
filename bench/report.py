"""The results as tables, which are Markdown and read well on a terminal, and as JSON."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from model import Cell, Results, Run, Spread
from schedule import describe
from targets import Row

_FIGURES: dict[str, Callable[[Run], float | None]] = {
    "records/s": lambda run: run.rate if run.records else None,
    "p50 ms": lambda run: run.p50 and run.p50 * 1e3,
    "p99 ms": lambda run: run.p99 and run.p99 * 1e3,
    "commits": lambda run: run.commits,
    "CPU µs/record": lambda run: run.cpu_per_record * 1e6 if run.records else None,
    "peak MB": lambda run: run.peak_bytes / 1e6,
    "worst replay": lambda run: run.worst_replay,
}


def short(value: float) -> str:
    """To three digits, which is more than a benchmark knows."""
    value = float(f"{value:.3g}")
    if value >= 1e6:
        return f"{value / 1e6:g}M"
    return f"{value / 1e3:g}k" if value >= 1e4 else f"{value:,g}"


def _with_spread(spread: Spread | None) -> str:
    if not spread:
        return ""
    percent = round(50 * (spread.high - spread.low) / spread.median) if spread.median else 0
    return short(spread.median) + (f" ±{percent}%" if percent else "")


def _table(head: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(head, *lines, strict=True)]
    rule = ["-" * width for width in widths]
    padded = (map(str.ljust, line, widths) for line in [head, rule, *lines])
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def setting_table(results: Results) -> str:
    trips = ", ".join(f"{r * 1e3:.2f} ms at {rtt}" for rtt, r in results.round_trips.items())
    return _table(["Setting", "Value"], [*results.setting.items(), ("Measured R", trips)])


def _verdict(row: Row, results: Results) -> str:
    measured = row.measure(results)
    if not measured:
        return "**FAILED**"
    # Rounded away from the goal, so that a miss never looks like the goal itself.
    digits = 2 if measured.median < 10 else 0
    rounding = math.ceil if row.at_most else math.floor
    text, low, high = (
        f"{rounding(value * 10**digits) / 10**digits:.{digits}f}"
        for value in (measured.median, measured.low, measured.high)
    )
    if measured.count > 1:
        text += f" ({low}-{high})"
    return text if row.is_met(measured) else f"**{text} miss**"


def target_table(rows: Sequence[Row], results: Results) -> str:
    """A line for each work and allocator, and a column for each round trip."""
    judged = [row for row in rows if row.goal is not None]
    lines: dict[tuple[str, str], list[Row]] = {}
    for row in judged:
        lines.setdefault((row.work, row.cells[0].contender.allocator), []).append(row)
    works = [row.work for row in judged]

    body = []
    for work, allocator in sorted(lines, key=lambda line: (works.index(line[0]), line[1])):
        group = lines[work, allocator]
        goals = ", ".join(dict.fromkeys(f"{row.goal:g}" for row in group))
        verdicts = {row.cells[0].rtt_ms: _verdict(row, results) for row in group}
        columns = [verdicts.get(rtt, "") for rtt in results.round_trips]
        goal = f"{'≤' if group[0].at_most else '≥'} {goals}"
        body.append([work, goal, allocator, *columns, group[0].settings])
    head = ["Ratio", "Target", "malloc", *(f"{rtt} ms" for rtt in results.round_trips), "Settings"]
    met = sum(bool((m := row.measure(results)) and row.is_met(m)) for row in judged)
    return f"{_table(head, body)}\n\n{met} of {len(judged)} targets met."


def figure_tables(results: Results) -> str:
    def line(cell: Cell) -> list[str]:
        figures = [_with_spread(results.spread(cell, figure)) for figure in _FIGURES.values()]
        runs = f"{len(results.runs[cell])} x {short(cell.records)}"
        return [cell.contender.name, cell.contender.allocator, runs, *figures]

    parts = []
    for rtt in results.round_trips:
        lines = sorted(line(cell) for cell in results.runs if cell.rtt_ms == rtt)
        if lines:
            parts += [f"### {rtt} ms", _table(["Contender", "malloc", "runs", *_FIGURES], lines)]
    return "\n\n".join(parts)


def text(rows: Sequence[Row], results: Results) -> str:
    failures = [f"FAILED: {describe(cell)}: {why}" for cell, why in results.failures.items()]
    tables = [setting_table(results), figure_tables(results), target_table(rows, results)]
    return "\n\n".join([*tables, *failures]) + "\n"


def into_page(page: str, rows: Sequence[Row], results: Results) -> str:
    """Replaces what stands between <!-- NAME --> and <!-- end -->."""
    tables = {
        "setting": setting_table(results),
        "targets": target_table(rows, results),
        "figures": figure_tables(results),
    }
    for name, table in tables.items():
        before, rest = page.split(f"<!-- {name} -->")
        tight = re.sub(r"-{4,}", "---", re.sub(" +", " ", table))
        page = f"{before}<!-- {name} -->\n{tight}\n{rest[rest.index('<!-- end -->') :]}"
    return page


def as_json(rows: Sequence[Row], results: Results) -> dict[str, Any]:
    def target(row: Row) -> dict[str, Any]:
        measured = row.measure(results)
        return {
            "work": row.work,
            "rtt_ms": row.cells[0].rtt_ms,
            "allocator": row.cells[0].contender.allocator,
            "settings": row.settings,
            "at_most" if row.at_most else "at_least": row.goal,
            "measured": measured and asdict(measured),
            "met": bool(measured and row.is_met(measured)),
        }

    def cell(cell: Cell) -> dict[str, Any]:
        runs = [asdict(run) for run in results.runs.get(cell, [])]
        return {**asdict(cell), "runs": runs, "failure": results.failures.get(cell)}

    return {
        "setting": results.setting,
        "round_trip_seconds": results.round_trips,
        "targets": [target(row) for row in rows if row.goal is not None],
        "cells": [cell(each) for each in {**results.runs, **results.failures}],
    }
