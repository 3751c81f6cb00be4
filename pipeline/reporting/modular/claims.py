"""The claims of the thesis and of Chughtai's paper, each tested on the project's own models of that text."""

import math
from collections.abc import Iterator

import numpy as np

from ...circuits.results import WELL_EXPLAINED, Anatomy, Circuit, Score
from ...modular.history import History, TrainingRun
from ...studies.modular.results import ModularResults
from ..report import Claim
from ..words import listed, loss, share

NO_CIRCUIT = "no circuit was found"
FEW_FREQUENCIES = 7  # the thesis has five
CHUGHTAI_EVIDENCE = {
    "groks": "learning-curves",
    "characters": "representations",
    "weights": "key",
    "neurons": "neuron-frequencies",
    "restricted": "ablations",
    "excluded": "ablations",
}


def published_claims(study: str, results: ModularResults) -> list[Claim]:
    """None for a study of the user's own, or for one that was changed to another task."""
    subject = results.dissection.subject
    match results.run, study.partition("-")[0], subject.operation.name, subject.shape.architecture:
        case TrainingRun(history), "modular", "add", "transformer":
            return thesis_claims(history, results)
        case TrainingRun(history), "s5", "S5", "mlp":
            return chughtai_claims(history, results)
    return []


def thesis_claims(history: History, results: ModularResults) -> list[Claim]:
    dissection = results.dissection
    return [
        *_on_training(history, results),
        *_on_anatomy(dissection.anatomy, dissection.key),
        *_on_ablations(dissection.original, dissection.circuit, dissection.subject.operation.order),
        *_on_hybrids(results),
    ]


def _claim(claim: str, place: str, evidence: str, published: str, result: tuple[str, bool] | None) -> Claim:
    return Claim(claim, f"thesis, {place}", published, *(result or (NO_CIRCUIT, False)), [evidence])


def _groks_late(history: History) -> tuple[str, bool]:
    memorized, grokked = history.memorized_at, history.grokked_at
    text = f"train at epoch {memorized or 'never'}, test at {grokked or 'never'}"
    return text, bool(memorized and grokked and grokked >= 5 * memorized)


def _on_training(history: History, results: ModularResults) -> Iterator[Claim]:
    yield _claim(
        "The model memorizes first and generalizes much later (at least 5 times as many epochs)",
        "figure 5.15",
        "learning-curves",
        "after epoch 20,000 in one model",
        _groks_late(history),
    )
    accuracy = history.test_accuracy[-1]
    yield _claim(
        "The model ends up right on every test pair",
        "section 5.4",
        "learning-curves",
        "test loss near 1e-7",
        (share(accuracy), accuracy == 1),
    )
    phases = results.progress.phases if results.progress else None
    ends = f"they end at epochs {listed(vars(phases).values())}" if phases else "no such phases"
    yield _claim(
        "Training has three phases: memorization, circuit formation and clean-up",
        "section 5.4.1",
        "progress-measures",
        "three phases",
        (ends, phases is not None and 0 < phases.memorization < phases.circuit_formation < phases.clean_up),
    )


def _on_anatomy(anatomy: Anatomy, key: list[int]) -> Iterator[Claim]:
    def if_circuit(measured: str, holds: bool) -> tuple[str, bool] | None:
        return (measured, holds) if key else None

    fits = [fit.explained for fit in anatomy.head_fits]
    yield _claim(
        "Attention is periodic (one frequency explains over 80% of the pattern, in most heads)",
        "figure 5.3, equation 5.3",
        "head-fits",
        "all 4 heads periodic",
        (listed(f"{max(fit, 0):.0%}" for fit in fits), sum(fit > 0.8 for fit in fits) > len(fits) / 2),
    )
    own, random = anatomy.embedding.directions, anatomy.random_matrix.directions
    yield _claim(
        "About 10 directions of the embedding matter (5 to 15 hold 95% of its energy, and a random matrix "
        "needs twice as many)",
        "figures 5.5–5.7",
        "singular-values",
        "about 10 of 128",
        (f"{own}, against {random} in a random matrix", 5 <= own <= min(15, random / 2)),
    )
    held = anatomy.shares["W_E"][np.array(key, int) - 1].sum()
    yield _claim(
        "A few key frequencies make up the embedding (at most 7 hold over 80% of its energy)",
        "figures 5.8–5.9",
        "embedding-waves",
        "five: 11, 21, 25, 44 and 46",
        if_circuit(f"{listed(key)} hold {held:.0%}", held > 0.8 and len(key) <= FEW_FREQUENCIES),
    )
    yield _claim(
        "The neuron-to-logit map has low rank (95% of its energy in two directions for each of at "
        "most 7 key frequencies)",
        "section 5.3",
        "singular-values",
        "rank about 10, for 5 frequencies",
        if_circuit(
            f"{anatomy.W_L.directions} for {len(key)} frequencies",
            anatomy.W_L.directions <= 2 * len(key) <= 2 * FEW_FREQUENCIES,
        ),
    )
    best = anatomy.neuron_shares.max(0)
    typical, k = (
        best[anatomy.typical_neuron],
        int(anatomy.neuron_shares[:, anatomy.typical_neuron].argmax()) + 1,
    )
    yield _claim(
        "A neuron is made of the waves of one key frequency and their products (over 80%, for the median "
        "neuron)",
        "figures 5.4, 5.10–5.12",
        "neuron-transform",
        "95% at frequency 11",
        (f"{typical:.0%} at frequency {k}", typical > WELL_EXPLAINED and k in key),
    )
    count = int((best > WELL_EXPLAINED).sum())
    yield _claim(
        "One frequency explains over 80% of a neuron's variance, in over 400 of every 512",
        "figures 5.13–5.14",
        "neuron-frequencies",
        "over 400 of 512",
        (f"{count} of {len(best)}", count / len(best) > 400 / 512),
    )


