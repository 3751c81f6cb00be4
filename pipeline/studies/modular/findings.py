"""What was found in an adder, in sentences that follow from the measured values."""

import math
from collections.abc import Iterator

from ...modular.checkpoints import ADDS
from ...reporting.words import listed, loss, share
from .outcome import Outcome

NO_CIRCUIT = {
    "untrained": "The model is untrained: it does no better than guessing, so there is no circuit to find.",
    "memorizing": (
        "The model has memorized some pairs but does not generalize to the rest, so no circuit is reported."
    ),
    "no sparse circuit": (
        "The model adds correctly, but no small set of frequencies accounts for its logits, so no circuit "
        "is reported."
    ),
}
UNRECORDED = (
    " This holds only if it was trained to add, without parts that leave no weights in its file, such as a "
    "layer normalization that has none."
)


def adder_findings(outcome: Outcome) -> Iterator[str]:
    findings, original = outcome.findings, outcome.findings.original
    text = (
        f"The model gets {share(original.accuracy)} of all {findings.modulus**2:,} pairs right, with a loss "
        f"of {loss(original.loss)}."
    )
    if outcome.run:
        history = outcome.run.history
        learned = (
            "never learned its training pairs"
            if history.memorized_at is None
            else f"learned its training pairs by epoch {history.memorized_at:,}"
        )
        then = (
            "did not grok"
            if history.grokked_at is None
            else f"passed 99% on unseen pairs at epoch {history.grokked_at:,}"
        )
        text += f" It {learned}, and {then}; training stopped at epoch {history.epoch[-1]:,}."
    elif original.test_loss is None:
        text += " The file does not say which pairs it trained on, so every figure and fit uses all pairs."
    yield text
    if tried := findings.tried_activations:
        why = "gives the lowest loss"
        if original.accuracy <= ADDS:
            why = "is the usual one, as it adds under none"
        elif tried[findings.activation] > min(tried.values()):
            why = "has about the lowest loss, and is the one under which the weights lie nearest an optimum"
        yield (
            f"The file does not record its activation. It is run with {findings.activation}, which {why}. "
            f"The loss is {listed(f'{loss(x)} with {name}' for name, x in tried.items())}."
        )
    if findings.circuit is None:
        yield NO_CIRCUIT[findings.verdict] + (UNRECORDED if findings.layout != "glassnet" else "")
        return
    ablations = findings.circuit.ablations
    yield (
        f"It adds by turning numbers into waves, at the key frequencies {listed(outcome.key_frequencies)}. "
        f"With only those kept, the loss {'falls' if ablations.restricted.loss < original.loss else 'rises'} "
        "to "
        f"{loss(ablations.restricted.loss)}; with as many others it is "
        f"{loss(ablations.random_frequencies.loss)}, "
        f"where guessing gives {loss(math.log(findings.modulus))}."
    )
    *swaps, formula = outcome.comparison.hybrids
    worse = [swap.name for swap in swaps if swap.score.loss > original.loss]
    wrong = [swap.name for swap in swaps if swap.score.accuracy < 1]
    yield (
        f"A formula with {formula.fitted_numbers} numbers, in place of the network's "
        f"{outcome.comparison.original_numbers:,}, "
        f"gets {share(formula.score.accuracy)} right, with a "
        f"{'lower' if formula.score.loss < original.loss else 'higher'} "
        f"loss of {loss(formula.score.loss)}. Partial swaps that raise the loss: {listed(worse)}. "
        f"Partial swaps that get some pair wrong: {listed(wrong)}."
    )
