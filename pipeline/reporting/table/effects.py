"""Which way a feature pushes the prediction, in the table's own words and units."""

import numpy as np
import pandas as pd

from ...studies.table.results import TableResults
from ...tables.table import class_names
from ..words import amount, cell

BINS, FEWEST_ROWS = 5, 3
STEADY = 0.8  # the share of an effect's movement that must go one way


def effect_sentence(results: TableResults, feature: int) -> str:
    """From the mean Shapley values of each level, or of each fifth of the values."""
    column, values = results.shown_features.iloc[:, feature], results.explained.shapley.values[:, feature]
    output = int(np.abs(values).mean(axis=0).argmax())
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    bins = column if is_category or column.nunique() <= 2 * BINS else np.ceil(column.rank(pct=True) * BINS)
    groups = pd.DataFrame({"value": column, "effect": values[:, output]}).groupby(
        bins, observed=True, dropna=False
    )
    means = pd.DataFrame(
        [
            (rows["value"].sort_values().iloc[len(rows) // 2], rows["effect"].mean())
            for _, rows in groups
            if len(rows) >= FEWEST_ROWS
        ],
        columns=["value", "effect"],
    )
    if len(means) < 2 or np.ptp(means["effect"]) < values[:, output].std():
        change = _change(results, output, float(np.ptp(np.quantile(values[:, output], [0.1, 0.9]))))
        return f"{column.name} pushes both ways: between its low and its high effects, {change}."
    extremes = means.sort_values("effect").iloc[[0, -1]]
    name, (low, high), rise = column.name, map(cell, extremes["value"]), float(np.ptp(extremes["effect"]))
    if is_category or extremes["value"].isna().any():
        return f"Where {name} is {high} rather than {low}, {_change(results, output, rise)}."
    steps = means.dropna()["effect"].diff().dropna()
    if abs(steps.sum()) < STEADY * steps.abs().sum():
        change = _change(results, output, rise)
        return f"The effect of {name} rises and falls: around {high} rather than {low}, {change}."
    if extremes["value"].is_monotonic_increasing:
        return f"As {name} rises from {low} to {high}, {_change(results, output, rise)}."
    return f"As {name} rises from {high} to {low}, {_change(results, output, -rise)}."


def _change(results: TableResults, output: int, rise: float) -> str:
    table, size = results.table, abs(rise)
    if len(table.classes) == 2:  # the rarer class is the news
        output = int(table.targets.mean() <= 0.5)
        rise = rise if output else -rise
    moves = "rises" if rise > 0 else "falls"
    if not table.classes:
        return f"the predicted {table.target_name} {moves} by {amount(size)}"
    names = class_names(table.target_name, table.classes)
    outcome = f"{table.target_name} = " * (names == table.classes) + names[output]
    if not results.fits.networks:
        return f"the probability of {outcome} {moves} by {100 * size:.2g} points"
    if len(table.classes) == 2:
        return f"the odds of {outcome} {moves[:-1]} by a factor of {amount(np.exp(min(size, 700)))}"
    return f"the logit of {outcome} {moves} by {amount(size)}"
