"""Gather every study of the pipeline into reports/: the page, the claims, the metrics and a curve for DVC."""

import csv
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..base.files import whole_file, write_json
from ..studies.kinds import KINDS, function_in, kind_of
from ..studies.study import INDEX, Study
from .figures.style import Gallery
from .modular import algorithm
from .modular.seeds import LEAD, SEEDS, opening
from .pages.layout import write_page
from .record import Presented, Record
from .report import FLATS_REPORT, Block, Claim, Download, Report, Section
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


DOWNLOADS = [
    Download("claims.json", "Every claim, with what was published and what was measured."),
    Download("metrics.json", "Every study's metrics."),
    Download("grokking.csv", "The first transformer's curves."),
]


def write_overview(studies: Sequence[Study]) -> None:
    presented = {
        x.name: Presented(Report.load(x.report).within_page(x.name), Record.load(x.report)) for x in studies
    }
    chapters = {name: x.report for name, x in presented.items()}
    chapters["flats"] = Report.load(FLATS_REPORT).within_page("flats")
    claims = merge_claims({name: chapter.claims for name, chapter in chapters.items()})
    held, reports = sum(claim.holds for claim in claims), INDEX.parent
    others: list[Block] = [
        finding
        for kind in KINDS.values()
        if (own := {study.name: presented[study.name] for study in studies if kind_of(study) is kind})
        for finding in function_in(kind.report, "overview")(own)
    ]
    verdict = f"{held} of the {len(claims)} published claims hold{_under_which_settings(chapters)}."
    sections = [
        Section("The other studies", others),
        Section("What was tested", [f"{INTRODUCTION} {verdict}"]),
    ]

    (reports / "overview").mkdir(exist_ok=True)
    if seeds := {name: x for name, x in presented.items() if name.startswith(SEEDS)}:
        gallery = Gallery(reports / "overview", INDEX, studies[0].settings["figure_format"])
        answer, compared = opening(seeds, gallery)
        first, *later = seeds
        shown = [section for section in chapters[first].sections if section.title == algorithm.TITLE]
        sections[:0] = [*shown, Section("The seeds, side by side" if later else "Its numbers", compared)]
        lead = LEAD
        chapters = {name: chapters[name] for name in sorted(chapters, key=later.__contains__)}
    else:
        chapter = next(iter(chapters.values()))
        answer, lead = chapter.answer, chapter.lead
        sections.insert(0, Section("", [x for x in chapter.blocks if getattr(x, "name", None) == lead]))
    preset = studies[0].settings["changes"].get("preset", "default") if studies else "default"
    title = "Small neural networks, and how they work" + (
        "" if preset == "default" else f" (preset {preset})"
    )
    front = Report(title, answer, lead, [], sections, claims, downloads=DOWNLOADS)
    write_page(INDEX, front, *(replace(chapter, claims=[]) for chapter in chapters.values()))

    write_json(
        reports / "claims.json",
        [{x: y for x, y in vars(claim).items() if x not in ("evidence", "is_open")} for claim in claims],
    )
    metrics = {name: study.record.metrics for name, study in presented.items()}
    write_json(reports / "metrics.json", metrics | {"claims": {"held": held, "tested": len(claims)}})
    curves = (x for study in presented.values() for x in study.record.curves if "test_accuracy" in x)
    _write_curve(reports / "grokking.csv", next(curves, defaultdict(list)))


def _under_which_settings(chapters: Mapping[str, Report]) -> str:
    """Under other settings than the project's own, the count says nothing about the texts."""
    tested = {name: chapter for name, chapter in chapters.items() if chapter.claims}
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
        evidence = [name for result in results.values() for name in result.evidence]
        merged.append(
            replace(first, measured=each if others else first.measured, holds=holds, evidence=evidence)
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
