"""The page on which a reader chooses any explained row, and follows it from the average to its prediction."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from ...attribution.results import Attribution
from ...studies.study import Study
from ...studies.table.results import TableResults
from ...tables.table import class_names
from ..pages.templates import write_html
from ..record import ROWS_PAGE
from ..report import link_to
from ..words import chance

MOST_STEPS = 12  # of a waterfall, before the other features are summed
MOST_FEATURES = 60  # that can be searched and sorted by, the most important first
MOST_OUTPUTS = 6  # with more classes, a row explains its predicted and its actual one
SHOWN_COLUMNS = 6


def rows_page_of(study: Study) -> Path:
    """Beside the report, unless that is the page of all the studies."""
    return (study.report if study.page.parent == study.report else study.downloads) / ROWS_PAGE


def write_rows_page(study: Study, results: TableResults) -> None:
    explained, table, page = results.explained, results.table, rows_page_of(study)
    parts = [("test", explained.rows, explained.shapley)]
    if explained.of_training_rows:
        parts.append(("training", explained.training_rows, explained.of_training_rows))
    rows = sorted((row for part in parts for row in _rows(results, *part)), key=lambda row: row["place"])
    # A name, whether it sorts as a number, and whether the list shows it "always" or on "wide" screens.
    columns: list[tuple[str, bool, str | None]] = [("row", True, "always")]
    columns += [(table.identifiers.name, False, "wide")] if table.identifiers else []
    columns += [
        ("set", False, "always"),
        *((x, not table.classes, "always") for x in ("actual", "predicted")),
    ]
    columns += [("probability" if table.classes else "error", True, "always")]
    for feature in explained.order[:MOST_FEATURES]:
        shown = "wide" if len(columns) < SHOWN_COLUMNS else None
        columns.append((results.names[feature], table.formats[feature].kind == "number", shown))
    data = {
        "columns": [dict(zip(("name", "isNumber", "shown"), column, strict=True)) for column in columns],
        "rows": rows,
        "outputs": results.outputs,
    }
    method = (
        "Each bar is a feature's Shapley value: how far it moves this row from the average over the training "
        "rows. It says what the model does, which need not be what causes what."
    ) + " A ± gives the standard error of a sampled value." * any(not x.exact for *_, x in parts)
    title = f"Why each row got its prediction of {table.target_name}"
    texts: dict[str, Any] = {
        "coverage": _coverage(results, len(rows)),
        "method": method,
        "is_refitted": bool(results.whole),
    }
    texts["model"] = results.fits.networks and link_to(study.downloads / study.model_file.name, page)
    write_html(
        page, "rows.html", "rows.js", title=title, data=data, report=link_to(study.page, page), **texts
    )


def _coverage(results: TableResults, count: int) -> str:
    total, tested = len(results.table.targets), len(results.explained.rows)
    which = f"all {total:,}" if count == total else f"{count:,} (max_rows) of the {total:,}"
    sides = (
        f": {tested:,} test rows, and {count - tested:,} training rows"
        if count > tested
        else ", all of them test rows"
    )
    text = f"This page has {which} rows that were used{sides}."
    if len(results.names) > MOST_FEATURES:
        text += f" The search covers the {MOST_FEATURES} leading features."
    return text


def _rows(
    results: TableResults, side: str, places: np.ndarray, shapley: Attribution
) -> Iterator[dict[str, Any]]:
    table, searched = results.table, results.explained.order[:MOST_FEATURES]
    texts = _Texts(results, places)
    ends = shapley.base_values + shapley.values.sum(1)
    # To the same decimal place throughout, so that the steps can be added up by eye.
    number = _Rounding(float(np.abs(shapley.values).max(1).mean()))
    names = table.identifiers.at(places) if table.identifiers else [None] * len(places)
    classes = class_names(table.target_name, table.classes)
    for row, (place, name) in enumerate(zip(places.tolist(), names, strict=True)):
        actual, outputs = table.targets[place], [0]
        if table.classes:
            chances = _chances(results, ends[row])
            ranked = np.argsort(-chances, kind="stable").tolist()
            of = 1 if len(chances) == 2 else ranked[0]  # of two classes, the list can then be sorted by risk
            answers = [table.classes[actual], table.classes[ranked[0]], chance(chances[of])]
            verdict = (
                f"Predicted: {classes[ranked[0]]}. True: {classes[actual]}. The probability of "
                f"{classes[of]} is {answers[2]}."
            )
            if len(chances) > 2:
                outputs = (
                    ranked if len(chances) <= MOST_OUTPUTS else [*dict.fromkeys([ranked[0], int(actual)])]
                )
        else:
            answers = [f"{actual:.12g}", number(ends[row, 0]), number(ends[row, 0] - actual, "+")]
            verdict = f"Predicted {table.target_name}: {answers[1]}. True: {answers[0]}."
        line = str(table.source_rows[place])
        from_test_file = place >= len(table.targets) - table.rows_from_test_file
        which = line + " of the test file" * from_test_file + (f" ({name})" if name else "")
        waterfalls = [
            {
                "output": output,
                "start": number(shapley.base_values[output]),
                "end": _level(results, ends[row], output, number),
                "steps": [*_steps(shapley, row, output, texts, number)],
            }
            for output in outputs
        ]
        yield {
            "place": place,
            "name": "T" * from_test_file + line,
            "title": f"Row {which}, a {side} row",
            "cells": [
                line,
                *[name] * (name is not None),
                side,
                *answers,
                *(texts.of(x)[row] for x in searched),
            ],
            "verdict": verdict,
            "waterfalls": waterfalls,
        }


def _chances(results: TableResults, outputs: np.ndarray) -> np.ndarray:
    """A user's own model is explained in probabilities, and the network in log-odds or logits."""
    if len(outputs) > 1:
        return softmax(outputs) if results.fits.networks else outputs
    second = expit(outputs[0]) if results.fits.networks else outputs[0]
    return np.array([1 - second, second])


