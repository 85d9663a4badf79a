"""Waiting for a condition, with a deadline."""

import time
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")

# Only a failing test waits this long, so it can allow for a machine that is very busy.
PATIENCE = 60.0


def _ticks(timeout: float) -> Iterator[None]:
    deadline = time.monotonic() + timeout
    pause = 0.005
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
        yield


def wait_until(probe: Callable[[], T | None], what: str, timeout: float = PATIENCE) -> T:
    """Returns the first true value that `probe` gives."""
    __tracebackhide__ = True
    for _ in _ticks(timeout):
        if value := probe():
            return value
    raise AssertionError(f"waited {timeout:g} s for {what}")


def wait_for(probe: Callable[[], T], expected: T, timeout: float = PATIENCE) -> None:
    """Waits until `probe` gives `expected`, and fails with what it gave last."""
    __tracebackhide__ = True
    for _ in _ticks(timeout):
        if (value := probe()) == expected:
            return
    raise AssertionError(f"waited {timeout:g} s for {expected!r:.500}, last saw {value!r:.500}")
