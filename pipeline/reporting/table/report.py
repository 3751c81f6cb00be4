"""Draw and describe a table study, and record its summary and metrics."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...studies.study import Study
from ...studies.table.results import TableResults
from ..figures import attributions, scores
from ..figures.style import Gallery
from ..record import Presented, changes_of, save_record
from ..report import Block, DataTable, Report, Section
from ..words import duration, or_dash
from . import findings
from .claims import body_fat_claims
from .rows import ROW_FILES, write_row_files

SUMMARIES = {"DeepExplainer": "summary-deep-explainer", "Gradient × input": "summary-gradient-times-input"}


def present(study: Study) -> Report:
    results, gallery = TableResults.load(study), Gallery(study.figures)
    about_rows = write_row_files(results, study.downloads)
    report = Report(
        title=f"Predicting {results.table.target_name} from {Path(study.settings['file']).name}",
        findings=[
            findings.score_finding(results),
            findings.ranking_finding(results),
            findings.methods_finding(results),
            findings.reading_finding(results),
        ],
        sections=[
            Section("How well it predicts", [*_scores(results, gallery)]),
            Section("What it relies on", [*_attributions(results, gallery), about_rows]),
            Section("Other attribution methods", [*_methods(results, gallery)]),
            Section("How the table was read", [*_reading(results)]),
        ],
        claims=body_fat_claims(results),
        changes=changes_of(study.settings),
    )
    _record(study, results)
    return report


def overview(studies: Mapping[str, Presented]) -> Iterator[str | DataTable]:
    for study in studies.values():
        score, ranking, methods, _ = study.report.findings
        yield from (score, f"{ranking} {methods}")


def _scores(results: TableResults, gallery: Gallery) -> Iterator[Block]:
    table, fits, split = results.table, results.fits, results.split
    yield (
        f"The network trained on {len(split.train):,} rows and is judged on {len(split.test):,} others. "
        "The baseline is linear or logistic regression on the same inputs."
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
        figure = scores.confusion_matrix(actual, fits.predictions.argmax(1), table.classes)
        yield gallery.add(
            "confusion-matrix", figure, "Counts of test rows. Those off the diagonal are mistakes."
        )
    if len(fits.scores["network"]) > 1:
        figure = scores.over_splits(fits.scores["network"], fits.scores["linear"], results.score_name)
        yield gallery.add(
            "scores-over-splits",
            figure,
            "Each dot is one random split. The network wins on those above the line; their spread shows "
            "how far one split can mislead.",
        )
    yield gallery.add(
        "training-loss",
        scores.loss_curves(fits.networks[0].curves),
        "The loss of the network explained here, while it trained.",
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
        attributions.summary(shapley.values, features, outputs, "Shapley values"),
        "One dot per row and feature. Dots to the right raise the prediction; their colour shows whether "
        "high or low values do so.",
    )
    yield gallery.add(
        "importance",
        attributions.importance(explained.importance[0], explained.ranks, results.names, outputs),
        "Bars are mean absolute Shapley values. Where a feature's rank varies widely between splits, its "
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
            figure = attributions.summary(method.values, features, results.outputs, method.name)
            caption = (
                f"The summary by {method.name}, to compare with the Shapley values' above. Its error is "
                f"{or_dash(method.error, '.0%')}."
            )
            yield gallery.add(SUMMARIES[method.name], figure, caption)


def _reading(results: TableResults) -> Iterator[Block]:
    table = results.table
    yield " ".join(table.notes)
    yield DataTable(
        "What was done to each column. Means, deviations and category levels come from the training rows "
        "alone.",
        ["Column", "Read as", "Feature", "What was done"],
        [[column.name, column.kind, "yes" if column.used else "no", column.note] for column in table.columns],
    )
    if outliers := findings.far_values(results):
        yield DataTable(
            "Values far from the rest of their column. They were kept; check whether they are typing errors.",
            ["Column", "Row in file", "Value", "Column's median"],
            outliers,
        )


def _record(study: Study, results: TableResults) -> None:
    table, fits, explained = results.table, results.fits, results.explained
    metrics = {
        "score": fits.scores["network"][0],
        "baseline_score": fits.scores["linear"][0],
        "mean_score": fits.scores["network"].mean(),
        "mean_baseline_score": fits.scores["linear"].mean(),
        "score_deviation": fits.scores["network"].std(ddof=1) if len(fits.scores["network"]) > 1 else None,
    }
    for method in explained.other_methods:
        name = re.sub(r"\W+", "_", method.name.lower().replace("×", "times"))
        metrics |= {f"{name}_error": method.error, f"{name}_rank_agreement": method.rank_agreement}
    summary = {
        "task": table.task,
        "target": table.target_name,
        "classes": table.classes,
        "rows": len(table.targets),
        "rows_left_out": table.left_out,
        "rows_explained": len(explained.rows),
        "features": results.names,
        "ranking": results.ranking,
        "importance": dict(zip(results.names, explained.importance[0].tolist(), strict=True)),
        "exact": explained.shapley.exact,
        "splits": len(fits.scores["network"]),
        **metrics,
    }
    save_record(
        study,
        summary,
        model=study.model_file,
        loads_in_mlflow=True,
        private=[] if study.settings["log_rows"] else ROW_FILES,
        metrics=metrics,
        curves=[fits.networks[0].curves],
        training=fits.key,
        tags={"top_feature": results.ranking[0], "score": results.score_name},
    )
