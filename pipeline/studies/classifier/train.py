"""Train a classifier and logistic regression on 2-D points, and map both over the plane."""

import numpy as np
import torch

from ... import storage
from ...networks.baselines import fit_linear
from ...networks.examples import Examples
from ...networks.mlp import predict, to_weights
from ...networks.scores import score
from ..fitting import Needs as Needs
from ..fitting import fit_networks
from ..study import Study
from . import files

RESOLUTION = 201


def train(study: Study) -> None:
    sample = storage.load(study.results / files.POINTS, files.Sample)
    seen = Examples(sample.points[~sample.is_test], sample.labels[~sample.is_test])
    (trained,), key = fit_networks(
        study, [seen], task="classification", classes=2, data=[study.results / files.POINTS]
    )
    axis = np.linspace(-1.05, 1.05, RESOLUTION) * np.abs(sample.points).max()
    plane = np.stack(np.meshgrid(axis, axis), axis=2).reshape(-1, 2)

    def judge(model: torch.nn.Module) -> files.Classifier:
        probabilities = predict(model, sample.points[sample.is_test], "classification")
        return files.Classifier(
            accuracy=score(probabilities, sample.labels[sample.is_test], "classification"),
            surface=predict(model, plane, "classification")[:, 1].reshape(RESOLUTION, RESOLUTION),
        )

    fit = files.Fit(
        network=judge(trained.model),
        baseline=judge(fit_linear(seen, task="classification", classes=2)),
        weights=to_weights(trained.model),
        axis=axis,
        last_hidden=trained.model[:-1](torch.from_numpy(sample.points)).numpy(force=True),
        curves=trained.curves,
        key=key,
    )
    storage.save(study.results / files.FIT, fit)
    storage.save(study.results / files.MODEL, fit.weights)
