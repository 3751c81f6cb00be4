"""What was found in a transformer, in sentences that follow from the measured values."""

import math
from collections.abc import Iterator, Sequence

from ...modular.history import ADDS, GROKKED_ACCURACY
from ...studies.modular.results import ModularResults
from ..record import Record
from ..words import listed, loss, share

NO_CIRCUIT = {
    "untrained": "The model is untrained: it does no better than guessing, so there is no circuit to find.",
    "memorizing": (
        "The model has memorized some pairs but does not generalize to the rest, so no circuit is reported."
    ),
    "no sparse circuit": (
        "The model answers correctly, but no small set of frequencies accounts for its logits, so no circuit "
        "is reported."
    ),
}
UNRECORDED = (
    " This holds only if it was trained to add, without parts that leave no weights in its file, such as a "
    "layer normalization that has none."
)


def transformer_findings(results: ModularResults) -> Iterator[str]:
    dissection, original = results.dissection, results.dissection.original
    text = (
        f"The model gets {share(original.accuracy)} of all {len(results.table.labels):,} pairs right, "
        f"with a loss of {loss(original.loss)}."
    )
    if results.run:
        history = results.run.history
        learned = (
            "never learned its training pairs"
            if history.memorized_at is None
            else f"learned its training pairs by epoch {history.memorized_at:,}"
        )
        then = (
            "did not grok"
            if history.grokked_at is None
            else f"passed {GROKKED_ACCURACY:.0%} on unseen pairs at epoch {history.grokked_at:,}"
        )
        text += f" It {learned}, and {then}; training stopped at epoch {history.epoch[-1]:,}."
    elif original.test_loss is None:
        text += " The file does not say which pairs it trained on, so every figure and fit uses all pairs."
    yield text
    if tried := dissection.tried_activations:
        why = "gives the lowest loss"
        if original.accuracy <= ADDS:
            why = "is the usual one, as it adds under none"
        elif tried[dissection.activation] > min(tried.values()):
            why = "has about the lowest loss, and is the one under which the weights lie nearest an optimum"
        yield (
            f"The file does not record its activation. It is run with {dissection.activation}, which {why}. "
            f"The loss is {listed(f'{loss(x)} with {name}' for name, x in tried.items())}."
        )
    if dissection.circuit is None:
        yield NO_CIRCUIT[dissection.verdict] + (UNRECORDED if dissection.layout != "glassnet" else "")
        return
    ablations = dissection.circuit.ablations
    yield (
        f"It answers by turning numbers into waves, at the key frequencies "
        f"{listed(results.key_frequencies)}. With only those kept, the loss "
        f"{'falls' if ablations.restricted.loss < original.loss else 'rises'} to "
        f"{loss(ablations.restricted.loss)}; with as many others it is "
        f"{loss(ablations.random_frequencies.loss)}, "
        f"where guessing gives {loss(math.log(dissection.modulus))}."
    )
    if not results.comparison.hybrids:
        return
    *swaps, formula = results.comparison.hybrids
    worse = [swap.name for swap in swaps if swap.score.loss > original.loss]
    wrong = [swap.name for swap in swaps if swap.score.accuracy < 1]
    yield (
        f"A formula with {formula.fitted_numbers} numbers, in place of the network's "
        f"{results.comparison.original_numbers:,}, "
        f"gets {share(formula.score.accuracy)} right, with a "
        f"{'lower' if formula.score.loss < original.loss else 'higher'} "
        f"loss of {loss(formula.score.loss)}. Partial swaps that raise the loss: {listed(worse)}. "
        f"Partial swaps that get some pair wrong: {listed(wrong)}."
    )


def overall_findings(records: Sequence[Record]) -> Iterator[str]:
    """Of all the pipeline's transformers."""
    for formula in dict.fromkeys(record.tags["formula"] for record in records):
        epochs = [record.metrics["grokked_at"] for record in records if record.tags["formula"] == formula]
        grokked = [f"{epoch:,.0f}" for epoch in epochs if epoch is not None]
        when = (
            f", passing {GROKKED_ACCURACY:.0%} on pairs that they had never seen at epochs {listed(grokked)}"
        )
        yield f"{len(grokked)} of {len(epochs)} transformers learned {formula}{when if grokked else ''}."
    found = [record.metrics for record in records if record.tags["verdict"] == "circuit"]
    if not found:
        return
    counts = listed(int(x["key_frequency_count"] or 0) for x in found)
    text = f"{len(found)} of them answer by turning numbers into a few waves ({counts} frequencies)."
    better = [
        (x["hybrid_test_loss"] or 0) < (x["original_test_loss"] or 0)
        for x in found
        if "hybrid_test_loss" in x
    ]
    if better:
        text += (
            " A formula with one number per frequency has a lower test loss than the whole network in "
            f"{sum(better)} of the {len(better)} that were hand-coded."
        )
    yield text