def _against(original: Score, changed: Score) -> tuple[str, bool]:
    """Whether the change lowers both losses."""
    pairs = {
        "train": (original.train_loss, changed.train_loss),
        "test": (original.test_loss, changed.test_loss),
    }
    text = ", ".join(f"{side} {loss(before)} → {loss(after)}" for side, (before, after) in pairs.items())
    return text, all(
        before is not None and after is not None and after < before for before, after in pairs.values()
    )


def _on_ablations(original: Score, circuit: Circuit | None, p: int) -> Iterator[Claim]:
    restricted = random = products = None
    if circuit and (control := circuit.ablations.others) and (key_products := circuit.ablations.key_products):
        ablations = circuit.ablations
        restricted = _against(original, ablations.restricted)
        lowest = min(control.train_loss or 0, control.test_loss or 0)
        random = (
            f"train {loss(control.train_loss)}, test {loss(control.test_loss)}; ln p = {math.log(p):.3g}",
            lowest >= math.log(p),
        )
        products = (
            f"{loss(original.loss)} → {loss(key_products.loss)}",
            key_products.loss < original.loss,
        )
    yield _claim(
        "Keeping only the key frequencies lowers the loss",
        "table 5.1",
        "ablations",
        "train 3.96e-7 → 5.25e-8, test 3.56e-7 → 5.06e-8",
        restricted,
    )
    yield _claim(
        "Random frequencies ruin the model (a loss of ln p or worse)",
        "table 5.1",
        "ablations",
        "train 11.89, test 11.85",
        random,
    )
    yield _claim(
        "Keeping only the key components of the logits' 2-D transform lowers the loss",
        "section 5.4",
        "ablations",
        "3.68e-7 → 3.06e-8",
        products,
    )


def _on_hybrids(results: ModularResults) -> Iterator[Claim]:
    published = "test 1.22e-7 → 1.03e-7, 1.68e-7 → 1.27e-7, 2.47e-7 → 1.17e-7 (the parts are not named)"
    for name, words in ("mlp", "the MLP"), ("everything", "everything"):
        hybrid = results.comparison.named(name)
        result = _against(results.dissection.original, hybrid.score) if hybrid else None
        yield _claim(
            f"Hand-coding {words} lowers the train and test loss",
            "table 5.2",
            "hybrid-scores",
            published,
            result,
        )


def chughtai_claims(history: History, results: ModularResults) -> list[Claim]:
    """The published figures are of the authors' MLP on S5 with seed 1."""
    published = {
        "groks": (
            "An MLP groks the product of S5 (it passes 99% on unseen pairs, at least 5 times as late as on "
            "its own)",
            "it groks on 40% of the pairs",
        ),
        "characters": (
            "The logits follow the characters of a few representations (not all; they explain over a third "
            "of the variance)",
            "4 of 6, with similarities 0.411, 0.309, 0.294 and 0.199",
        ),
        "weights": (
            "The embeddings and the unembedding are made of the key representations (over 90% of each)",
            "in words",
        ),
        "neurons": (
            "The neurons fall into clusters by representation (one explains over 80% of most neurons)",
            "in words",
        ),
        "restricted": ("The key characters alone get every pair right, and lower the loss", "in words"),
        "excluded": (
            "Without the key characters the model fails (under half of its training pairs stay right)",
            "in words",
        ),
    }
    measured = {"groks": _groks_late(history)}
    if circuit := results.dissection.circuit:
        measured |= _on_representations(results.dissection.anatomy, circuit, results.dissection.original)
    return [
        Claim(
            claim,
            "Chughtai, Chan and Nanda",
            value,
            *measured.get(name, (NO_CIRCUIT, False)),
            [CHUGHTAI_EVIDENCE[name]],
        )
        for name, (claim, value) in published.items()
    ]


def _on_representations(anatomy: Anatomy, circuit: Circuit, original: Score) -> dict[str, tuple[str, bool]]:
    count, explained, ablations = len(circuit.representations), circuit.variance_explained, circuit.ablations
    similarities = listed(f"{x.similarity:.3f}" for x in circuit.key_representations)
    held = {name: shares[np.array(circuit.key) - 1].sum() for name, shares in anatomy.shares.items()}
    clustered = anatomy.neuron_shares.max(0)[anatomy.is_live] > WELL_EXPLAINED
    restricted, left = ablations.restricted, ablations.excluded.train_accuracy or 0
    return {
        "characters": (
            f"{len(circuit.key)} of {count}, with similarities {similarities}; they explain {explained:.0%}",
            len(circuit.key) < count and explained > 1 / 3,
        ),
        "weights": (listed(f"{name} {x:.1%}" for name, x in held.items()), min(held.values()) > 0.9),
        "neurons": (f"{clustered.sum()} of the {len(clustered)} live ones", clustered.mean() > 0.5),
        "restricted": (
            f"{share(restricted.accuracy)} right; {loss(original.loss)} → {loss(restricted.loss)}",
            restricted.accuracy == 1 and restricted.loss < original.loss,
        ),
        "excluded": (
            f"{share(left)} right, with a loss of {loss(ablations.excluded.train_loss)}",
            left < 0.5,
        ),
    }
