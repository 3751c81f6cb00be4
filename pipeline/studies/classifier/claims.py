"""The chapter's claims about small classifiers. A study answers those that it bears on."""

from collections.abc import Iterator

from ...networks.settings import Network
from ...reporting.story import Claim
from .files import Fit, Sample

SOLVED, FAILED = 0.97, 0.85
SOLVES = f"(test accuracy of {SOLVED:.0%} or more)"


def classifier_claims(shape: str, network: Network, sample: Sample, fit: Fit) -> Iterator[Claim]:
    def on_accuracy(claim: str, figure: int, published: str, accuracy: float, holds: bool) -> Claim:
        return Claim(claim, f"chapter, figure {figure}", published, f"test accuracy {accuracy:.1%}", holds)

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
        )
