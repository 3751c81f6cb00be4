"""The sections of a report on a model of an operation: its figures and tables, with their captions."""

from collections.abc import Iterator

import numpy as np

from ...circuits.results import IRRELEVANT, SAMPLE, SYMMETRIC, WELL_EXPLAINED, Anatomy, Circuit, Dissection
from ...circuits.settings import PARTS
from ...studies.modular.results import ModularResults
from ..figures import anatomy, grokking, interventions
from ..figures.naming import Naming
from ..figures.style import Gallery
from ..report import Block, DataTable, Listing, Section
from ..words import duration, listed, loss, share
from . import algorithm
from .methods import method_sections
from .tables import loss_columns, table_of


def sections_of(results: ModularResults, gallery: Gallery, listing: Listing | None) -> Iterator[Section]:
    dissection, circuit = results.dissection, results.dissection.circuit
    things = "waves" if dissection.has_waves else "representations"
    if circuit:
        yield Section(
            algorithm.TITLE, [*algorithm.algorithm_blocks(dissection, circuit, results.comparison, gallery)]
        )
    yield Section("Training", [*_training(results, gallery)])
    yield Section(f"{things.capitalize()} inside the model", [*_anatomy(dissection, gallery)])
    if circuit:
        yield Section(f"Are the {things} the cause?", [*_interventions(dissection, circuit, gallery)])
    if listing:
        yield Section("Replacing parts with formulas", [*_hybrids(results, gallery), listing])
    if circuit:
        yield from method_sections(dissection, circuit, gallery)
    if tried := dissection.subject.tried:
        rows = [[f"{name}={value}", loss(x)] for name, losses in tried.items() for value, x in losses.items()]
        caption = "The loss with one of them changed. A lower one may only mean larger logits."
        yield Section(
            "What the file does not record", [DataTable("unrecorded", caption, ["Run with", "Loss"], rows)]
        )


def _training(results: ModularResults, gallery: Gallery) -> Iterator[Block]:
    if results.run is None or results.progress is None:
        return
    history, progress, naming = results.run.history, results.progress, Naming(results.dissection)
    operation, shape = results.dissection.subject.operation, results.dissection.subject.shape
    reads = "a b =" if shape.architecture == "transformer" and shape.equals_token else "a b"
    yield (
        f"The model reads “{reads}” and must answer {operation.formula}. It trains on some pairs and "
        "is tested on the rest. Grokking is generalizing suddenly, long after the training pairs have been "
        "memorized."
    )
    phases = (
        f"The three phases end at epochs {listed(f'{x:,}' for x in vars(progress.phases).values())}."
        if progress.phases
        else "This run does not show the three phases."
    )
    figure = grokking.learning_curves(history, progress.phases, operation.order)
    yield gallery.add("learning-curves", figure, f"A gap between the two curves is memorization. {phases}")
    if results.dissection.key:
        yield gallery.add(
            "progress-measures",
            grokking.progress_measures(history, progress, naming),
            f"Restricted loss keeps only the final model's key {naming.many}, and excluded loss removes "
            "them. If they move before the test loss does, the circuit is forming out of sight.",
        )
    yield gallery.add(
        "emerging-frequencies",
        grokking.emerging_frequencies(progress, naming),
        f"A row that brightens is a {naming.one} that the model takes up.",
    )


def _anatomy(dissection: Dissection, gallery: Gallery) -> Iterator[Block]:
    parts, key, naming = dissection.anatomy, dissection.key, Naming(dissection)
    best = parts.neuron_shares.max(0)
    yield _introduction(dissection)
    if dissection.circuit:
        yield _key_table(parts, dissection.circuit, naming)
    if not dissection.has_waves:
        yield gallery.add(
            "representations",
            anatomy.representations(parts, dissection.circuit, naming),
            "A name such as 5d-2 is the second representation of five dimensions. In a random matrix, each "
            "would have a share in proportion to its number of entries.",
        )
    yield from _attention(parts, naming, gallery)
    yield gallery.add(
        "first-neurons",
        anatomy.first_neurons(parts, naming),
        "Neurons that compute with waves show a regular grid; memorizing ones look like noise."
        if dissection.has_waves
        else "What pattern the eye finds here depends on how the elements are numbered; the shares do not.",
    )
    yield gallery.add(
        "singular-values",
        anatomy.singular_values(parts),
        f"{parts.embedding.directions} directions hold 95% of the embedding's energy, where a random matrix "
        f"needs {parts.random_matrix.directions}. "
        f"The map from neurons to logits needs {parts.W_L.directions}.",
    )
    if dissection.has_waves:
        yield from _waves(parts, naming, gallery)
    yield gallery.add(
        "neuron-frequencies",
        anatomy.neuron_frequencies(parts, key, naming),
        f"One {naming.one} explains over {WELL_EXPLAINED:.0%} of the variance in "
        f"{(best > WELL_EXPLAINED).sum()} of {len(best)} neurons; {(best == 0).sum()} never vary.",
    )


