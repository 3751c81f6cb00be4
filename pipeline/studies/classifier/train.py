"""Train a classifier and logistic regression on 2-D points, and map both over the plane."""

import numpy as np
import torch

from ...base import storage
from ...networks.baselines import fit_baseline
from ...networks.models import Examples, TableModel
from ...networks.scores import measures
from ..fitting import Needs as Needs
from ..fitting import fit_networks
from ..study import PREPARED, TRAINING, Study
from .results import Classifier, Fit, Sample

RESOLUTION = 201


def train(study: Study) -> None:
    sample = study.load(PREPARED, Sample)
    seen, unseen = (
        Examples(sample.points[rows], sample.labels[rows]) for rows in (~sample.is_test, sample.is_test)
    )
    (network,), key = fit_networks(study, [seen], task="classification", classes=2)
    axis = np.linspace(-1.05, 1.05, RESOLUTION) * np.abs(sample.points).max()
    plane = np.stack(np.meshgrid(axis, axis), axis=2).reshape(-1, 2)

    def judge(model: TableModel) -> Classifier:
        surface = model.predict_proba(plane)[:, 1].reshape(RESOLUTION, RESOLUTION)
        return Classifier(
            measures(model.predict_proba(unseen.inputs), unseen.targets, "classification")["score"], surface
        )

    fit = Fit(
        network=judge(network),
        baseline=judge(fit_baseline("linear", seen, "classification")),
        weights=network.weights,
        axis=axis,
        last_hidden=network.module[:-1](torch.from_numpy(sample.points)).numpy(force=True),
        curves=network.curves,
        key=key,
    )
    study.save(TRAINING, fit)
    storage.save(study.model_file, network.weights)
