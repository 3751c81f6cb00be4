"""Everything that a modular-addition study has computed, read back."""

from dataclasses import dataclass
from typing import Self

from ... import storage
from ...circuits.results import Findings, HybridComparison, Progress
from ..study import Study
from . import files


@dataclass(frozen=True)
class Outcome:
    findings: Findings
    comparison: HybridComparison
    run: files.TrainingRun | None  # None for somebody else's checkpoint, like `progress`
    progress: Progress | None

    @classmethod
    def load(cls, study: Study) -> Self:
        trained = (study.results / files.RUN).exists()
        return cls(
            storage.load(study.results / files.FINDINGS, Findings),
            storage.load(study.results / files.HYBRIDS, HybridComparison),
            storage.load(study.results / files.RUN, files.TrainingRun) if trained else None,
            storage.load(study.results / files.PROGRESS, Progress) if trained else None,
        )

    @property
    def key_frequencies(self) -> list[int]:
        return self.findings.circuit.key_frequencies if self.findings.circuit else []
