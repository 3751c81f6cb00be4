"""A modular-addition study's summary and metrics."""

from ...circuits.results import Score
from ..recording import save_record
from ..study import Study
from . import files
from .outcome import Outcome


def record(study: Study) -> None:
    outcome = Outcome.load(study)
    findings, run, scores = outcome.findings, outcome.run, _scores(outcome)
    metrics: dict[str, float | None] = {
        "accuracy": findings.original.accuracy,
        "test_accuracy": findings.original.test_accuracy,
        "key_frequency_count": len(outcome.key_frequencies),
    }
    if run:
        history = run.history
        metrics |= {
            "memorized_at": history.memorized_at,
            "grokked_at": history.grokked_at,
            "epochs": history.epoch[-1],
        }
    for name, score in scores.items():
        if score.test_loss is None:
            metrics[f"{name}_loss"] = score.loss
        else:
            metrics |= {f"{name}_train_loss": score.train_loss, f"{name}_test_loss": score.test_loss}
    summary = {
        "modulus": findings.modulus,
        "layout": findings.layout,
        "activation": findings.activation,
        "verdict": findings.verdict,
        "split_known": findings.original.test_loss is not None,
        "key_frequencies": outcome.key_frequencies,
        "loss": dict.fromkeys(["original", "restricted", "random_frequencies", "hybrid"])
        | {name: score.loss for name, score in scores.items()},
        **metrics,
    }
    save_record(
        study,
        summary,
        model=study.results / files.MODEL if run else None,
        metrics=metrics,
        curves=[vars(run.history), outcome.progress.measures] if run and outcome.progress else [],
        training=run.key if run else None,
        tags={"verdict": findings.verdict, "key_frequencies": str(outcome.key_frequencies)},
    )


def _scores(outcome: Outcome) -> dict[str, Score]:
    scores = {"original": outcome.findings.original}
    if circuit := outcome.findings.circuit:
        scores |= {
            "restricted": circuit.ablations.restricted,
            "random_frequencies": circuit.ablations.random_frequencies,
        }
    for hybrid in outcome.comparison.hybrids:
        scores["_".join(["hybrid", *hybrid.parts]) if hybrid.name != "everything" else "hybrid"] = (
            hybrid.score
        )
    return scores
