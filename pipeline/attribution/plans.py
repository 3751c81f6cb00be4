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
# An exact plan with a compiled kernel must save this much, or loading and compiling it would not pay.
KERNEL_WORK = 3e9

OnJobs = Callable[[int, int], None]
Map = Callable[..., Iterator[np.ndarray]]


@dataclass(frozen=True)
class Plan:
    """`solve(*job)` returns a part of the totals, (rows, outputs, layers, players), for the rows `job[0]`.

    Layer 0 holds the values. Exact plans may add a layer for each player, with its pair interactions.
    The jobs are listed only on demand, since a plan that is never chosen may have astronomically many.
    """

    how: str
    work: float
    jobs: Callable[[], list[tuple[Any, ...]]]
    solve: Callable[..., np.ndarray]
    compiled: bool = False


def chunks(total: int, most: float) -> list[slice]:
    """Cover `range(total)` with the fewest slices no longer than `most`, of nearly equal length."""
    count = -(-total // max(1, int(most)))
    return [slice(total * index // count, total * (index + 1) // count) for index in range(count)]


def carry_out(plan: Plan, rows: int, mapped: Map, on_progress: OnJobs | None) -> np.ndarray:
    """Add up the jobs in their own order, so that the sum does not depend on the number of threads."""

    def solve(job: tuple[Any, ...]) -> np.ndarray:
        with torch.no_grad():  # each thread has its own switch
            return plan.solve(*job)

    jobs = plan.jobs()
    for done, (job, part) in enumerate(zip(jobs, mapped(solve, jobs), strict=True), start=1):
        if done == 1:
            totals = np.zeros((rows, *part.shape[1:]))
        totals[job[0]] += part
        if on_progress:
            on_progress(done, len(jobs))
    return totals


@contextmanager
def workers(*, threaded: bool) -> Iterator[Map]:
    """A `map` over torch's number of threads. Meanwhile torch itself uses one, so its rounding is fixed."""
    if not threaded:
        yield map
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    pool = ThreadPoolExecutor(threads, initializer=_prepare_worker)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _prepare_worker() -> None:
    torch.set_num_threads(1)
    # Weight decay leaves dead units with denormal weights, which are slow. The switch is this thread's own.
    torch.set_flush_denormal(True)
