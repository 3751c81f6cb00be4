"""How well a model predicts, and whether one model clearly beats another."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float

from ..base.scaling import Scale
from ..base.settings import Task

ENOUGH_SPLITS, BLOCKS = 5, 10


def measures(predictions: np.ndarray, targets: np.ndarray, task: Task) -> dict[str, float]:
    """`score` is R² or accuracy. Predictions are values, or each class's probability."""
    from sklearn import metrics

    if task == "regression":
        scale = Scale.of(targets)  # squares in the target's own unit might overflow
        pair = scale.apply(targets), scale.apply(predictions)
        return {
            "score": metrics.r2_score(*pair) if np.ptp(targets) else np.nan,
            "mae": metrics.mean_absolute_error(*pair) * scale.spread,
            "rmse": metrics.root_mean_squared_error(*pair) * scale.spread,
        }
    tested = np.unique(targets)
    each = [metrics.roc_auc_score(targets == x, predictions[:, x]) for x in tested if len(tested) > 1]
    return {
        "score": metrics.accuracy_score(targets, predictions.argmax(axis=1)),
        "auc": float(np.mean(each or np.nan)),
        "log_loss": -merits(predictions, targets, task).mean(),
    }


def merits(predictions: np.ndarray, targets: np.ndarray, task: Task) -> Float[np.ndarray, " row"]:
    """What models are compared by. Their mean is R², or minus the log loss."""
    if task == "classification":
        return np.log(predictions[np.arange(len(targets)), targets].clip(1e-15))
    scale = Scale.of(targets)
    return scale.apply(targets) ** 2 - (scale.apply(targets) - scale.apply(predictions)) ** 2


@dataclass(frozen=True)
class Scores:
    """Of one model."""

    by_split: dict[str, Float[np.ndarray, " split"]]
    # Mean merits of each split or, if those are few, of blocks of the first one's test rows.
    samples: Float[np.ndarray, " sample"]
    overlap: float  # what the samples' shared training rows add to the variance of their mean

    @classmethod
    def of(
        cls, tests: list[tuple[np.ndarray, np.ndarray]], task: Task, *, order: np.ndarray, train_rows: int
    ) -> Self:
        """From each split's predictions and targets. `order` lines up the first one's rows by group."""
        each = [measures(*test, task) for test in tests]
        by_split = {name: np.array([own[name] for own in each], float) for name in each[0]}
        if len(tests) >= ENOUGH_SPLITS:
            return cls(
                by_split, np.array([merits(*test, task).mean() for test in tests]), len(order) / train_rows
            )
        blocks = np.array_split(merits(*tests[0], task)[order], min(BLOCKS, len(order)))
        return cls(by_split, np.array([block.mean() for block in blocks]), 0.0)

    def beats(self, other: Scores | None, *, least: float, confidence: float) -> bool:
        """A paired t-test, with Nadeau and Bengio's correction. None stands for merits of zero."""
        from scipy.special import stdtrit

        leads = self.samples - (other.samples if other else 0)
        if len(leads) < 2:
            return False
        limit = 2 * np.median(np.abs(leads))
        leads = leads.clip(-limit, limit)  # one disaster of a model would otherwise hide that it always loses
        error = leads.std(ddof=1) * np.sqrt(1 / len(leads) + self.overlap)
        return bool(leads.mean() > max(least, stdtrit(len(leads) - 1, confidence) * error))
