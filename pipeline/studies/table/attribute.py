"""Explain the first split's model in full, and rank the features in every other."""

import time
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from ...attribution import engine
from ...attribution.comparison import compare_methods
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

    def problem(index: int, most_rows: int) -> tuple[np.ndarray, dict[str, Any]]:
        """Some test rows, drawn at random as tables are often sorted, and the arguments that explain them."""
        split, inputs = splits[index], splits[index].encoder.encode(table.features)
        rows = np.sort(np.random.default_rng(needs.seed).permutation(split.rows.test)[:most_rows])
        return rows, {
            "model": networks[index].module,
            "rows": inputs[rows],
            "background": inputs[split.rows.train],
            "players": split.encoder.players,
        }

    rows, first = problem(0, needs.attribution.max_rows)
    acts_jointly = len(networks[0].weights.layers) > 1  # a linear model has no interactions to show
    explain = partial(engine.attribute, seed=needs.seed)
    show, started = partial(study.monitor.progress, "shapley"), time.perf_counter()
    shapley = explain(
        **first, **needs.attribution.engine_options(), interactions=acts_jointly, on_progress=show
    )
    seconds = {"Shapley values": time.perf_counter() - started}
    others = []
    if needs.attribution.compare:
        others = compare_methods(**first, reference=shapley, on_timed=seconds.__setitem__)

    later = study.monitor.each("ranks", range(1, len(splits)))
    attributions = chain([shapley], (explain(**problem(x, RANKING_ROWS)[1], **RANKING) for x in later))
    importance = np.stack([np.abs(each.values).mean(axis=(0, 2)) for each in attributions])
    importance *= np.array([[network.scale.spread] for network in networks])
    shapley, others = shapley.undone(networks[0].scale), [x.undone(networks[0].scale) for x in others]
    study.save(ATTRIBUTION, Explained(rows, shapley, others, importance), Seconds(seconds))
