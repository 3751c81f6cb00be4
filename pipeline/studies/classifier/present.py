"""Draw and describe a 2-D classifier."""

from collections.abc import Iterator

from ... import storage
from ...networks.settings import Network
from ...reporting.figures import planes
from ...reporting.figures.style import Gallery
from ...reporting.story import Block, Section, Story
from ...reporting.words import listed
from ..study import Study
from . import files
from .claims import classifier_claims


def present(study: Study) -> None:
    sample = storage.load(study.results / files.POINTS, files.Sample)
    fit = storage.load(study.results / files.FIT, files.Fit)
    shape, network = study.settings["points"]["shape"], Network.model_validate(study.settings["network"])
    engine = "scalar-autograd network" if network.engine == "scalar" else "network"
    units = (
        f"{listed(network.layers)} hidden {network.activation} units" if network.layers else "no hidden units"
    )
    Story(
        title=f"The {shape} set, by a {engine} of {units}",
        findings=[
            f"On the {shape} set, logistic regression gets {fit.baseline.accuracy:.1%} of the test points "
            "right, "
            f"and a {engine} of {units} gets {fit.network.accuracy:.1%}."
        ],
        sections=[Section("", [*_figures(sample, fit, network.layers, Gallery(study.figures))])],
        claims=[*classifier_claims(shape, network, sample, fit)],
        changes=study.changes,
    ).save(study.story)


def _figures(sample: files.Sample, fit: files.Fit, layers: list[int], gallery: Gallery) -> Iterator[Block]:
    surfaces = {
        f"Logistic regression: {fit.baseline.accuracy:.0%} right": fit.baseline.surface,
        f"Network: {fit.network.accuracy:.0%} right": fit.network.surface,
    }
    yield gallery.add(
        "decision-boundaries",
        planes.boundaries(sample.points, sample.labels, fit.axis, surfaces),
        "Shading is the predicted probability, and the black line is where it is one half. Logistic "
        "regression can only draw a straight line.",
    )
    if layers:
        first, output = fit.weights.layers[0], fit.weights.layers[-1]
        yield gallery.add(
            "inside-the-network",
            planes.inside(sample.points, sample.labels, fit.axis, layers, first, fit.last_hidden, output),
            "Each first-layer unit draws one line of its own, and the later units weigh the distances from "
            "those lines."
            + (
                " The last hidden layer moves the points so that the output unit needs only a straight line."
                if layers[-1] == 2
                else ""
            ),
        )
