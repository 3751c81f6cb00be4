"""Draw and describe a 2-D classifier, and test the chapter's claims on it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ..networks.settings import Network
from ..studies.classifier.results import Fit, Sample
from ..studies.study import PREPARED, TRAINING, Study
from .figures import planes
from .figures.style import Gallery
from .record import Presented, changes_of, save_record
from .report import Block, Claim, Finding, Report, Section
from .words import listed

SOLVED, FAILED = 0.97, 0.85
BOUNDARIES, INSIDE = "decision-boundaries", "inside-the-network"


def present(study: Study) -> Report:
    sample, fit = study.load(PREPARED, Sample), study.load(TRAINING, Fit)
    shape, network = study.settings["points"]["shape"], Network.model_validate(study.settings["network"])
    engine = "scalar-autograd network" if network.engine == "scalar" else "network"
    units = (
        f"{listed(network.layers)} hidden {network.activation} units" if network.layers else "no hidden units"
    )
    is_plain = not network.has_ramps and network.members == 1
    units += "" if is_plain else f" in each of {network.members} members" + ", on ramps" * network.has_ramps
    answer = Finding(
        f"On the {shape} set, logistic regression gets {fit.baseline.accuracy:.1%} of the test points right, "
        f"and a {engine} of {units} gets {fit.network.accuracy:.1%}.",
        [BOUNDARIES],
    )
    sections = [Section("", [*_figures(sample, fit, network.layers * is_plain, Gallery.of(study))])]
    metrics = {"score": fit.network.accuracy, "baseline_score": fit.baseline.accuracy}
    content: dict[str, Any] = {"metrics": metrics, "curves": [fit.curves], "training": fit.key}
    described = {study.model_file.name: "The network's weights."}
    return Report(
        title=f"The {shape} set, by a {engine} of {units}",
        answer=[answer],
        lead=BOUNDARIES,
        findings=[],
        sections=sections,
        claims=[*classifier_claims(shape, network, sample, fit)] if is_plain else [],
        changes=changes_of(study.settings),
        downloads=save_record(study, metrics, model=study.model_file, descriptions=described, **content),
    )


def overview(studies: Mapping[str, Presented]) -> Iterator[Finding]:
    by_shape = defaultdict(list)
    for record in (study.record for study in studies.values()):
        by_shape[record.parameters["points"]["shape"]].append(record.metrics)

    def accuracies(metrics: list[dict[str, Any]], key: str) -> str:
        return listed(dict.fromkeys(f"{each[key]:.0%}" for each in metrics))

    results = [
        f"{accuracies(metrics, 'score')} against {accuracies(metrics, 'baseline_score')} on the {shape} set"
        for shape, metrics in by_shape.items()
    ]
    yield Finding(
        "On points in the plane, the test accuracy of small networks against logistic regression is "
        f"{'; '.join(results)}.",
        [study.report.lead for study in studies.values()],
    )


def _figures(sample: Sample, fit: Fit, layers: list[int], gallery: Gallery) -> Iterator[Block]:
    surfaces = {
        f"Logistic regression: {fit.baseline.accuracy:.0%} right": fit.baseline.surface,
        f"Network: {fit.network.accuracy:.0%} right": fit.network.surface,
    }
    yield gallery.add(
        BOUNDARIES,
        planes.boundaries(sample.points, sample.labels, fit.axis, surfaces),
        "Shading is the predicted probability, and the black line is where it is one half. Logistic "
        "regression can only draw a straight line.",
    )
    if layers:
        first, output = fit.weights.layers[0], fit.weights.layers[-1]
        yield gallery.add(
            INSIDE,
            planes.inside(sample.points, sample.labels, fit.axis, layers, first, fit.last_hidden, output),
            "Each first-layer unit draws one line of its own, and the later units weigh the distances from "
            "those lines."
            + (
                " The last hidden layer moves the points so that the output unit needs only a straight line."
                if layers[-1] == 2
                else ""
            ),
        )


SOLVES = f"(test accuracy of {SOLVED:.0%} or more)"


def classifier_claims(shape: str, network: Network, sample: Sample, fit: Fit) -> Iterator[Claim]:
    def on_accuracy(claim: str, figure: int, published: str, accuracy: float, holds: bool) -> Claim:
        return Claim(
            claim,
            f"chapter, figure {figure}",
            published,
            f"test accuracy {accuracy:.1%}",
            holds,
            [BOUNDARIES],
        )

    def solves(claim: str, figure: int, accuracy: float = fit.network.accuracy) -> Claim:
        return on_accuracy(f"{claim} {SOLVES}", figure, "solves it", accuracy, accuracy >= SOLVED)

    layers, linear = network.layers, fit.baseline.accuracy
    if shape == "separable":
        yield solves("Logistic regression separates the first set", 24, linear)
    if shape == "wedge":
        claim = f"Logistic regression fails on the wedge (test accuracy under {FAILED:.0%})"
        yield on_accuracy(claim, 24, "fails", linear, linear < FAILED)
        if layers == [2] and network.activation == "sigmoid":
            yield solves("Two logistic units feeding a third solve the wedge", 26)
    if shape == "curved" and len(layers) == 1:
        yield solves("One wider hidden layer solves the harder set", 27)
    if shape == "curved" and layers == [4, 2] and network.engine == "scalar":
        yield solves("The scalar-autograd network solves the harder set", 28)
    elif shape == "curved" and layers == [4, 2]:
        yield solves("Hidden layers of 4 and 2 units solve the harder set", 27)
        output = fit.weights.layers[-1]
        share = ((fit.last_hidden @ output.weight[0] + output.bias[0] > 0) == sample.labels).mean()
        yield Claim(
            f"The last hidden layer makes the classes linearly separable ({SOLVED:.0%} of points or more, "
            f"where logistic regression on the inputs gets under {FAILED:.0%})",
            "chapter, figure 28",
            "separable",
            f"one line separates {share:.1%} of all points; on the inputs, {linear:.1%} of test points",
            share >= SOLVED and linear < FAILED,
            [INSIDE],
        )
