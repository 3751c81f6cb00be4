"""Draw and describe a transformer, and record its summary and metrics."""

from collections.abc import Iterator, Mapping

from ...base.files import write_text
from ...circuits.results import Circuit, Score
from ...studies.modular.results import ModularResults
from ...studies.study import Study
from ..figures import anatomy, grokking, interventions
from ..figures.style import Gallery
from ..record import Presented, changes_of, save_record
from ..report import Block, DataTable, Listing, Report, Section
from ..words import duration, listed, loss, share
from .claims import thesis_claims
from .findings import overall_findings, transformer_findings
from .script import adder_script

LOSS_COLUMNS = {
    "Original": "original",
    "Key frequencies only": "restricted",
    "Random frequencies": "random_frequencies",
    "MLP hand-coded": "hybrid_mlp",
    "Everything hand-coded": "hybrid",
}


def present(study: Study) -> Report:
    results, gallery = ModularResults.load(study), Gallery(study.figures)
    dissection = results.dissection
    sections = [
        Section("Training", [*_training(results, gallery)]),
        Section("Waves inside the model", [*_anatomy(results, gallery)]),
    ]
    if dissection.circuit:
        causes = _interventions(dissection.circuit, dissection.original, gallery)
        sections.append(Section("Are the waves the cause?", [*causes]))
    if results.comparison.hybrids:
        script = adder_script(dissection.modulus, results.comparison.amplitudes)
        write_text(study.downloads / "adder.py", script)
        listing = Listing("The fully hand-coded model, also saved as adder.py.", script)
        sections.append(Section("Replacing parts with formulas", [*_hybrids(results, gallery), listing]))
    _record(study, results)
    is_the_thesis = study.name.partition("-")[0] == "modular" and dissection.operation == "add"
    return Report(
        f"A transformer for {results.table.formula}: {study.name}",
        [*transformer_findings(results)],
        sections,
        thesis_claims(results) if is_the_thesis else [],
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
        "The loss of each transformer, as in the thesis's tables 5.1 and 5.2. Lower is better; a dash means "
        "that no circuit was found, or that none could be hand-coded."
    )
    yield DataTable(caption, ["Model", "Pairs", *LOSS_COLUMNS], rows)


def _training(results: ModularResults, gallery: Gallery) -> Iterator[Block]:
    if results.run is None or results.progress is None:
        return
    history, progress = results.run.history, results.progress
    yield (
        f"The model reads “a b =” and must answer {results.table.formula}. It trains on some pairs and "
        "is tested on the rest. Grokking is generalizing suddenly, long after the training pairs have been "
        "memorized."
    )
    phases = (
        f"The three phases end at epochs {listed(f'{x:,}' for x in vars(progress.phases).values())}."
        if progress.phases
        else "This run does not show the three phases."
    )
    figure = grokking.learning_curves(history, progress.phases, results.dissection.modulus)
    yield gallery.add("learning-curves", figure, f"A gap between the two curves is memorization. {phases}")
    if results.key_frequencies:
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


def _anatomy(results: ModularResults, gallery: Gallery) -> Iterator[Block]:
    parts, key = results.dissection.anatomy, results.key_frequencies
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


def _hybrids(results: ModularResults, gallery: Gallery) -> Iterator[Block]:
    original, comparison, seconds = results.dissection.original, results.comparison, results.seconds.taken
    yield (
        "Each part is hand-coded in cosines and sines, fitted to the network's own activations and never "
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


def _record(study: Study, results: ModularResults) -> None:
    dissection, run, scores = results.dissection, results.run, _scores(results)
    metrics: dict[str, float | None] = {
        "accuracy": dissection.original.accuracy,
        "test_accuracy": dissection.original.test_accuracy,
        "key_frequency_count": len(results.key_frequencies),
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
        "modulus": dissection.modulus,
        "layout": dissection.layout,
        "activation": dissection.activation,
        "verdict": dissection.verdict,
        "split_known": dissection.original.test_loss is not None,
        "key_frequencies": results.key_frequencies,
        "loss": dict.fromkeys(["original", "restricted", "random_frequencies", "hybrid"])
        | {name: score.loss for name, score in scores.items()},
        **metrics,
    }
    save_record(
        study,
        summary,
        model=study.model_file if run else None,
        metrics=metrics,
        curves=[vars(run.history), results.progress.measures] if run and results.progress else [],
        training=run.key if run else None,
        tags={
            "formula": results.table.formula,
            "verdict": dissection.verdict,
            "key_frequencies": str(results.key_frequencies),
        },
    )


def _scores(results: ModularResults) -> dict[str, Score]:
    scores = {"original": results.dissection.original}
    if circuit := results.dissection.circuit:
        scores |= {
            "restricted": circuit.ablations.restricted,
            "random_frequencies": circuit.ablations.random_frequencies,
        }
    for hybrid in results.comparison.hybrids:
        scores["_".join(["hybrid", *hybrid.parts]) if hybrid.name != "everything" else "hybrid"] = (
            hybrid.score
        )
    return scores
