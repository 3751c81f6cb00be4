"""Everything that a transformer study has computed, read back."""

from dataclasses import dataclass
from typing import Self

from ...circuits.results import Dissection, HybridComparison, Progress
from ...modular.history import TrainingRun
from ..study import ANALYSIS, HYBRIDS, TRAINING, Seconds, Study


@dataclass(frozen=True)
class ModularResults:
    dissection: Dissection
    comparison: HybridComparison
    seconds: Seconds
    run: TrainingRun | None  # None for somebody else's checkpoint, like `progress`
    progress: Progress | None

    @classmethod
    def load(cls, study: Study) -> Self:
        trained = study.file(TRAINING, TrainingRun).exists()
        return cls(
            study.load(ANALYSIS, Dissection),
            study.load(HYBRIDS, HybridComparison),
            study.load(HYBRIDS, Seconds),
            study.load(TRAINING, TrainingRun) if trained else None,
            study.load(ANALYSIS, Progress) if trained else None,
        )
