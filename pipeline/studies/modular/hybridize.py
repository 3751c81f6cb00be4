"""Compare a transformer with its hand-coded hybrids."""

from ...base.settings import Settings
from ...circuits.hybrids import compare_hybrids
from ...circuits.results import Dissection
from ...circuits.settings import Analysis, Hybrids
from ...modular.checkpoints import load_checkpoint
from ..study import ANALYSIS, HYBRIDS, Seconds, Study


class Needs(Settings):
    analysis: Analysis
    hybrids: Hybrids


def hybridize(study: Study) -> None:
    needs = Needs.of(study.settings)
    comparison, seconds = compare_hybrids(
        load_checkpoint(study.model_file),
        study.load(ANALYSIS, Dissection).circuit,
        needs.hybrids,
        control_seed=needs.analysis.control_seed,
    )
    study.save(HYBRIDS, comparison, Seconds(seconds))
