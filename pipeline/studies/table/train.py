"""Train a network and the baselines on every split, and score each on its test rows."""

import numpy as np

from ...base import storage
from ...networks.baselines import BASELINES, fit_baseline
from ...networks.models import Examples, TableModel, TrainedNetwork, predictions_of
from ...networks.scores import Scores, measures
from ...tables.leaks import find_leaks
from ..fitting import Needs as Needs
from ..fitting import fit_networks
from ..study import PREPARED, TRAINING, Study
from .results import EncodedSplit, Fits, Prepared
from .saved import SavedModel

WATCHED_ROWS = 2000  # for the curve of the test loss


def train(study: Study) -> None:
    prepared, own = study.load(PREPARED, Prepared), study.given.get("model")
    table, splits, task = prepared.table, prepared.splits, prepared.table.task
    tested = [*splits, *filter(None, [prepared.random])]
    training = [
        Examples(x.encoder.for_training(table, x.rows.train, x.groups), table.targets[x.rows.train], x.groups)
        for x in filter(None, [*tested, prepared.whole])
    ]

    def tested_on(split: EncodedSplit, model: TableModel) -> np.ndarray:
        inputs = split.encoder.encode(table.features.iloc[split.rows.test])
        return predictions_of(model, inputs, task, classes=len(table.classes))

    networks: list[TrainedNetwork] = []
    if own:
        key, answers = "", [own.predictions(table, own.fit(table, x.rows), x.rows.test) for x in tested]
    else:
        watched = splits[0].rows.test[:: -(-len(splits[0].rows.test) // WATCHED_ROWS)]
        test = Examples(splits[0].encoder.encode(table.features.iloc[watched]), table.targets[watched])
        networks, key = fit_networks(study, training, task=task, classes=len(table.classes), test=test)
        answers = list(map(tested_on, tested, networks, strict=False))
        saved, network = (prepared.whole, networks[-1]) if prepared.whole else (splits[0], networks[0])
        about = (table.target_name, table.classes, network.scale, network.floor, table.label_type)
        storage.save(
            study.model_file, SavedModel(saved.encoder.without_rare_text(), network.weights, task, *about)
        )

    predictions: dict[str, list[np.ndarray]] = {"model": answers[: len(splits)]}
    for split, examples in zip(study.monitor.each("baselines", splits), training, strict=False):
        for name in BASELINES:
            predictions.setdefault(name, []).append(tested_on(split, fit_baseline(name, examples, task)))

    first, groups = splits[0].rows, prepared.scheme.groups
    truths = [table.targets[split.rows.test] for split in tested]
    order = np.argsort(first.test if groups is None else groups[first.test], kind="stable")
    scores = {
        name: Scores.of([*zip(each, truths, strict=False)], task, order=order, train_rows=len(first.train))
        for name, each in predictions.items()
    }
    at_random = -1 if prepared.random else 0
    on_random_split = measures(answers[at_random], truths[at_random], task)
    fits = Fits(networks[: len(splits)], scores, on_random_split, answers[0], find_leaks(table, first), key)
    study.save(TRAINING, fits)
