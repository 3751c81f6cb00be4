"""Find a model's key representations, ablate them, and follow them back through its training."""

from ...base.files import files_under
from ...base.settings import Settings
from ...circuits.analysis import dissect
from ...circuits.progress import measure_progress
from ...circuits.settings import Analysis
from ...modular.checkpoints import load_checkpoint
from ...modular.history import SNAPSHOTS, TrainingRun
from ..study import ANALYSIS, TRAINING, Study


class Needs(Settings):
    analysis: Analysis


def analyze(study: Study) -> None:
    dissection = dissect(load_checkpoint(study.model_file), Needs.of(study.settings).analysis)
    study.save(ANALYSIS, dissection)
    if not study.file(TRAINING, TrainingRun).exists():  # somebody else's checkpoint has no history
        return
    paths = files_under(study.results / TRAINING / SNAPSHOTS)
    snapshots = map(load_checkpoint, study.monitor.each("snapshots", paths))
    history = study.load(TRAINING, TrainingRun).history
    study.save(ANALYSIS, measure_progress(snapshots, history, dissection.key))
