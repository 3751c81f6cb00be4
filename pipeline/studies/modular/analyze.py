"""Find a transformer's key frequencies, ablate them, and follow them back through its training."""

from ... import storage
from ...circuits.analysis import analyze as find_circuit
from ...circuits.progress import measure_progress
from ...circuits.settings import Analysis
from ...modular.checkpoints import load_checkpoint
from ...validation import Settings
from ..bars import progress_bar
from ..study import Study
from . import files


class Needs(Settings):
    analysis: Analysis


def analyze(study: Study) -> None:
    findings = find_circuit(load_checkpoint(files.checkpoint_of(study)), study.read(Needs).analysis)
    storage.save(study.results / files.FINDINGS, findings)
    if not (study.results / files.RUN).exists():  # somebody else's checkpoint has no history
        return
    history = storage.load(study.results / files.RUN, files.TrainingRun).history
    paths = sorted((study.results / files.SNAPSHOTS).iterdir())
    snapshots = (
        (int(path.stem.removeprefix("epoch-")), load_checkpoint(path))
        for path in progress_bar(f"{study.name} progress measures", iterable=paths, unit="snapshot")
    )
    key = findings.circuit.key_frequencies if findings.circuit else []
    storage.save(study.results / files.PROGRESS, measure_progress(snapshots, history, key))
