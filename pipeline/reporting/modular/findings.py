"""What was found in a model of an operation, in sentences that follow from the measured values."""

import math
from collections.abc import Iterator

from ...circuits.results import (
    IRRELEVANT,
    SAMPLE,
    SYMMETRIC,
    Circuit,
    Dissection,
    HybridComparison,
    Route,
    Score,
)
from ...modular.history import GROKKED_ACCURACY, TrainingRun
from ...studies.modular.results import ModularResults
from ..figures.naming import Naming
from ..report import Finding
from ..words import either, listed, loss, share
from .algorithm import in_a_sentence
from .story import story_of

NO_CIRCUIT = {
    "untrained": (
        "The model is untrained: its outputs are close to a guess, and its embedding is as spread out as a "
        "random matrix. There is no circuit to find."
    ),
    "memorizing": (
        "The model has memorized some pairs but does not generalize to the rest, so no circuit is reported."
    ),
    "partly right": "No circuit was found that accounts for the answers that it gets right.",
    "no sparse circuit": (
        "The model answers correctly, but no small set of {many} accounts for its logits, so no circuit is "
        "reported."
    ),
    "no group": (
        "This operation is not a group's product under any numbering, so it has no representations to test "
        "or to hand-code. The figures describe the model in the waves of its numbers."
    ),
    "unknown operation": (
        "No circuit can be looked for without the operation. If you know it, give operation=NAME or a CSV "
        "file."
    ),
}
GAPS = (
    "Some pairs have no answer, and a group is only found in a whole table, so no representations are tested "
    "or hand-coded. The figures describe the model in the waves of its numbers."
)
ROUTES = {
    "clock": (
        "It is a clock: a and b act on the logits in different ways, and the right answer's logit hardly "
        "depends on how far apart they are. That is the mark of multiplying waves of a by waves of b."
    ),
    "pizza": (
        "It is a pizza: a and b act on the logits alike, and the right answer's logit depends on how far "
        "apart they are. That is the mark of averaging their embeddings first, and reading the angle of "
        "that mean."
    ),
    "mixed": "Its route is mixed: the two measures that tell the known routes apart point different ways.",
}
UNRECORDED = {
    "activation": "activation",
    "attention_rate": "attention rate",
    "layer_norm": "layer normalization",
}


def has_operation(dissection: Dissection) -> bool:
    """If not, it is scored against the nearest named one, which says nothing of what it computes."""
    is_guessed = "operation" in dissection.subject.unrecorded
    return not (is_guessed and dissection.verdict in ("untrained", "unknown operation"))


def plain_answer(results: ModularResults) -> Iterator[Finding]:
    dissection, subject = results.dissection, results.dissection.subject
    model = "MLP" if subject.shape.architecture == "mlp" else "transformer"
    right = f"{share(dissection.original.accuracy)} of all pairs"
    if results.run:
        story = f"{results.run.start} " * bool(results.run.start) + story_of([results.run.history])
        yield Finding(
            f"{'An' if model == 'MLP' else 'A'} {model} was trained on some pairs of "
            f"{subject.operation.formula}. {story}",
            ["learning-curves"],
        )
    elif has_operation(dissection):
        yield Finding(f"This {model} gives {subject.operation.formula} for {right}.")
    else:
        yield Finding(f"This {model} computes no operation that glassnet could name.")
    if not dissection.circuit:
        yield _on_no_circuit(dissection)
        return
    formula = results.comparison.hybrids[-1]
    yield Finding(
        f"{in_a_sentence(dissection)} Written as a formula with {formula.fitted_numbers} "
        f"number{'s' * (formula.fitted_numbers > 1)}, in place of the network's "
        f"{results.comparison.original_numbers:,}, that gets {share(formula.score.accuracy)} of the pairs "
        "right.",
        ["circles", "adding-up"],
    )


def model_findings(results: ModularResults) -> Iterator[Finding]:
    dissection, circuit = results.dissection, results.dissection.circuit
    answers = _on_answers(dissection) + _on_training(results.run, dissection)
    yield Finding(answers, ["learning-curves"] if results.run else ["ablations"])
    if text := _on_unrecorded(dissection):
        yield Finding(text, ["unrecorded"])
    if circuit is None:
        yield _on_no_circuit(dissection)
        return
    yield Finding(_on_key(dissection, circuit), ["key", "ablations"])
    if dissection.original.accuracy < 1:
        yield Finding(_on_distance_to_go(dissection, circuit), ["ablations"])
    if circuit.route:
        yield Finding(_on_route(dissection, circuit.route), ["route"])
    yield Finding(_on_hybrids(results.comparison, dissection.original), ["hybrids", "hybrid-scores"])


def _on_no_circuit(dissection: Dissection) -> Finding:
    has_gaps = dissection.verdict == "no group" and not dissection.subject.operation.is_valid.all()
    text = GAPS if has_gaps else NO_CIRCUIT[dissection.verdict].format(many=Naming(dissection).many)
    return Finding(text, ["singular-values", "neuron-frequencies"])


def _on_answers(dissection: Dissection) -> str:
    operation, original = dissection.subject.operation, dissection.original
    if not has_operation(dissection):
        return (
            "The model's answers fit no named operation, and no group under any numbering. They agree with "
            f"{operation.formula} on {share(original.accuracy)} of the pairs."
        )
    found = (
        f"The model's answers fit {operation.formula} best. It"
        if "operation" in dissection.subject.unrecorded
        else "The model"
    )
    return (
        f"{found} gets {share(original.accuracy)} of all {len(operation.labels):,} pairs right, "
        f"with a loss of {loss(original.loss)}."
    )


