"""Present a model of an operation: its report, its program, its summary and its metrics."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from ...base.files import write_text
from ...circuits.results import Dissection, Score
from ...studies.modular.results import ModularResults
from ...studies.study import Study
from ..figures.style import Gallery
from ..record import Presented, changes_of, save_record
from ..report import DataTable, Listing, Report
from ..words import loss
from .claims import published_claims
from .findings import has_operation, model_findings, overall_findings
from .methods import method_metrics
from .script import script_of
from .sections import sections_of
from .training import run_metrics

LOSS_COLUMNS = {
    "Original": "original",
    "Key frequencies only": "restricted",
    "Random frequencies": "random_frequencies",
    "MLP hand-coded": "hybrid_mlp",
    "Everything hand-coded": "hybrid",
}


def present(study: Study) -> Report:
    results, listing = ModularResults.load(study), None
    dissection, subject = results.dissection, results.dissection.subject
    if program := results.comparison.program:
        name, script = script_of(dissection, program)
        write_text(study.downloads / name, script)
        listing = Listing(f"The fully hand-coded model, also saved as {name}.", script)
    sections = [*sections_of(results, Gallery(study.figures), listing)]
    _record(study, results)
    model = "An MLP" if subject.shape.architecture == "mlp" else "A transformer"
    task = f" for {subject.operation.formula}" if has_operation(dissection) else ""
    return Report(
        f"{model}{task}: {study.name}",
        [*model_findings(results)],
        sections,
        published_claims(study.name, results),
        changes_of(study.settings),
    )


def overview(studies: Mapping[str, Presented]) -> Iterator[str | DataTable]:
    records = {name: study.record for name, study in studies.items()}
    yield from overall_findings(list(records.values()))
    rows = [
        [name, side, *(loss(record.metrics.get(f"{key}_{side}_loss")) for key in LOSS_COLUMNS.values())]
        for name, record in records.items()
        for side in ("train", "test")
    ]
    caption = (
        "The loss of each model, as in the thesis's tables 5.1 and 5.2. A group that is not cyclic has "
        "representations in place of frequencies. Lower is better; a dash means that there was nothing to "
        "measure."
    )
    yield DataTable(caption, ["Model", "Pairs", *LOSS_COLUMNS], rows)


def _record(study: Study, results: ModularResults) -> None:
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
    save_record(
        study,
        summary,
        model=study.model_file if run else None,
        metrics=metrics,
        curves=[vars(run.history), results.progress.measures] if run and results.progress else [],
        training=run.key if run else None,
        tags={
            "formula": dissection.subject.operation.formula if has_operation(dissection) else "unknown",
            "architecture": dissection.subject.shape.architecture,
            "verdict": dissection.verdict,
            "key_frequencies": str(summary["key_frequencies"]),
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