def _level(results: TableResults, outputs: np.ndarray, output: int, number: _Rounding) -> str:
    if not (results.table.classes and results.fits.networks):
        return number(outputs[output])
    return f"{number(outputs[output])} ({chance(_chances(results, outputs)[-len(outputs) :][output])})"


def _steps(
    shapley: Attribution, row: int, output: int, texts: _Texts, number: _Rounding
) -> Iterator[tuple[str, float, str]]:
    """Each one's label, its size in the page's own unit, and that size in words."""
    values, errors = shapley.values[row, :, output], shapley.standard_errors[row, :, output]
    order = np.argsort(-np.abs(values), kind="stable")
    leading, rest = np.split(order, [MOST_STEPS + (len(order) == MOST_STEPS + 1)])
    for feature in leading:
        label = f"{texts.results.names[feature]} = {texts.of(feature)[row] or 'missing'}"
        error = "" if shapley.exact else f" ± {number(errors[feature])}"
        yield label, round(float(values[feature]) / number.typical, 3), number(values[feature], "+") + error
    if len(rest):
        total = float(values[rest].sum())
        yield f"{len(rest):,} other features", round(total / number.typical, 3), number(total, "+")


class _Rounding:
    """To three digits of a typical effect."""

    def __init__(self, typical: float) -> None:
        self.typical = typical or 1

    def __call__(self, value: float, sign: str = "") -> str:
        decimals = 2 - math.floor(math.log10(self.typical))
        return format(value, f"{sign}z.{max(decimals, 0)}f" if abs(decimals) <= 9 else f"{sign}.6g")


class _Texts:
    """The rows' cells in full, by feature. A missing one is empty."""

    def __init__(self, results: TableResults, places: np.ndarray) -> None:
        self.results, self.places, self.known = results, places, dict[int, list[str]]()

    def of(self, feature: int) -> list[str]:
        if feature not in self.known:
            table = self.results.table
            column, write = table.features.iloc[self.places, feature], WRITERS[table.formats[feature].kind]
            self.known[feature] = ["" if pd.isna(x) else write(x) for x in column.astype(object)]
        return self.known[feature]


WRITERS: dict[str, Any] = {
    "number": lambda x: f"{x:.12g}",
    "category": str,
    "date": lambda x: str(x).removesuffix(" 00:00:00"),
    "time": lambda x: "{:02}:{:02}".format(*divmod(round(x * 60), 60)),
}