def _on_training(run: TrainingRun | None, dissection: Dissection) -> str:
    original = dissection.original
    if run is None and original.test_accuracy is None:
        is_sampled = len(dissection.subject.operation.labels) > SAMPLE
        use = "its fits draw on" if is_sampled else "every figure and fit uses"
        text = f" The file does not say which pairs it trained on, so {use} all pairs."
        return text * has_operation(dissection)
    if run is None:
        return (
            f" It is right on {share(original.train_accuracy)} of its training pairs and "
            f"{share(original.test_accuracy)} of the others."
        )
    history, held_out = run.history, "test" if run.start else "unseen"
    learned = (
        "never learned its training pairs"
        if history.memorized_at is None
        else f"learned its training pairs by epoch {history.memorized_at:,}"
    )
    then = (
        f"did not grok, with {share(original.test_accuracy)} of the {held_out} pairs right"
        if history.grokked_at is None
        else f"passed {GROKKED_ACCURACY:.0%} on {held_out} pairs at epoch {history.grokked_at:,}"
    )
    start = f" {run.start}" if run.start else ""
    return f"{start} It {learned}, and {then}; training stopped at epoch {history.epoch[-1]:,}."


def _on_unrecorded(dissection: Dissection) -> str:
    subject, shape = dissection.subject, dissection.subject.shape
    names = [name for name in UNRECORDED if name in subject.unrecorded]
    if not names:
        return ""
    keys = either(f"{name}=" for name in names)
    chosen = {
        "activation": shape.activation,
        "attention_rate": f"an attention rate of {shape.attention_rate:g}",
        "layer_norm": "a layer normalization without weights"
        if shape.layer_norm
        else "no layer normalization",
    }
    text = (
        f"The file does not record its {either(UNRECORDED[x] for x in names)}. It is run with "
        f"{listed(chosen[x] for x in names)}"
    )
    if dissection.original.accuracy < 1:
        return f"{text}. If it was trained otherwise, it may be better than it looks here; give {keys}."
    lowest = min((x for losses in subject.tried.values() for x in losses.values()), default=0)
    own = subject.tried.get("activation", {}).get(shape.activation, lowest)
    why = "gives the lowest loss" if own <= lowest else "puts the weights about nearest an optimum"
    return f"{text}, which of those tried {why}. To decide by hand, give {keys}."


def _on_key(dissection: Dissection, circuit: Circuit) -> str:
    group, original, ablations = dissection.group, dissection.original, circuit.ablations
    assert group is not None
    if not group.is_cyclic:
        named = (
            f"{x.name} (dimension {x.dimension}, similarity {x.similarity:.3f})"
            for x in circuit.key_representations
        )
        kind = "" if group.commutes else ", which does not commute"
        text = (
            f"Its logits follow the characters of {len(circuit.key)} of the {len(circuit.representations)} "
            f"non-trivial representations of {group.name}{kind}: {listed(named, most=9)}."
        )
    else:
        what = "numbers" if "answer" in group.in_order else "elements"
        if dissection.subject.operation.name in ("multiply", "divide"):
            what = "the discrete logarithms of the numbers but 0"
        text = f"It answers by turning {what} into waves, at the key frequencies {listed(circuit.key)}."
    moves = "falls" if ablations.restricted.loss < original.loss else "rises"
    text += f" With only those kept, the loss {moves} to {loss(ablations.restricted.loss)}"
    if ablations.others:
        others = (
            "as many others" if 2 * len(circuit.key) <= len(circuit.representations) else "all the others"
        )
        text += f"; with {others} it is {loss(ablations.others.loss)}"
    return f"{text}, where guessing gives {loss(math.log(dissection.subject.operation.order))}."


def _on_distance_to_go(dissection: Dissection, circuit: Circuit) -> str:
    original, operation = dissection.original, dissection.subject.operation
    wrong = round((1 - original.accuracy) * len(operation.labels))
    return (
        f"The circuit is not finished: {wrong:,} of the pairs are still wrong. The key "
        f"{Naming(dissection).many} hold {circuit.variance_explained:.0%} of the logits' variance, and "
        f"alone they get {share(circuit.ablations.restricted.accuracy)} right."
    )


def _on_route(dissection: Dissection, route: Route) -> str:
    text = (
        f"{ROUTES[route.algorithm]} Gradient symmetricity is {route.gradient_symmetricity:.3f} and distance "
        f"irrelevance {route.distance_irrelevance:.3f}; the boundaries are {SYMMETRIC} and {IRRELEVANT}."
    )
    answers = dissection.subject.operation.answers
    if dissection.subject.shape.architecture == "mlp" or (answers != answers.T).any():
        text += (
            " The first was made for models that treat a and b alike, with one embedding. This one cannot, "
            "which lowers it on any route."
        )
    return text


def _on_hybrids(comparison: HybridComparison, original: Score) -> str:
    *swaps, formula = comparison.hybrids
    worse = [swap.name for swap in swaps if swap.score.loss > original.loss]
    wrong = [swap.name for swap in swaps if swap.score.accuracy < 1]
    return (
        f"A formula with {formula.fitted_numbers} number{'s' * (formula.fitted_numbers > 1)}, in place of "
        f"the network's {comparison.original_numbers:,}, gets {share(formula.score.accuracy)} right, with a "
        f"{'lower' if formula.score.loss < original.loss else 'higher'} loss of {loss(formula.score.loss)}. "
        f"Partial swaps that raise the loss: {listed(worse)}. Partial swaps that get some pair wrong: "
        f"{listed(wrong)}."
    )
