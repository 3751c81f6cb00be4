"""Which epochs of a run to keep the weights of."""

from .settings import Training

MAX_SNAPSHOTS = 96
MAX_TOTAL_BYTES = 95_000_000


def snapshot_epochs(training: Training, *, bytes_each: int) -> set[int]:
    """Spaced quadratically, because most runs stop early and the first epochs change most.

    The last epoch is kept as well, whichever it turns out to be.
    """
    count, every = min(MAX_SNAPSHOTS, MAX_TOTAL_BYTES // bytes_each - 1), training.evaluate_every
    return {every * round(training.epochs * (index / count) ** 2 / every) for index in range(count)}
