"""Gather every study of the pipeline into reports/: the page, the claims, the metrics and a curve for DVC."""

import csv
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..base.files import whole_file, write_json
from ..studies.kinds import KINDS, function_in, kind_of
from ..studies.study import Study
from .record import Presented, Record
from .report import FLATS_FIGURES, FLATS_REPORT, Chapter, Claim, DataTable, Report, write_page
from .words import listed

INTRODUCTION = (
    "This report tests two texts by running them. “The chapter” is a set of Slovene lecture notes on "
    "neural networks and how to explain their predictions. “The thesis” (F. Nekić, University of Zagreb, "
    "2024) studies a small transformer that learns addition modulo p, following Nanda and others (2023). "
    "Chughtai, Chan and Nanda (2023) use the same method on other groups. Every number here was measured "
    "in this run."
)
# What params.yaml sets for the studies of the texts, as it is shipped.
OWN_SETTINGS = {
    "body_fat": ["repeats=20"],
    "s5": ["operation=S5", "architecture=mlp", "train_fraction=0.5", "learning_rate=0.01", "epochs=4000"],
}


def write_overview(studies: Sequence[Study], reports: Path) -> None:
    presented = {
        study.name: Presented(Report.load(study.report), Record.load(study.report)) for study in studies
    }
    repeats = [name for name in presented if name.startswith("modular-")][1:]  # the later seeds
    chapters = {x.name: Chapter(presented[x.name].report, x.figures, x.name in repeats) for x in studies}
    chapters["flats"] = Chapter(Report.load(FLATS_REPORT), FLATS_FIGURES)
    claims = merge_claims({name: chapter.report.claims for name, chapter in chapters.items()})
    blocks = []
    for kind in KINDS.values():
        if own := {study.name: presented[study.name] for study in studies if kind_of(study) is kind}:
            blocks += function_in(kind.report, "overview")(own)
    findings = [block for block in blocks if isinstance(block, str)]
    held = sum(claim.holds for claim in claims)
    findings.append(
        f"{held} of the {len(claims)} published claims hold{_under_which_settings(chapters)}. "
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
        tables=[block for block in blocks if isinstance(block, DataTable)],
    )
    write_json(reports / "claims.json", claims)
    metrics = {name: study.record.metrics for name, study in presented.items()}
    write_json(reports / "metrics.json", metrics | {"claims": {"held": held, "tested": len(claims)}})
    curves = (x for study in presented.values() for x in study.record.curves if "test_accuracy" in x)
    _write_curve(reports / "grokking.csv", next(curves, defaultdict(list)))


def _under_which_settings(chapters: Mapping[str, Chapter]) -> str:
    """Under other settings than the project's own, the count says nothing about the texts."""
    tested = {name: chapter.report for name, chapter in chapters.items() if chapter.report.claims}
    changes = dict.fromkeys(
        x
        for name, report in tested.items()
        for x in report.changes
        if not x.startswith(("network=", "seed=")) and x not in OWN_SETTINGS.get(name, [])
    )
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


def _write_curve(path: Path, curves: Mapping[str, Sequence[float]]) -> None:
    """For `dvc plots`, which has no logarithmic axis."""
    columns = {name: curves[name] for name in ("epoch", "train_accuracy", "test_accuracy")}
    columns |= {
        f"log10_{name}": [math.log10(max(x, 1e-30)) for x in curves[name]]
        for name in ("train_loss", "test_loss")
    }
    with whole_file(path) as draft, draft.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