def _introduction(dissection: Dissection) -> str:
    layers = dissection.subject.shape.layers
    text = (
        "A wave of frequency k is cos or sin of 2πk·x/p, where p is the number of elements on the circle."
        if dissection.has_waves
        else "A representation gives each element a matrix, and its character χ is that matrix's trace."
    )
    if dissection.group and dissection.has_waves and len(dissection.group.in_order) < 3:
        text += " Here x is an element's place in the group's order."
    return text + f" Heads and neurons are those of the last of the {layers} layers." * (layers > 1)


def _key_table(parts: Anatomy, circuit: Circuit, naming: Naming) -> DataTable:
    live = parts.is_live
    neurons = np.bincount(parts.neuron_shares.argmax(0)[live], minlength=len(parts.neuron_shares))

    def shares(chosen: np.ndarray) -> list[str]:
        return [
            *(f"{x[chosen].sum():.1%}" for x in parts.shares.values()),
            f"{neurons[chosen].sum() / max(1, live.sum()):.1%}",
        ]

    numbers, rows = np.arange(1, len(neurons) + 1), []
    for k in sorted(circuit.key, key=lambda k: -circuit.representations[k - 1].similarity):
        own = circuit.representations[k - 1]
        rows.append([naming.mark(k), str(own.dimension), f"{own.similarity:.3f}", *shares(numbers == k)])
    return DataTable(
        "key",
        f"The key {naming.many}. Similarity is the cosine between the logits and the character. The other "
        f"columns are shares of each weight matrix's energy, and of the {live.sum()} live neurons, each "
        "counted where it varies most. A live one has over 1% of the strongest's effect on the logits.",
        [naming.one.capitalize(), "Dimension", "Similarity", *parts.shares, "Neurons"],
        [*rows, ["All others", "–", "–", *shares(~np.isin(numbers, circuit.key))]],
    )


def _attention(parts: Anatomy, naming: Naming, gallery: Gallery) -> Iterator[Block]:
    if not len(parts.attention):
        return
    yield gallery.add(
        "attention",
        anatomy.attention(parts, naming),
        "A regular pattern means that a head attends by waves in a and b. The table below fits each head "
        "with a single frequency."
        if parts.head_fits
        else "A head of one colour weighs a the same in every pair.",
    )
    if parts.head_fits:
        yield DataTable(
            "head-fits",
            "Each head's attention to a, fitted as 0.5 + α(cos wa − cos wb) + β(sin wa − sin wb).",
            ["Head", "Frequency", "α", "β", "Variance explained"],
            [
                [
                    str(head),
                    str(x.frequency),
                    f"{x.alpha:+.3f}",
                    f"{x.beta:+.3f}",
                    f"{max(x.explained, 0):.1%}",
                ]
                for head, x in enumerate(parts.head_fits)
            ],
        )


def _waves(parts: Anatomy, naming: Naming, gallery: Gallery) -> Iterator[Block]:
    key = naming.dissection.key
    yield gallery.add(
        "principal-components",
        anatomy.principal_components(parts, naming),
        "Red is positive and blue negative. Look for repeating stripes in the embedding's first rows, "
        "which the random matrix lacks.",
    )
    marked = "The key frequencies are numbered." if key else "No frequency is marked as key."
    yield gallery.add(
        "embedding-waves",
        anatomy.embedding_waves(parts, key),
        f"Each dark column, and each tall bar, is a wave that the embedding uses. {marked}",
    )
    yield gallery.add(
        "neuron-transform",
        anatomy.neuron_transform(parts),
        "A dot's area is one term's share of the energy. This is the median neuron: one frequency explains "
        f"{parts.neuron_shares[:, parts.typical_neuron].max():.0%} of its variance.",
    )


def _on_sample(dissection: Dissection, what: str) -> str:
    return f" {what} use a random {SAMPLE:,} of the pairs." * (
        len(dissection.subject.operation.labels) > SAMPLE
    )


