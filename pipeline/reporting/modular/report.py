"""Present a model of an operation: its report, its program, its summary and its metrics."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from ...base.files import write_text
from ...circuits.results import Dissection, Score
from ...studies.modular.results import ModularResults
from ...studies.study import Study
from ..figures.naming import Naming
from ..figures.style import Gallery
from ..record import Presented, changes_of, save_record
from ..report import Download, Finding, Listing, Report
from ..words import listed
from .claims import published_claims
from .findings import has_operation, model_findings, plain_answer
from .methods import method_metrics
from .script import script_of
from .sections import sections_of
from .seeds import SEEDS
from .training import run_metrics


def present(study: Study) -> Report:
    results, listing = ModularResults.load(study), None
    dissection, subject = results.dissection, results.dissection.subject
    described = {
        study.model_file.name: "The trained weights, for glassnet.load_checkpoint and glassnet inspect."
    }
    if program := results.comparison.program:
        name, script = script_of(dissection, program)
        write_text(study.downloads / name, script)
        listing = Listing("program", f"The fully hand-coded model, also saved as {name}.", script)
        described[name] = "The formula as a Python program, which needs only the standard library."
    sections = [*sections_of(results, Gallery.of(study), listing)]
    shows_algorithm = "circles" if dissection.has_waves else "adding-up"
    model = "An MLP" if subject.shape.architecture == "mlp" else "A transformer"
    task = f" for {subject.operation.formula}" if has_operation(dissection) else ""
    return Report(
        title=f"{model}{task}: {study.name}",
        answer=[*plain_answer(results)],
        lead="learning-curves" if results.run else shows_algorithm if program else "singular-values",
        findings=[*model_findings(results)],
        sections=sections,
        claims=published_claims(study.name, results),
        changes=changes_of(study.settings),
        downloads=_record(study, results, described),
    )


def overview(studies: Mapping[str, Presented]) -> Iterator[Finding]:
    """Of the named studies. The seeds of `modular` open the page."""
    return (study.report.in_brief for name, study in studies.items() if not name.startswith(SEEDS))


def _record(study: Study, results: ModularResults, descriptions: Mapping[str, str]) -> list[Download]:
    dissection, run, scores = results.dissection, results.run, _scores(results)
    metrics: dict[str, float | None] = {
        "accuracy": dissection.original.accuracy,
        "test_accuracy": dissection.original.test_accuracy,
        "key_frequency_count": len(dissection.key) * dissection.has_waves,
        "key_representation_count": len(dissection.key),
    }
    if circuit := dissection.circuit:
        metrics |= (asdict(circuit.route) if circuit.route else {}) | method_metrics(circuit)
    regime = {"regime": run.history.regime} if run else {}
    metrics |= run_metrics(run) if run else {}
    for name, score in scores.items():
        if score.test_loss is None:
            metrics[f"{name}_loss"] = score.loss
        else:
            metrics |= {f"{name}_train_loss": score.train_loss, f"{name}_test_loss": score.test_loss}
    summary = _facts(dissection) | {
        "loss": dict.fromkeys(["original", "restricted", "excluded", "random_frequencies", "hybrid"])
        | {name: score.loss for name, score in scores.items()},
        **metrics,
        **regime,
    }
    return save_record(
        study,
        summary,
        descriptions=descriptions,
        model=study.model_file if run else None,
        metrics=metrics,
        curves=[vars(run.history), results.progress.measures] if run and results.progress else [],
        training=run.key if run else None,
        tags={
            "formula": dissection.subject.operation.formula if has_operation(dissection) else "unknown",
            "architecture": dissection.subject.shape.architecture,
            "verdict": dissection.verdict,
            "key_frequencies": str(summary["key_frequencies"]),
            "key_representations": listed(map(Naming(dissection).mark, dissection.key)),
            "algorithm": summary["algorithm"] or "none",
            **regime,
        },
    )


def _facts(dissection: Dissection) -> dict[str, Any]:
    subject, circuit, is_known = dissection.subject, dissection.circuit, has_operation(dissection)
    route = circuit.route if circuit else None
    return {
        "operation": subject.operation.name if is_known else None,
        "group": dissection.group.name if dissection.group and is_known else None,
        "order": subject.operation.order,
        "modulus": subject.operation.order,
        "layout": subject.layout,
        **subject.shape.model_dump(
            include={"architecture", "layers", "activation", "attention_rate", "layer_norm"}
        ),
        "verdict": dissection.verdict,
        "split_known": dissection.original.test_loss is not None,
        "key_frequencies": dissection.key if dissection.has_waves else [],
        "key_representations": [*map(asdict, circuit.key_representations)] if circuit else [],
        "algorithm": route and route.algorithm,
        "gradient_symmetricity": route and route.gradient_symmetricity,
        "distance_irrelevance": route and route.distance_irrelevance,
    }


def _scores(results: ModularResults) -> dict[str, Score]:
    scores = {"original": results.dissection.original}
    if circuit := results.dissection.circuit:
        ablations = circuit.ablations
        scores |= {"restricted": ablations.restricted, "excluded": ablations.excluded}
        scores |= {"random_frequencies": ablations.others} if ablations.others else {}
    for hybrid in results.comparison.hybrids:
        scores["_".join(["hybrid", *hybrid.parts]) if hybrid.name != "everything" else "hybrid"] = (
            hybrid.score
        )
    return scores
