"""Explain the first split's model in full, and rank the features in every other."""

import time
from functools import partial
from typing import Any

import numpy as np

from ...attribution import engine
from ...attribution.comparison import compare_methods
from ...attribution.results import Attribution
from ...attribution.settings import Shapley
from ...base.settings import Seed, Settings
from ..study import ATTRIBUTION, PREPARED, TRAINING, Seconds, Study
from .results import Explained, Fits, Prepared

# A rank needs only the mean over rows, in which sampling errors cancel, so little effort is enough.
RANKING_ROWS = 200
RANKING: dict[str, Any] = {"budget": 2e9, "permutations": 128}


class Needs(Settings):
    attribution: Shapley
    seed: Seed


def attribute(study: Study) -> None:
    needs, prepared = Needs.of(study.settings), study.load(PREPARED, Prepared)
    table, splits, networks = prepared.table, prepared.splits, study.load(TRAINING, Fits).networks
    own = study.given.get("model")

    def some_rows(rows: np.ndarray, most: int) -> np.ndarray:
        """Drawn at random as tables are often sorted."""
        return np.sort(np.random.default_rng(needs.seed).permutation(rows)[:most])

    def problem(index: int, rows: np.ndarray) -> dict[str, Any]:
        encoder, network = splits[index].encoder, networks[index]
        inputs, background = (
            encoder.encode(table.features.iloc[x]) for x in (rows, splits[index].rows.train)
        )
        model = network.module_for(inputs, background)
        return {"model": model, "rows": inputs, "background": background, "players": encoder.players}

    def values_of(index: int, rows: np.ndarray, **options: Any) -> Attribution:
        if own:
            return own.attribute(table, own.fitted[index], rows, splits[index].rows.train, **options)
        return engine.attribute(**problem(index, rows), **options).undone(networks[index].scale)

    def importance(index: int) -> np.ndarray:
        result = values_of(
            index, some_rows(splits[index].rows.test, RANKING_ROWS), seed=needs.seed, **RANKING
        )
        return np.abs(result.values).mean(axis=(0, 2))

    rows, others = some_rows(splits[0].rows.test, needs.attribution.max_rows), []
    show = partial(study.monitor.progress, "shapley")
    options: dict[str, Any] = needs.attribution.engine_options() | {"seed": needs.seed, "on_progress": show}
    started = time.perf_counter()
    if own:
        shapley = values_of(0, rows, **options)
    else:
        acts_jointly = len(networks[0].weights.layers) > 1  # a linear model has no interactions to show
        shapley = engine.attribute(**(first := problem(0, rows)), **options, interactions=acts_jointly)
    seconds = {"Shapley values": time.perf_counter() - started}
    if not own:
        if needs.attribution.compare:
            others = compare_methods(**first, reference=shapley, on_timed=seconds.__setitem__)
        shapley, others = shapley.undone(networks[0].scale), [x.undone(networks[0].scale) for x in others]

    trained_on = some_rows(splits[0].rows.train, needs.attribution.max_rows - len(rows))
    of_trained_on = values_of(0, trained_on, **options) if len(trained_on) else None
    later = map(importance, study.monitor.each("ranks", range(1, len(splits))))
    sizes = np.stack([np.abs(shapley.values).mean(axis=(0, 2)), *later])
    study.save(
        ATTRIBUTION, Explained(rows, shapley, others, sizes, trained_on, of_trained_on), Seconds(seconds)
    )
