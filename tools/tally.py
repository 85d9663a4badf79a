"""Sums up JUnit reports in one line. Fails on a failure, a missing report, or in CI a skip."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree


def outcomes(report: Path) -> Iterator[tuple[str, str]]:
    """Each test's outcome and name."""
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    if not cases:
        yield "failed", "no test ran"
    for case in cases:
        name = case.get("name", "")
        if case.find("failure") is not None or case.find("error") is not None:
            yield "failed", name
        elif case.find("skipped") is None:
            yield "passed", name
        elif os.environ.get("CI"):
            yield "failed", f"{name} was skipped, and CI skips nothing"
        else:
            yield "skipped", name


def main() -> int:
    counts: Counter[str] = Counter()
    for report in sys.argv[1:]:
        for outcome, name in outcomes(Path(report)):
            counts[outcome] += 1
            if outcome != "passed":
                print(f"{outcome.upper()}: {name} ({report})")
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
