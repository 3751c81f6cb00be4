"""A way to compute attributions: what it costs, and its independent jobs."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

# Work is counted in float32 multiply-adds of a matrix product. One pass over one number costs this many.
PASS_WORK = 6

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Plan:
    """`solve(*job)` returns a part of the totals, (rows, outputs, layers, players), for the rows `job[0]`.

    Layer 0 holds the values. Exact plans may add a layer for each player, with its pair interactions.
    """

    how: str
    work: float
    jobs: Callable[[], list[tuple[Any, ...]]]
    solve: Callable[..., np.ndarray]


def chunks(total: int, most: float) -> list[slice]:
    """Cover `range(total)` with the fewest slices no longer than `most`, of nearly equal length."""
    count = -(-total // max(1, int(most)))
    return [slice(total * index // count, total * (index + 1) // count) for index in range(count)]


def carry_out(plan: Plan, rows: int, *, threaded: bool, on_progress: Progress | None) -> np.ndarray:
    """Add up the jobs in their own order, so that the sum does not depend on the number of threads."""

    def solve(job: tuple[Any, ...]) -> np.ndarray:
        with torch.no_grad():  # each thread has its own switch
            return plan.solve(*job)

    jobs = plan.jobs()
    with _workers(threaded) as mapped:
        for done, (job, part) in enumerate(zip(jobs, mapped(solve, jobs), strict=True), start=1):
            if done == 1:
                totals = np.zeros((rows, *part.shape[1:]))
            totals[job[0]] += part
            if on_progress:
                on_progress(done, len(jobs))
    return totals


@contextmanager
def _workers(threaded: bool) -> Iterator[Callable[..., Iterator[np.ndarray]]]:
    """A `map` over torch's number of threads, in each of which torch itself uses one."""
    threads = torch.get_num_threads()
    if threads == 1 or not threaded:
        yield map
        return
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # threads started later would inherit the workers' 1
