"""Sums up JUnit reports in one line. Fails on a failure, a missing report, or in CI a skip."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

LINES_OF_CAUSE = 8
LINE_WIDTH = 240


class Result(NamedTuple):
    outcome: str
    name: str
    cause: tuple[str, ...] = ()


def last_words(case: ElementTree.Element) -> tuple[str, ...]:
    """The end of each thing that a test printed. The end of a long log may be all that is kept."""
    words: list[str] = []
    for tag in ("system-err", "system-out", "failure", "error"):
        lines = [line for line in case.findtext(tag, "").splitlines() if line.strip()]
        words += (line[:LINE_WIDTH] for line in lines[-LINES_OF_CAUSE:])
    return tuple(words)


def results(report: Path) -> Iterator[Result]:
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    if not cases:
        yield Result("failed", "no test ran")
    for case in cases:
        name = case.get("name", "")
        if case.find("failure") is not None or case.find("error") is not None:
            yield Result("failed", name, last_words(case))
        elif case.find("skipped") is None:
            yield Result("passed", name)
        elif os.environ.get("CI"):
            yield Result("failed", f"{name} was skipped, and CI skips nothing")
        else:
            yield Result("skipped", name)


def main() -> int:
    counts: Counter[str] = Counter()
    for report in sys.argv[1:]:
        for outcome, name, cause in results(Path(report)):
            counts[outcome] += 1
            if outcome != "passed":
                print(f"{outcome.upper()}: {name} ({report})", *cause, sep="\n    ")
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
