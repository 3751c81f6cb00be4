"""One row of the benchmark, and how its two sides are timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    work: str
    peer: str
    seconds: float
    peer_seconds: float
    target: float | None  # the ratio aimed at, if there is one
    agreement: str  # how closely the two answers match

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds


def best_seconds[Result](function: Callable[[], Result], repeats: int) -> tuple[float, Result]:
    """The fastest of `repeats` calls, which is the one least disturbed by other programs, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result
