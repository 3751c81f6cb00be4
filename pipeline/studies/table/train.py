"""Train a network and the baselines on every split, and score each on its test rows."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from ...base import storage
from ...networks.baselines import BASELINES, fit_baseline, score
from ...networks.models import Examples, TableModel, predictions_of
from ..fitting import Needs as Needs
from ..fitting import fit_networks
from ..study import PREPARED, TRAINING, Study
from .results import Fits, Prepared, SavedModel


def train(study: Study) -> None:
    prepared = study.load(PREPARED, Prepared)
    table, splits, task = prepared.table, prepared.splits, prepared.table.task
    training, testing = [], []
    for split in splits:
        inputs = split.encoder.encode(table.features)
        training.append(Examples(inputs[split.rows.train], table.targets[split.rows.train]))
        testing.append(Examples(inputs[split.rows.test], table.targets[split.rows.test]))

    networks, key = fit_networks(study, training, task=task, classes=len(table.classes))
    models: dict[str, Iterable[TableModel]] = {"network": networks}
    models |= {name: map(partial(fit_baseline, name, task=task), training) for name in BASELINES}
    scores = {
        name: np.array([*map(partial(score, task=task), each, testing)]) for name, each in models.items()
    }
    first = networks[0]
    study.save(TRAINING, Fits(networks, scores, predictions_of(first, testing[0].inputs, task), key))
    encoder = splits[0].encoder.without_rare_text()
    model = SavedModel(encoder, first.weights, task, table.target_name, table.classes, first.scale)
    storage.save(study.model_file, model)
