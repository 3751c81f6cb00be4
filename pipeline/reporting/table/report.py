"""Draw and describe a table study, and record its summary and metrics."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from ...studies.study import Study
from ...studies.table.results import TableResults
from ...tables.table import class_names
from ..figures import attributions, scores
from ..figures.style import Gallery
from ..record import ROWS_PAGE, Presented, changes_of, save_record
from ..report import Block, DataTable, Download, Finding, Report, Section, link_to
from ..words import amount, duration, or_dash
from . import findings, verdicts
from .answer import plain_answer
from .claims import body_fat_claims
from .rows import ROW_FILES, write_background, write_row_files
from .rows_page import rows_page_of, write_rows_page

MEASURES = {"auc": "AUC", "log_loss": "log loss", "mae": "mean absolute error", "rmse": "RMSE"}
SUMMARIES = {"DeepExplainer": "summary-deep-explainer", "Gradient × input": "summary-gradient-times-input"}


def present(study: Study) -> Report:
    results, gallery = TableResults.load(study), Gallery.of(study)
    write_row_files(results, study.downloads)
    write_rows_page(study, results)
    if results.fits.networks:
        write_background(results, study.model_file, study.downloads)
    has_learned = verdicts.has_learned(results)
    said = [
        Finding(verdicts.leak_finding(results), ["importance"]),
        Finding(verdicts.score_finding(results), ["scores", "scores-over-splits"]),
        Finding(verdicts.split_finding(results), ["scores"]),
        Finding(findings.ranking_finding(results), ["importance"]),
        Finding(findings.effects_finding(results) if has_learned else "", ["dependence"]),
        Finding(
            findings.methods_finding(results),
            ["methods" if results.explained.other_methods else "summary-shapley"],
        ),
        Finding(findings.reading_finding(results), ["columns", "far-values"]),
    ]
    rows = Download(
        link_to(rows_page_of(study), study.page), f"{ROW_FILES[ROWS_PAGE]} This page holds no row."
    )
    sections = [
        Section("How well it predicts", [*_scores(results, gallery)]),
        Section("What it relies on", [*_attributions(results, gallery)]),
        Section("Why one row got its prediction", [rows]),
        Section("Other attribution methods", [*_methods(results, gallery)]),
        Section("How the table was read", [*_reading(results)]),
    ]
    return Report(
        title=f"Predicting {results.table.target_name} from {Path(study.settings['file']).name}",
        answer=[*plain_answer(results)],
        lead="summary-shapley"
        if has_learned
        else "confusion-matrix"
        if results.table.classes
        else "predicted-against-actual",
        findings=[finding for finding in said if finding.text],
        sections=sections,
        claims=body_fat_claims(results),
        changes=changes_of(study.settings),
        downloads=_record(study, results),
    )


def overview(studies: Mapping[str, Presented]) -> Iterator[Finding]:
    return (study.report.in_brief for study in studies.values())


def _scores(results: TableResults, gallery: Gallery) -> Iterator[Block]:
    table, fits, split = results.table, results.fits, results.split
    yield (
        f"The split has {len(split.train):,} training rows and {len(split.test):,} test rows. "
        "The baselines are linear or logistic regression, and scikit-learn's default histogram boosting."
        + " The saved model was then trained again, on all rows."
        * bool(results.whole)
    )
    names = {
        "model": results.noun,
        "linear": "linear model",
        "boosting": "boosting",
        "constant": "same answer",
    }
    measures = {"score": results.score_name} | {x: MEASURES[x] for x in MEASURES if x in fits.on_random_split}
    splits = len(fits.scores["model"].by_split["score"])
    yield DataTable(
        "scores",
        "Scores on test rows" + (f", as means over {splits} splits." if splits > 1 else "."),
        ["Model", *measures.values()],
        [
            [name, *(_measure(x, fits.scores[model].by_split[x].mean()) for x in measures)]
            for model, name in names.items()
        ],
    )
    actual = table.targets[split.test]
    if table.task == "regression":
        figure = scores.predicted_against_actual(actual, fits.predictions, table.target_name)
        yield gallery.add(
            "predicted-against-actual",
            figure,
            "Each dot is a test row. A perfect model would put them all on the line.",
        )
    else:
        yield from _classes(actual, fits.predictions, class_names(table.target_name, table.classes), gallery)
    key, measure = verdicts.judged_by(results)
    if splits > 1:
        each = {names[model]: fits.scores[model].by_split[key] for model in ("linear", "model", "boosting")}
        yield gallery.add(
            "scores-over-splits",
            scores.over_splits(each, measure),
            "A line joins the scores on one split. Their spread shows how far one split can mislead.",
        )
    for network in fits.networks[:1]:
        yield gallery.add(
            "training-loss",
            scores.loss_curves(network.curves),
            "The loss of the network explained here, or of the first of its members, while it trained. "
            "Where the dashed line turns up, it has begun to overfit.",
        )


def _measure(key: str, value: float) -> str:
    return amount(value) if key in ("mae", "rmse") else or_dash(None if np.isnan(value) else value, ".3f")


def _classes(
    actual: np.ndarray, probabilities: np.ndarray, classes: list[str], gallery: Gallery
) -> Iterator[Block]:
    predicted = probabilities.argmax(axis=1)
    counts = (
        np.bincount(x, minlength=len(classes)).tolist()
        for x in (actual, predicted, actual[actual == predicted])
    )
    yield DataTable(
        "classes",
        "Each row is given its likeliest class. Precision is the share of those given a class that have it, "
        "and recall the share of those that have it that are given it.",
        ["Class", "Test rows", "Precision", "Recall"],
        [
            [name, f"{rows:,}", *(or_dash(right / x if x else None, ".1%") for x in (given, rows))]
            for name, rows, given, right in zip(classes, *counts, strict=True)
        ],
    )
    figure = scores.confusion_matrix(actual, predicted, classes)
    yield gallery.add("confusion-matrix", figure, "Counts of test rows. Those off the diagonal are mistakes.")
    yield gallery.add(
        "calibration",
        scores.calibration(actual, probabilities, classes),
        "Test rows, in bins of probability, with 95% intervals. True probabilities lie on the line.",
    )


def _attributions(results: TableResults, gallery: Gallery) -> Iterator[Block]:
    explained, shapley, features = results.explained, results.explained.shapley, results.shown_features
    outputs, order, tested = results.outputs, explained.order, len(results.split.test)
    which = "All" if len(explained.rows) == tested else f"A random {len(explained.rows):,} (max_rows) of the"
    yield (
        "A feature's Shapley value is its fair share of the gap between one row's prediction and the average "
        "prediction. It says what the model does, which need not be what causes what. "
        f"{which} {tested:,} test rows are explained, with the training rows as background. {shapley.method}"
    )
    yield gallery.add(
        "summary-shapley",
        attributions.summary(shapley.values, features, outputs, "Shapley values", order),
        "One dot per row and feature. Dots to the right raise the prediction; their colour shows whether "
        "high or low values do so. A category with many levels has a line for each common one.",
    )
    yield gallery.add(
        "importance",
        attributions.importance(explained.mean_importance, explained.ranks, results.names, outputs),
        "Bars are mean absolute Shapley values, over all splits. Where a feature's rank varies widely, its "
        "place means little.",
    )
    yield gallery.add(
        "dependence",
        attributions.dependence(shapley.values, features, outputs, order),
        "The leading features, in their own units. Vertical spread at one value means that the effect "
        "depends on other features.",
    )
    if shapley.interactions is not None and len(order) > 1:
        figure = attributions.interactions(shapley.interactions, results.names, order)
        yield gallery.add(
            "interactions",
            figure,
            "Exact Shapley interaction values: the part of the prediction that two features produce only "
            "together.",
        )


def _methods(results: TableResults, gallery: Gallery) -> Iterator[Block]:
    shapley, methods = results.explained.shapley, results.explained.other_methods
    if not methods:
        return
    seconds = results.seconds.taken
    note = "With interaction values." if shapley.interactions is not None else ""
    yield DataTable(
        "methods",
        "Error is the summed absolute difference from the Shapley values, over their summed absolute size. "
        "Rank agreement is Spearman's correlation of the features' importance. Times include any "
        "first-call set-up.",
        ["Method", "Error", "Rank agreement", "Time", "Note"],
        [["Shapley values", "–", "–", duration(seconds["Shapley values"]), note]]
        + [
            [
                x.name,
                or_dash(x.error, ".0%"),
                or_dash(x.rank_agreement, ".2f"),
                duration(seconds.get(x.name)),
                x.note,
            ]
            for x in methods
        ],
    )
    for method in methods:
        if method.name in SUMMARIES and method.values is not None:
            features = results.shown_features.iloc[method.rows]
            figure = attributions.summary(
                method.values, features, results.outputs, method.name, results.explained.order
            )
            caption = (
                f"The summary by {method.name}, with the features in the Shapley values' order. Its error is "
                f"{or_dash(method.error, '.0%')}."
            )
            yield gallery.add(SUMMARIES[method.name], figure, caption)


def _reading(results: TableResults) -> Iterator[Block]:
    table = results.table
    yield " ".join(table.notes)
    levels = findings.level_remarks(results)
    yield DataTable(
        "columns",
        "What was done to each column. Means, deviations and category levels come from the training rows "
        "alone.",
        ["Column", "Read as", "Feature", "What was done"],
        [
            [
                x.name,
                x.kind,
                "yes" if x.used else "no",
                x.note + levels.get(x.name, "").replace(" no ", " No ", 1),
            ]
            for x in table.columns
        ],
    )
    if outliers := findings.far_values(results):
        yield DataTable(
            "far-values",
            "Values far from the rest of their column. They were kept; check whether they are typing errors.",
            ["Column", "Row in file", "Value, rounded", "Column's median"],
            outliers,
        )


def _record(study: Study, results: TableResults) -> list[Download]:
    table, fits, explained = results.table, results.fits, results.explained
    own = fits.scores["model"].by_split
    metrics: dict[str, float | None] = {"random_split_score": fits.on_random_split["score"]}
    for model, prefix in ("model", ""), ("linear", "baseline_"), ("boosting", "boosting_"):
        for measure, values in fits.scores[model].by_split.items():
            metrics |= {f"{prefix}{measure}": values[0], f"mean_{prefix}{measure}": values.mean()}
    metrics["score_deviation"] = own["score"].std(ddof=1) if len(own["score"]) > 1 else None
    for method in explained.other_methods:
        name = re.sub(r"\W+", "_", method.name.lower().replace("×", "times"))
        metrics |= {f"{name}_error": method.error, f"{name}_rank_agreement": method.rank_agreement}
    summary = {
        "task": table.task,
        "target": table.target_name,
        "classes": table.classes,
        "verdict": "learned" if verdicts.has_learned(results) else "nothing",
        "split": results.scheme.method,
        "suspected_leaks": [leak.column for leak in fits.leaks],
        "rows": len(table.targets),
        "rows_left_out": table.left_out,
        "rows_explained": len(explained.rows),
        "features": results.names,
        "ranking": results.ranking,
        "importance": dict(zip(results.names, explained.mean_importance.tolist(), strict=True)),
        "exact": explained.shapley.exact,
        "splits": len(own["score"]),
        **metrics,
    }
    saved = {study.model_file.name: "The network with its preprocessing, for the command glassnet predict."}
    return save_record(
        study,
        summary,
        model=study.model_file if fits.networks else None,
        loads_in_mlflow=True,
        private=[] if study.settings["log_rows"] else ROW_FILES,
        descriptions=saved
        | {name: f"{text} It holds rows of the table." for name, text in ROW_FILES.items()},
        metrics=metrics,
        curves=[network.curves for network in fits.networks[:1]],
        training=fits.key or None,
        tags={"top_feature": results.ranking[0], "score": results.score_name},
    )
