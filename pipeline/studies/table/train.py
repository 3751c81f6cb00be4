"""Train a network and a linear baseline on every split, and score both on its test rows."""

import numpy as np

from ... import storage
from ...networks.baselines import fit_linear
from ...networks.examples import Examples
from ...networks.mlp import predict, to_weights
from ...networks.scores import constant_score, score
from ...scaling import Scale
from ...tables.table import Table
from ..fitting import Needs as Needs
from ..fitting import fit_networks
from ..study import Study
from . import files


def train(study: Study) -> None:
    table = storage.load(study.results / files.TABLE, Table)
    splits = storage.load(study.results / files.SPLITS, list[files.EncodedSplit])
    task, classes = table.task, len(table.classes)
    training, testing = [], []
    for split in splits:
        inputs = split.encoder.encode(table.features)
        training.append(Examples(inputs[split.rows.train], table.targets[split.rows.train]))
        testing.append(Examples(inputs[split.rows.test], table.targets[split.rows.test]))

    data = [study.results / files.TABLE, study.results / files.SPLITS]
    trained, key = fit_networks(study, training, task=task, classes=classes, data=data)
    scores = []
    for network, seen, unseen in zip(trained, training, testing, strict=True):
        scale = Scale.of(seen.targets) if task == "regression" else Scale()
        targets = scale.apply(seen.targets) if task == "regression" else seen.targets
        linear = fit_linear(Examples(seen.inputs, targets), task=task, classes=classes)
        models = (network.model, network.scale), (linear, scale)
        measured = [score(predict(x, unseen.inputs, task, own), unseen.targets, task) for x, own in models]
        scores.append([*measured, constant_score(seen.targets, unseen.targets, task)])

    weights, scales = [to_weights(x.model) for x in trained], [x.scale for x in trained]
    network_scores, baseline_scores, constant_scores = np.array(scores).T
    predictions = predict(trained[0].model, testing[0].inputs, task, scales[0])
    fits = files.Fits(
        weights, scales, network_scores, baseline_scores, constant_scores, predictions, trained[0].curves, key
    )
    storage.save(study.results / files.FITS, fits)
    encoder = splits[0].encoder.without_rare_text()
    model = files.SavedModel(encoder, weights[0], task, table.target_name, table.classes, scales[0])
    storage.save(study.results / files.MODEL, model)
