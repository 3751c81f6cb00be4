"""Draw and describe an adder, and write out its hand-coded twin."""

from collections.abc import Iterator
from pathlib import Path

from ...circuits.results import Circuit, Score
from ...circuits.script import adder_script
from ...files import read_json, write_text
from ...reporting.figures import anatomy, grokking, interventions
from ...reporting.figures.style import Gallery
from ...reporting.story import Block, DataTable, Listing, Section, Story
from ...reporting.words import duration, listed, loss, share
from ..study import Study
from . import files
from .claims import thesis_claims
from .findings import adder_findings
from .outcome import Outcome


def present(study: Study) -> None:
    outcome, gallery = Outcome.load(study), Gallery(study.figures)
    sections = [
        Section("Training", [*_training(outcome, gallery)]),
        Section("Waves inside the model", [*_anatomy(outcome, gallery)]),
    ]
    if circuit := outcome.findings.circuit:
        script = adder_script(outcome.findings.modulus, outcome.comparison.amplitudes)
        write_text(study.downloads / "adder.py", script)
        hybrids = [
            *_hybrids(outcome, gallery, read_json(study.results / files.SECONDS)),
            Listing("The fully hand-coded model, also saved as adder.py.", script),
        ]
        sections.append(
            Section(
                "Are the waves the cause?", [*_interventions(circuit, outcome.findings.original, gallery)]
            )
        )
        sections.append(Section("Replacing parts with formulas", hybrids))
    which = f"seed {study.settings['seed']}" if outcome.run else Path(study.settings["file"]).name
    title = f"A transformer that adds modulo {outcome.findings.modulus}: {which}"
    Story(title, [*adder_findings(outcome)], sections, thesis_claims(outcome), study.changes).save(
        study.story
    )


def _training(outcome: Outcome, gallery: Gallery) -> Iterator[Block]:
    if outcome.run is None or outcome.progress is None:
        return
    history, progress = outcome.run.history, outcome.progress
    yield (
        "The model reads “a b =” and must answer (a + b) mod p. It trains on some pairs and is tested on "
        "the rest. "
        "Grokking is generalizing suddenly, long after the training pairs have been memorized."
    )
    phases = (
        f"The three phases end at epochs {listed(f'{x:,}' for x in vars(progress.phases).values())}."
        if progress.phases
        else "This run does not show the three phases."
    )
    figure = grokking.learning_curves(history, progress.phases, outcome.findings.modulus)
    yield gallery.add("learning-curves", figure, f"A gap between the two curves is memorization. {phases}")
    if outcome.key_frequencies:
        yield gallery.add(
            "progress-measures",
            grokking.progress_measures(history, progress),
            "Restricted loss keeps only the final model's key frequencies, and excluded loss removes them. "
            "If they move before the test loss does, the circuit is forming out of sight.",
        )
    yield gallery.add(
        "emerging-frequencies",
        grokking.emerging_frequencies(progress),
        "A row that brightens is a frequency that the model takes up.",
    )


def _anatomy(outcome: Outcome, gallery: Gallery) -> Iterator[Block]:
    parts, key = outcome.findings.anatomy, outcome.key_frequencies
    best = parts.neuron_shares.max(0)
    yield (
        "A wave of frequency k is cos or sin of 2πk·x/p. Multiplying waves of a and of b gives waves of a + "
        "b, which is how a network can add."
    )
    yield gallery.add(
        "attention",
        anatomy.attention(parts),
        "A regular pattern means that a head attends by waves in a and b. The table below fits each head "
        "with a single frequency.",
    )
    yield DataTable(
        "Each head's attention to a, fitted as 0.5 + α(cos wa − cos wb) + β(sin wa − sin wb).",
        ["Head", "Frequency", "α", "β", "Variance explained"],
        [
            [str(head), str(x.frequency), f"{x.alpha:+.3f}", f"{x.beta:+.3f}", f"{max(x.explained, 0):.1%}"]
            for head, x in enumerate(parts.head_fits)
        ],
    )
    yield gallery.add(
        "first-neurons",
        anatomy.first_neurons(parts),
        "Neurons that compute with waves show a regular grid; memorizing ones look like noise.",
    )
    yield gallery.add(
        "singular-values",
        anatomy.singular_values(parts),
        f"{parts.embedding.directions} directions hold 95% of the embedding's energy, where a random matrix "
        f"needs {parts.random_matrix.directions}. "
        f"The map from neurons to logits needs {parts.W_L.directions}.",
    )
    yield gallery.add(
        "principal-components",
        anatomy.principal_components(parts),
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
        f"{best[parts.typical_neuron]:.0%} of its variance.",
    )
    yield gallery.add(
        "neuron-frequencies",
        anatomy.neuron_frequencies(parts, key),
        f"One frequency explains over {anatomy.WELL_EXPLAINED:.0%} of the variance in "
        f"{(best > anatomy.WELL_EXPLAINED).sum()} of {len(best)} neurons; {(best == 0).sum()} never vary.",
    )


