"""The default network's test scores beside its peers', each with its own defaults, on the same splits."""

import warnings
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
import torch
from catboost import CatBoostClassifier, CatBoostRegressor
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from glassnet.configuration.compose import compose
from glassnet.networks.baselines import fit_baseline
from glassnet.networks.models import Examples, predictions_of
from glassnet.networks.scores import measures
from glassnet.networks.training import train_networks
from glassnet.studies.kinds import TableStudy
from glassnet.tables.datasets import BODY_FAT_TARGET, body_fat
from glassnet.tables.encoding import Encoder
from glassnet.tables.reading import read_table
from glassnet.tables.splitting import choose_scheme, split_rows
from glassnet.tables.table import Table

SPLITS, WIDE = 5, 20
MODELS = ["glassnet", "Linear", "HistGradientBoosting", "EBM", "CatBoost"]


def _faraway(name: str, *dropped: str) -> pd.DataFrame:
    return import_module(f"faraway.datasets.{name}").load().drop(columns=list(dropped))


def _scikit(name: str, target: str) -> pd.DataFrame:
    return getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(columns={"target": target})


def tables() -> Iterator[tuple[str, pd.DataFrame, str, bool]]:
    """Each with its target, and whether the recipe was tuned on it. Keep the others out of any tuning."""
    yield "Body fat", body_fat(), BODY_FAT_TARGET, True
    yield "Diabetes", _scikit("diabetes", "progress"), "progress", True
    yield "Breast cancer", _scikit("breast_cancer", "class"), "class", True
    yield "Pima", _faraway("pima"), "test", True
    yield "Ozone", _faraway("ozone"), "O3", True
    yield "US wages", _faraway("uswages"), "wage", True
    yield "New Hampshire", _faraway("newhamp", "Obama", "Clinton"), "pObama", True
    yield "Digits", _scikit("digits", "digit"), "digit", False
    yield "Wine", _scikit("wine", "class"), "class", False
    families = _faraway("families")
    yield (
        "Galton's families",
        families.assign(family="no. " + families["family"].astype(str)),
        "childHeight",
        False,
    )
    yield "High school", _faraway("hsb", "id"), "write", False
    yield "Junior school", _faraway("jsp"), "math", False
    yield "Meat spectra", _faraway("meatspec"), "fat", False
    yield "Iris", _scikit("iris", "species"), "species", False


def _peers(table: Table) -> list[Any]:
    categories = [format.name for format in table.formats if format.kind == "category"]
    quiet = {"verbose": 0, "allow_writing_files": False, "cat_features": categories}
    two_bags = {"outer_bags": 2, "n_jobs": 1}
    if len(table.formats) > WIDE:  # with its defaults, EBM takes many minutes on each of these
        two_bags |= {"interactions": 10, "max_rounds": 3000}
    if table.task == "regression":
        boosting = HistGradientBoostingRegressor(random_state=0)
        return [boosting, ExplainableBoostingRegressor(**two_bags), CatBoostRegressor(**quiet)]
    boosting = HistGradientBoostingClassifier(random_state=0)
    return [boosting, ExplainableBoostingClassifier(**two_bags), CatBoostClassifier(**quiet)]


def mean_scores(frame: pd.DataFrame, target: str, *, splits: int = SPLITS, **changes: Any) -> np.ndarray:
    """R² or AUC of each of `MODELS`. The peers get the columns as they are, with their categories marked."""
    settings = TableStudy.of(compose("table", {"file": "", "target": target}, changes))
    table = read_table(frame, target, settings.reading)
    scheme = choose_scheme(table, settings.splits.split, group=None, time=None)
    table = table.without_subjects(scheme.column) if scheme.column else table
    task, features, scores = table.task, table.features, []
    for seed in range(splits):
        split = split_rows(table, scheme, test_fraction=settings.splits.test_fraction, seed=seed)
        groups, targets = scheme.held_out_together(split.train), table.targets[split.train]
        encoder = Encoder.fit(table, split.train, groups)
        examples = Examples(encoder.for_training(table, split.train, groups), targets, groups)
        options: dict[str, Any] = {
            "classes": len(table.classes),
            "seeds": [seed],
            "device": torch.device("cpu"),
        }
        own = [
            *train_networks([examples], settings.network, task=task, **options),
            fit_baseline("linear", examples, task),
        ]
        answers = [predictions_of(model, encoder.encode(features.iloc[split.test]), task) for model in own]
        with warnings.catch_warnings(action="ignore"):
            for peer in _peers(table):
                answers.append(
                    predictions_of(
                        peer.fit(features.iloc[split.train], targets), features.iloc[split.test], task
                    )
                )
        scores.append(
            [
                measures(x, table.targets[split.test], task)["auc" if table.classes else "score"]
                for x in answers
            ]
        )
    return np.mean(scores, axis=0)


def rows() -> Iterator[list[str]]:
    yield ["Table", "Tuned on", *MODELS]
    yield ["---"] * (2 + len(MODELS))
    everything = []
    for name, frame, target, was_tuned_on in tables():
        everything.append(scores := mean_scores(frame, target))
        yield [f"{name}, {len(frame):,} rows", "yes" if was_tuned_on else "no", *(f"{x:.3f}" for x in scores)]
    yield ["Mean", "", *(f"{x:.3f}" for x in np.mean(everything, axis=0))]
