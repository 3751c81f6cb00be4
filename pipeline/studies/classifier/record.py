"""A 2-D classifier's metrics."""

from ... import storage
from ..recording import save_record
from ..study import Study
from . import files


def record(study: Study) -> None:
    fit = storage.load(study.results / files.FIT, files.Fit)
    metrics = {"score": fit.network.accuracy, "baseline_score": fit.baseline.accuracy}
    model = study.results / files.MODEL
    save_record(study, metrics, model=model, metrics=metrics, curves=[fit.curves], training=fit.key)
