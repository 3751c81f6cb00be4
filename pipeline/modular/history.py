"""A run's curves, the milestones that can be read from them, and the epochs whose weights are kept."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal, get_args

from .settings import Training

GROKKED_ACCURACY = 0.99
# A run's regime asks less, so that one at 97% does not count as memorizing.
LEARNED_ACCURACY = 0.9
DELAY = 3  # a run groks if the test pairs take over this many times as long as the training pairs

Regime = Literal["does not fit", "memorizes", "groks", "generalizes at once"]
REGIMES: tuple[Regime, ...] = get_args(Regime)
GENERALIZING = REGIMES[2:]

SNAPSHOTS = "snapshots"  # their folder
MAX_SNAPSHOTS = 96
MAX_TOTAL_BYTES = 95_000_000


@dataclass
class History:
    """One entry per evaluation."""

    epoch: list[int] = field(default_factory=list)
    train_loss: list[float] = field(default_factory=list)
    test_loss: list[float] = field(default_factory=list)
    train_accuracy: list[float] = field(default_factory=list)
    test_accuracy: list[float] = field(default_factory=list)
    weight_norm: list[float] = field(default_factory=list)  # the sum of squared weights

    def append(self, **measured: float) -> None:
        for name, value in measured.items():
            getattr(self, name).append(value)

    @property
    def memorized_at(self) -> int | None:
        return self._first_epoch_past(self.train_accuracy)

    @property
    def grokked_at(self) -> int | None:
        return self._first_epoch_past(self.test_accuracy)

    @property
    def regime(self) -> Regime:
        """One that collapsed on the way is judged by its end."""
        if self.grokked_at is None and self.test_accuracy[-1] <= LEARNED_ACCURACY:
            return "memorizes" if self.train_accuracy[-1] > LEARNED_ACCURACY else "does not fit"
        fitted, generalized = (
            next((epoch for epoch, x in zip(self.epoch, own, strict=True) if x > LEARNED_ACCURACY), math.inf)
            for own in (self.train_accuracy, self.test_accuracy)
        )
        return "groks" if generalized > DELAY * fitted else "generalizes at once"

    @property
    def outcome(self) -> str:
        end = f"test accuracy {self.test_accuracy[-1]:.2%} at epoch {self.epoch[-1]:,}"
        if self.grokked_at is None:
            return f"did not grok: {end}, with {self.train_accuracy[-1]:.2%} on the training pairs"
        return f"passed {GROKKED_ACCURACY:.0%} on the test pairs at epoch {self.grokked_at:,}; {end}"

    def _first_epoch_past(self, accuracies: list[float]) -> int | None:
        return next(
            (epoch for epoch, x in zip(self.epoch, accuracies, strict=True) if x > GROKKED_ACCURACY), None
        )

    def has_settled(self, *, epochs: int, tolerance: float) -> bool:
        """Whether, over the last `epochs`, every test pair stayed right and the weight norm stood still."""
        start = bisect_right(self.epoch, self.epoch[-1] - epochs) - 1
        if start < 0:
            return False
        norms = self.weight_norm[start:]
        return min(self.test_accuracy[start:]) == 1 and max(norms) <= (1 + tolerance) * min(norms)


@dataclass(frozen=True)
class Origin:
    """The checkpoint that a run went on from."""

    name: str
    seen_test_pairs: int | None  # how many of this run's it had trained on; None if it does not say

    def __str__(self) -> str:
        if self.seen_test_pairs is None:
            return f"It went on from {self.name}, which may have trained on any of the test pairs."
        seen = f"{self.seen_test_pairs:,}" if self.seen_test_pairs else "none"
        return f"It went on from {self.name}, which had trained on {seen} of the test pairs."


@dataclass(frozen=True)
class TrainingRun:
    history: History
    key: str  # under which MLflow may already have its curves
    start: Origin | None = None


def snapshot_file(epoch: int) -> str:
    return f"{SNAPSHOTS}/epoch-{epoch:07d}.safetensors"


def snapshot_epochs(training: Training, *, bytes_each: int) -> set[int]:
    """Spaced quadratically, because most runs stop early and the first epochs change most.

    The last epoch is kept as well, whichever it turns out to be.
    """
    count, every = min(MAX_SNAPSHOTS, MAX_TOTAL_BYTES // bytes_each - 1), training.evaluate_every
    return {every * round(training.epochs * (index / count) ** 2 / every) for index in range(count)}
