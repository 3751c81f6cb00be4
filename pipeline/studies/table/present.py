"""Draw and describe a table study, and write its workbook."""

from collections.abc import Iterator
from pathlib import Path

from ...files import read_json
from ...reporting.figures import attributions, scores
from ...reporting.figures.style import Gallery
from ...reporting.story import Block, DataTable, Section, Story
from ...reporting.words import duration, or_dash
from ..study import Study
from . import files, findings
from .claims import body_fat_claims
from .outcome import Outcome
from .workbook import write_row_files

SUMMARIES = {"DeepExplainer": "summary-deep-explainer", "Gradient × input": "summary-gradient-times-input"}


def present(study: Study) -> None:
    outcome, gallery = Outcome.load(study), Gallery(study.figures)
    about_rows = write_row_files(outcome, study.downloads)
    seconds = read_json(study.results / files.SECONDS)
    Story(
        title=f"Predicting {outcome.table.target_name} from {Path(study.settings['file']).name}",
        findings=[
            findings.score_finding(outcome),
            findings.ranking_finding(outcome),
            findings.methods_finding(outcome),
            findings.reading_finding(outcome),
        ],
        sections=[
            Section("How well it predicts", [*_scores(outcome, gallery)]),
            Section("What it relies on", [*_attributions(outcome, gallery), about_rows]),
            Section("Other attribution methods", [*_methods(outcome, gallery, seconds)]),
            Section("How the table was read", [*_reading(outcome)]),
        ],
        claims=body_fat_claims(outcome),
        changes=study.changes,
    ).save(study.story)


def _scores(outcome: Outcome, gallery: Gallery) -> Iterator[Block]:
    table, fits, split = outcome.table, outcome.fits, outcome.split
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
    if len(fits.scores) > 1:
        figure = scores.over_splits(fits.scores, fits.baseline_scores, outcome.score_name)
        yield gallery.add(
            "scores-over-splits",
            figure,
            "Each dot is one random split. The network wins on those above the line; their spread shows "
            "how far one split can mislead.",
        )
    yield gallery.add(
        "training-loss",
        scores.loss_curves(fits.curves),
        "The loss of the network explained here, while it trained.",
    )


def _attributions(outcome: Outcome, gallery: Gallery) -> Iterator[Block]:
    explained, shapley, features = outcome.explained, outcome.explained.shapley, outcome.shown_features
    outputs, order, tested = outcome.outputs, explained.order, len(outcome.split.test)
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
        attributions.importance(explained.importance[0], explained.ranks, outcome.names, outputs),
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
        figure = attributions.interactions(shapley.interactions, outcome.names, order)
        yield gallery.add(
            "interactions",
            figure,
            "Exact Shapley interaction values: the part of the prediction that two features produce only "
            "together.",
        )


def _methods(outcome: Outcome, gallery: Gallery, seconds: dict[str, float]) -> Iterator[Block]:
    shapley, methods = outcome.explained.shapley, outcome.explained.other_methods
    if not methods:
        return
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
            features = outcome.shown_features.iloc[method.rows]
            figure = attributions.summary(method.values, features, outcome.outputs, method.name)
            caption = (
                f"The summary by {method.name}, to compare with the Shapley values' above. Its error is "
                f"{or_dash(method.error, '.0%')}."
            )
            yield gallery.add(SUMMARIES[method.name], figure, caption)


def _reading(outcome: Outcome) -> Iterator[Block]:
    table = outcome.table
    yield " ".join(table.notes)
    yield DataTable(
        "What was done to each column. Means, deviations and category levels come from the training rows "
        "alone.",
        ["Column", "Read as", "Feature", "What was done"],
        [[column.name, column.kind, "yes" if column.used else "no", column.note] for column in table.columns],
    )
    if outliers := findings.far_values(outcome):
        yield DataTable(
            "Values far from the rest of their column. They were kept; check whether they are typing errors.",
            ["Column", "Row in file", "Value", "Column's median"],
            outliers,
        )
