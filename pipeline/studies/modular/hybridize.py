"""Compare a transformer with its hand-coded hybrids."""

from ... import storage
from ...circuits.hybrids import compare_hybrids
from ...circuits.results import Findings
from ...circuits.settings import Analysis, Hybrids
from ...files import write_json
from ...modular.checkpoints import load_checkpoint
from ...validation import Settings
from ..study import Study
from . import files


class Needs(Settings):
    analysis: Analysis
    hybrids: Hybrids


def hybridize(study: Study) -> None:
    needs = study.read(Needs)
    comparison, seconds = compare_hybrids(
        load_checkpoint(files.checkpoint_of(study)),
        storage.load(study.results / files.FINDINGS, Findings).circuit,
        needs.hybrids,
        control_seed=needs.analysis.control_seed,
    )
    storage.save(study.results / files.HYBRIDS, comparison)
    write_json(study.results / files.SECONDS, seconds)
