"""Explain the first split's model in full, and rank the features in every other."""

import time
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from ... import storage
from ...attribution import engine
from ...attribution.comparison import compare_methods
from ...attribution.settings import Shapley
from ...files import write_json
from ...networks.mlp import to_model
from ...tables.table import Table
from ...validation import Seed, Settings
from ..bars import progress_bar
from ..study import Study
from . import files
from .explained import Explained

# A rank needs only the mean over rows, in which sampling errors cancel, so little effort is enough.
RANKING_ROWS = 200
RANKING: dict[str, Any] = {"budget": 2e9, "permutations": 128}


class Needs(Settings):
    attribution: Shapley
    seed: Seed


def attribute(study: Study) -> None:
    needs = study.read(Needs)
    table = storage.load(study.results / files.TABLE, Table)
    splits = storage.load(study.results / files.SPLITS, list[files.EncodedSplit])
    fits = storage.load(study.results / files.FITS, files.Fits)

    def problem(index: int, most_rows: int) -> tuple[np.ndarray, dict[str, Any]]:
        """Some test rows, drawn at random as tables are often sorted, and the arguments that explain them."""
        split, inputs = splits[index], splits[index].encoder.encode(table.features)
        rows = np.sort(np.random.default_rng(needs.seed).permutation(split.rows.test)[:most_rows])
        return rows, {
            "model": to_model(fits.networks[index]),
            "rows": inputs[rows],
            "background": inputs[split.rows.train],
            "players": split.encoder.players,
        }

    rows, first = problem(0, needs.attribution.max_rows)
    acts_jointly = len(fits.networks[0].layers) > 1  # a linear model has no interactions to show
    explain = partial(engine.attribute, seed=needs.seed)
    with progress_bar(f"{study.name} Shapley values") as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        started = time.perf_counter()
        shapley = explain(
            **first, **needs.attribution.engine_options(), interactions=acts_jointly, on_progress=show
        )
        seconds = {"Shapley values": time.perf_counter() - started}
    others = []
    if needs.attribution.compare:
        others = compare_methods(**first, reference=shapley, on_timed=seconds.__setitem__)

    later = progress_bar(f"{study.name} ranks", iterable=range(1, len(splits)), unit="split")
    attributions = chain([shapley], (explain(**problem(x, RANKING_ROWS)[1], **RANKING) for x in later))
    importance = np.stack([np.abs(each.values).mean(axis=(0, 2)) for each in attributions])
    importance *= np.array([[scale.spread] for scale in fits.scales])
    shapley, others = shapley.undone(fits.scales[0]), [x.undone(fits.scales[0]) for x in others]
    storage.save(study.results / files.EXPLAINED, Explained(rows, shapley, others, importance))
    write_json(study.results / files.SECONDS, seconds)