def _interventions(dissection: Dissection, circuit: Circuit, gallery: Gallery) -> Iterator[Block]:
    ablations, causal, original, naming = (
        circuit.ablations,
        circuit.causal,
        dissection.original,
        Naming(dissection),
    )
    scores = {
        "Original": original,
        f"Key {naming.many} only": ablations.restricted,
        f"Random {naming.many} only": ablations.others,
        f"Key {naming.many} removed": ablations.excluded,
        "Key 2-D components only": ablations.key_products,
        "Read before the MLP": causal.before_mlp,
        "Read after the MLP": causal.before_mlp and original,
    }
    lens = (
        " The last two rows are a logit lens: the output is read from the residual stream before the MLP "
        "adds to it, and after."
    )
    yield table_of(
        "ablations",
        f"The logits, with {naming.many} kept or removed.{lens if causal.before_mlp else ''}",
        "Logits",
        {name: loss_columns(score) for name, score in scores.items() if score},
    )
    yield gallery.add(
        "without-each-frequency",
        interventions.without_each_frequency(circuit, original, naming),
        f"A point above the line is a {naming.one} that the model needs.",
    )
    if route := circuit.route:
        yield DataTable(
            "route",
            "Zhong's two measures, which tell multiplying waves (the clock) from averaging them (the pizza).",
            ["Measure", "This model", "A clock", "A pizza"],
            [
                [
                    "Gradient symmetricity",
                    f"{route.gradient_symmetricity:.3f}",
                    f"under {SYMMETRIC}",
                    f"over {SYMMETRIC}",
                ],
                [
                    "Distance irrelevance",
                    f"{route.distance_irrelevance:.3f}",
                    f"over {IRRELEVANT}",
                    f"under {IRRELEVANT}",
                ],
            ],
        )
    too_many = [naming.many] * (causal.representation_values is None)
    too_many += ["heads"] * (causal.head_values is None and causal.before_mlp is not None)
    yield gallery.add(
        "causal-checks",
        interventions.causal_checks(causal, naming),
        "Patching gives one part the activations of another pair; a shift of 1 would move the logits all "
        "the way to that pair's answer."
        + " The Shapley values are exact." * bool(causal.representation_values or causal.head_values)
        + (f" There are too many {listed(too_many)} for Shapley values." if too_many else "")
        + _on_sample(dissection, "Patching, the logit lens and the heads' values"),
    )


def _hybrids(results: ModularResults, gallery: Gallery) -> Iterator[Block]:
    dissection, comparison, seconds = results.dissection, results.comparison, results.seconds.taken
    original, naming = dissection.original, Naming(dissection)
    timed = f"Time for {min(SAMPLE, len(dissection.subject.operation.labels)):,} pairs"
    without = [part for part in PARTS if not comparison.named(part)]
    yield (
        "Each part is hand-coded in "
        f"{'cosines and sines' if dissection.has_waves else 'the entries of the matrices'}, fitted to the "
        "network's own activations and never to the answers. A low loss alone proves little, since scaling "
        f"up the logits lowers it and other {naming.many} can also give the right answers. The evidence is "
        f"the share of the network's logits that a hybrid explains, and whether wrong {naming.many} break "
        "the parts that remain."
        + f" This model has no {listed(without)} that a formula could replace." * bool(without)
        + _on_sample(dissection, "The fits and the controls")
    )
    yield gallery.add(
        "hybrids",
        interventions.hybrid_losses(comparison, original, naming),
        "Points left of the line beat the original. With everything hand-coded, no learned part is left "
        f"for wrong {naming.many} to break.",
    )
    quality = {"nothing": loss_columns(original) | {"Smallest margin": f"{original.smallest_margin:.1f}"}}
    cost = {
        "nothing": {
            "Learned numbers": f"{comparison.original_numbers:,}",
            timed: duration(seconds["original"]),
        }
    }
    for hybrid in comparison.hybrids:
        quality[hybrid.name] = loss_columns(hybrid.score) | {
            "Smallest margin": f"{hybrid.score.smallest_margin:.1f}",
            "Loss at original norm": loss(hybrid.loss_at_original_norm),
            "Logit variance explained": f"{hybrid.variance_explained:.1%}",
        }
        cost[hybrid.name] = {
            "Learned numbers": f"{hybrid.learned_numbers:,}",
            "Fitted numbers": f"{hybrid.fitted_numbers:,}",
            timed: duration(seconds[hybrid.name]),
            f"Right at wrong {naming.many}": share(hybrid.wrong.accuracy),
            f"Variance explained at wrong {naming.many}": f"{hybrid.wrong_variance_explained:.1%}",
        }
    yield table_of(
        "hybrid-scores",
        "How good each hybrid is. The margin is the right answer's lead in logits.",
        "Hand-coded",
        quality,
    )
    yield table_of(
        "hybrid-costs", f"What each hybrid costs, and the wrong-{naming.one} control.", "Hand-coded", cost
    )
