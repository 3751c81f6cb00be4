"""Linear probes, causal scrubbing and a sparse autoencoder, each marked against the circuit."""

from collections.abc import Iterator

import numpy as np

from ...circuits.results import (
    SCRUBBED_PAIRS,
    WELL_EXPLAINED,
    Circuit,
    Dictionaries,
    Dissection,
    Probes,
    Score,
    Scrubbing,
    Units,
)
from ..figures.interventions import probe_scores
from ..figures.naming import Naming
from ..figures.style import Gallery
from ..report import Block, Section
from ..words import loss, share
from .tables import table_of

READABLE = 0.9  # a probe's R²
HARMLESS = 0.01  # a fall in accuracy


def method_sections(dissection: Dissection, circuit: Circuit, gallery: Gallery) -> Iterator[Section]:
    naming = Naming(dissection)
    if circuit.scrubbing:
        yield Section("Causal scrubbing", [*_scrubbing(circuit.scrubbing, naming)])
    if circuit.probes:
        yield Section("Linear probes", [*_probes(circuit.probes, naming, gallery)])
    if circuit.dictionaries:
        yield Section("A sparse autoencoder", [*_dictionaries(circuit.dictionaries, naming)])


def method_metrics(circuit: Circuit) -> dict[str, float]:
    metrics = {}
    if circuit.scrubbing and (whole := circuit.scrubbing.whole).different:
        metrics["scrubbed_accuracy"] = whole.equivalent.accuracy
        metrics["scrubbed_control_accuracy"] = whole.different.accuracy
    if probes := circuit.probes:
        for name, scores in ("probe_r2", probes.trained), ("probe_control_r2", probes.untrained):
            metrics[name] = float(scores[-1, -1, np.array(circuit.key) - 1].mean())
    if circuit.dictionaries:
        own = circuit.dictionaries.trained
        metrics["autoencoder_loss_recovered"] = own.loss_recovered
        for name, units in ("features", own.features), ("neurons", own.neurons):
            metrics[f"{name}_firing_singly"], metrics[f"{name}_writing_singly"] = units.shares
    return metrics


def _scrubbing(scrubbing: Scrubbing, naming: Naming) -> Iterator[Block]:
    whole, original, pairs = (
        scrubbing.whole,
        scrubbing.original,
        len(naming.dissection.subject.operation.labels),
    )
    through = "its wave's phase" if naming.dissection.has_waves else "its matrix"
    survives = whole.equivalent.accuracy >= original.accuracy - HARMLESS
    worst = min(scrubbing.parts, key=lambda x: x.equivalent.accuracy)
    yield (
        f"The hypothesis is that a key {naming.one}'s neurons matter only through {through} at the right "
        "answer, and that nothing else matters. So each such group may be taken from another pair for which "
        f"that is the same, and all the rest from any pair. Then {share(whole.equivalent.accuracy)} are "
        f"right, against {share(original.accuracy)} before, and the loss goes from {loss(original.loss)} "
        f"to {loss(whole.equivalent.loss)}. "
        + (
            "The hypothesis accounts for the answers."
            if survives
            else "The hypothesis leaves something out."
            + f" The swap that does most harm alone is that of the {worst.name}."
            * (worst.equivalent.accuracy < original.accuracy)
        )
    )

    def cells(donors: str, score: Score | None) -> dict[str, str]:
        return {
            f"{donors}: loss": loss(score.loss if score else None),
            f"{donors}: right": share(score.accuracy if score else None),
        }

    rows = {
        x.name: cells("Equivalent pairs", x.equivalent) | cells("Other pairs", x.different)
        for x in (*scrubbing.parts, whole)
    }
    caption = (
        "Activations taken from pairs that the hypothesis calls equivalent, and as a control from those that "
        "it does not. A dash means that it calls every pair equivalent."
    ) + f" On a random {SCRUBBED_PAIRS:,} of the pairs." * (pairs > SCRUBBED_PAIRS)
    yield table_of("scrubbing", caption, "Resampled", rows)


def _probes(probes: Probes, naming: Naming, gallery: Gallery) -> Iterator[Block]:
    key = naming.dissection.key
    is_key = np.isin(np.arange(probes.trained.shape[2]) + 1, key)
    found = probes.trained[:, -1] > READABLE
    first = [hook for hook, own in zip(probes.hooks, found, strict=True) if own[is_key].all()]
    inputs = probes.untrained[0, :2].mean()
    last, control = probes.trained[-1, -1].clip(0), probes.untrained[-1, -1].clip(0)
    others = f", {last[~is_key].mean():.2f} in the others," if not is_key.all() else ""
    yield (
        f"A linear probe is fitted to each {naming.one} of a, of b and of the answer, and scored on other "
        f"pairs. At {probes.hooks[-1]}, it reads the answer with a mean R² of {last[is_key].mean():.2f} in "
        f"the key {naming.many}{others} and {control[is_key].mean():.2f} in an untrained model. It passes "
        f"{READABLE} in {found[-1, is_key].sum()} of the {len(key)} key ones, and "
        f"{found[-1, ~is_key].sum()} others. "
        + (f"All the key ones can first be read at {first[0]}. " if first else "")
        + f"From an untrained model's embeddings, a and b are read with a mean R² of {max(inputs, 0):.2f}"
        + (", so finding them in this model's shows nothing." if inputs > READABLE else ".")
    )
    yield gallery.add(
        "probes",
        probe_scores(probes, is_key, naming),
        f"Each mark is a mean over {naming.many}, with negative scores drawn at zero. After the embeddings, "
        "a probe reads the position above which the model answers.",
    )


def _dictionaries(dictionaries: Dictionaries, naming: Naming) -> Iterator[Block]:
    own, control, key = dictionaries.trained, dictionaries.untrained, naming.dissection.key
    (firing, writing), (neurons_firing, neurons_writing) = own.features.shares, own.neurons.shares
    yield (
        f"With the autoencoder's output in place of the neurons, {share(own.reconstructed.accuracy)} of the "
        f"pairs that it was not fitted to are right, and the loss goes from {loss(own.original.loss)} to "
        f"{loss(own.reconstructed.loss)}. Holding the neurons at their means gives {loss(own.at_mean.loss)}, "
        f"so it recovers {share(own.loss_recovered)} of the loss. Of its live features, {firing:.0%} fire "
        f"with a single {naming.one} and {writing:.0%} write one to the logits; of the live neurons, "
        f"{neurons_firing:.0%} and {neurons_writing:.0%}. Those features write "
        f"{len({*own.features.writing} & {*key})} of the {len(key)} key {naming.many}, and "
        f"{len({*own.features.writing} - {*key})} others."
    )

    def cells(units: Units, explained: float | None = None) -> dict[str, str]:
        return {
            "Live": f"{units.live:,}",
            "Active on a pair": f"{units.active:.0f}",
            f"Fire with one {naming.one}": f"{len(units.firing):,}",
            f"Write one {naming.one}": f"{len(units.writing):,}",
            "Neurons' variance explained": "–" if explained is None else f"{explained:.1%}",
        }

    rows = {
        "Neurons": cells(own.neurons),
        "Features": cells(own.features, own.variance_explained),
        "Neurons, untrained model": cells(control.neurons),
        "Features, untrained model": cells(control.features, control.variance_explained),
    }
    caption = (
        f"One {naming.one} must hold over {WELL_EXPLAINED:.0%} of a unit's variance, or of its "
        "effect on the logits. A unit that fires on few pairs cannot meet the first test, since a narrow "
        f"bump needs many {naming.many}. A live one has over 1% of the strongest's effect."
    )
    yield table_of("autoencoder", caption, "Units", rows)
