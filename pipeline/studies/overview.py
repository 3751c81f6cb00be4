"""Gather every study of the pipeline into reports/: the page, the claims, the metrics and a curve for DVC."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..files import whole_file, write_json
from ..reporting.page import Chapter, write_page
from ..reporting.story import Claim, DataTable, Story
from ..reporting.words import listed, loss
from ..tracking.record import Record
from .study import FLATS_FIGURES, FLATS_STORY, Study

INTRODUCTION = (
    "This report tests two texts by running them. “The chapter” is a set of Slovene lecture notes on neural "
    "networks "
    "and how to explain their predictions. “The thesis” (F. Nekić, University of Zagreb, 2024) studies a "
    "small "
    "transformer that learns addition modulo p, following Nanda and others (2023). Every number here was "
    "measured in this run."
)
ADDER_COLUMNS = {
    "Original": "original",
    "Key frequencies only": "restricted",
    "Random frequencies": "random_frequencies",
    "MLP hand-coded": "hybrid_mlp",
    "Everything hand-coded": "hybrid",
}


def write_overview(studies: Sequence[Study], reports: Path) -> None:
    records = {study.name: Record.load(study.story) for study in studies}
    kinds = {study.name: study.kind for study in studies}
    adders = [name for name, kind in kinds.items() if kind == "modular"]
    chapters = {
        study.name: Chapter(Story.load(study.story), study.figures, study.name in adders[1:])
        for study in studies
    }
    chapters["flats"] = Chapter(Story.load(FLATS_STORY), FLATS_FIGURES)
    claims = merge_claims({name: chapter.story.claims for name, chapter in chapters.items()})

    findings = [*_on_adders([records[name] for name in adders])]
    for table in (chapters[name].story for name, kind in kinds.items() if kind == "table"):
        score, ranking, methods, _ = table.findings
        findings += [score, f"{ranking} {methods}"]
    findings += _on_classifiers([records[name] for name, kind in kinds.items() if kind == "classifier"])
    held = sum(claim.holds for claim in claims)
    findings.append(
        f"{held} of the {len(claims)} published claims hold{_under_which_settings(studies)}. "
        "The table at the end lists them all."
    )
    preset = studies[0].settings["changes"].get("preset", "default") if studies else "default"
    write_page(
        reports / "index.html",
        "Small neural networks, and how they work" + ("" if preset == "default" else f" (preset {preset})"),
        list(chapters.values()),
        findings=findings,
        claims=claims,
        introduction=INTRODUCTION,
        tables=[_adder_table({name: records[name] for name in adders})] if adders else [],
    )
    write_json(reports / "claims.json", claims)
    metrics = {name: record.metrics for name, record in records.items()}
    write_json(reports / "metrics.json", metrics | {"claims": {"held": held, "tested": len(claims)}})
    _write_curve(reports / "grokking.csv", records[adders[0]].curves[0] if adders else defaultdict(list))


def _under_which_settings(studies: Sequence[Study]) -> str:
    """Under other settings than the project's own, the count says nothing about the texts."""
    usual = ("network=", "seed=")  # each study of the texts names its own
    tested = (study for study in studies if Story.load(study.story).claims)
    changes = dict.fromkeys(x for study in tested for x in study.changes if not x.startswith(usual))
    return f" with {listed(changes, most=6)}, in place of the default settings" if changes else ""


def merge_claims(by_study: Mapping[str, Sequence[Claim]]) -> list[Claim]:
    """One row for each claim. If several studies test it, it holds only if it holds in all."""
    tests: dict[str, dict[str, Claim]] = defaultdict(dict)
    for name, claims in by_study.items():
        for claim in claims:
            tests[claim.claim][name] = claim
    merged = []
    for results in tests.values():
        first, *others = results.values()
        each = "\n".join(f"{name}: {x.measured}{'' if x.holds else ' (no)'}" for name, x in results.items())
        holds = all(result.holds for result in results.values())
        merged.append(
            Claim(first.claim, first.source, first.published, each if others else first.measured, holds)
        )
    return merged


def _on_adders(records: Sequence[Record]) -> Iterator[str]:
    if not records:
        return
    grokked = [f"{epoch:,.0f}" for record in records if (epoch := record.metrics["grokked_at"]) is not None]
    when = f", passing 99% on pairs that they had never seen at epochs {listed(grokked)}" if grokked else ""
    yield (
        f"{len(grokked)} of {len(records)} transformers learned to add modulo "
        f"{records[0].parameters['task']['modulus']}{when}."
    )
    found = [record.metrics for record in records if record.tags["verdict"] == "circuit"]
    if found:
        better = sum((x["hybrid_test_loss"] or 0) < (x["original_test_loss"] or 0) for x in found)
        counts = listed(int(x["key_frequency_count"] or 0) for x in found)
        yield (
            f"{len(found)} of them add by turning numbers into a few waves ({counts} frequencies). A formula "
            "with one "
            f"number per frequency has a lower test loss than the whole network in {better} of those "
            f"{len(found)}."
        )


def _on_classifiers(records: Sequence[Record]) -> Iterator[str]:
    by_shape = defaultdict(list)
    for record in records:
        by_shape[record.parameters["points"]["shape"]].append(record.metrics)
    results = [
        f"{listed(dict.fromkeys(format(x['score'], '.0%') for x in metrics))} against "
        f"{metrics[0]['baseline_score']:.0%} on the {shape} set"
        for shape, metrics in by_shape.items()
    ]
    if results:
        yield (
            "On points in the plane, the test accuracy of small networks against logistic regression is "
            f"{'; '.join(results)}."
        )


def _adder_table(records: Mapping[str, Record]) -> DataTable:
    rows = [
        [name, side, *(loss(record.metrics.get(f"{key}_{side}_loss")) for key in ADDER_COLUMNS.values())]
        for name, record in records.items()
        for side in ("train", "test")
    ]
    caption = (
        "The loss of each transformer, as in the thesis's tables 5.1 and 5.2. Lower is better; a dash means "
        "that no circuit was found."
    )
    return DataTable(caption, ["Model", "Pairs", *ADDER_COLUMNS], rows)


def _write_curve(path: Path, curves: Mapping[str, Sequence[float]]) -> None:
    """For `dvc plots`, which has no logarithmic axis."""
    columns = {name: curves[name] for name in ("epoch", "train_accuracy", "test_accuracy")}
    columns |= {
        f"log10_{name}": [math.log10(max(x, 1e-30)) for x in curves[name]]
        for name in ("train_loss", "test_loss")
    }
    with whole_file(path) as draft, draft.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