def _loss_columns(score: Score) -> dict[str, str]:
    sides = (
        {"Loss": score.loss}
        if score.test_loss is None
        else {"Train loss": score.train_loss, "Test loss": score.test_loss}
    )
    return {name: loss(value) for name, value in sides.items()} | {"Right": share(score.accuracy)}


def _table(caption: str, corner: str, rows: dict[str, dict[str, str]]) -> DataTable:
    header = list(list(rows.values())[-1])
    return DataTable(
        caption,
        [corner, *header],
        [[name, *(cells.get(x, "–") for x in header)] for name, cells in rows.items()],
    )


def _interventions(circuit: Circuit, original: Score, gallery: Gallery) -> Iterator[Block]:
    ablations, causal = circuit.ablations, circuit.causal
    scores = {
        "Original": original,
        "Key frequencies only": ablations.restricted,
        "Random frequencies only": ablations.random_frequencies,
        "Key frequencies removed": ablations.excluded,
        "Key 2-D components only": ablations.key_products,
        "Read before the MLP": causal.before_mlp,
        "Read after the MLP": original,
    }
    yield _table(
        "The logits, with frequencies kept or removed. The last two rows are a logit lens: the output is "
        "read from the residual stream before the MLP adds to it, and after.",
        "Logits",
        {name: _loss_columns(score) for name, score in scores.items()},
    )
    yield gallery.add(
        "without-each-frequency",
        interventions.without_each_frequency(circuit, original),
        "A point above the line is a frequency that the model needs.",
    )
    too_many = [
        name
        for name, values in (("frequencies", causal.frequency_values), ("heads", causal.head_values))
        if values is None
    ]
    yield gallery.add(
        "causal-checks",
        interventions.causal_checks(causal),
        "Patching gives one part the activations of another pair; a shift of 1 would move the logits all "
        "the way to that pair's answer. "
        "The Shapley values are exact."
        + (f" There are too many {listed(too_many)} to solve." if too_many else ""),
    )


def _hybrids(outcome: Outcome, gallery: Gallery, seconds: dict[str, float]) -> Iterator[Block]:
    original, comparison = outcome.findings.original, outcome.comparison
    yield (
        "Each part has a twin made of cosines and sines, fitted to the network's own activations and never "
        "to the answers. "
        "A low loss alone proves little, since scaling up the logits lowers it and any frequencies can add. "
        "The evidence is the share of the network's logits that a hybrid explains, and that wrong "
        "frequencies break the parts that remain."
    )
    yield gallery.add(
        "hybrids",
        interventions.hybrid_losses(comparison, original),
        "Points left of the line beat the original. With everything hand-coded, no learned part is left "
        "for wrong frequencies to break.",
    )
    quality = {"nothing": _loss_columns(original) | {"Smallest margin": f"{original.smallest_margin:.1f}"}}
    cost = {
        "nothing": {
            "Learned numbers": f"{comparison.original_numbers:,}",
            "Time for all pairs": duration(seconds["original"]),
        }
    }
    for hybrid in comparison.hybrids:
        quality[hybrid.name] = _loss_columns(hybrid.score) | {
            "Smallest margin": f"{hybrid.score.smallest_margin:.1f}",
            "Loss at original norm": loss(hybrid.loss_at_original_norm),
            "Logit variance explained": f"{hybrid.variance_explained:.1%}",
        }
        cost[hybrid.name] = {
            "Learned numbers": f"{hybrid.learned_numbers:,}",
            "Fitted numbers": f"{hybrid.fitted_numbers:,}",
            "Time for all pairs": duration(seconds[hybrid.name]),
            "Right at wrong frequencies": share(hybrid.wrong_frequencies.accuracy),
            "Variance explained at wrong frequencies": f"{hybrid.wrong_variance_explained:.1%}",
        }
    yield _table(
        "How good each hybrid is. The margin is the right answer's lead in logits.", "Hand-coded", quality
    )
    yield _table("What each hybrid costs, and the wrong-frequency control.", "Hand-coded", cost)
