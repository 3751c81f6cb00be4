"""The linear models that a network has to beat."""

import numpy as np
from torch import nn

from ..validation import Task
from .examples import Examples, output_count
from .mlp import to_model
from .weights import Layer, Weights

# Inputs are float32, so a direction this much weaker than the strongest is rounding in collinear columns.
RANK_TOLERANCE = 1e-6


def fit_linear(examples: Examples, *, task: Task, classes: int) -> nn.Sequential:
    """Least squares or logistic regression, as one `nn.Linear` with the same outputs as a trained network."""
    centre = examples.inputs.mean(axis=0, dtype=np.float64)
    inputs = examples.inputs - centre
    if task == "regression":
        layer = _least_squares(inputs, examples.targets.astype(np.float64))
    else:
        layer = _logistic(inputs, examples.targets, output_count(task, classes))
    return to_model(Weights([Layer(layer.weight, layer.bias - layer.weight @ centre)], "relu"))


def _least_squares(centred: np.ndarray, targets: np.ndarray) -> Layer:
    """Of all the best fits, the one with the smallest weights."""
    mean = targets.mean(keepdims=True)
    weight, *_ = np.linalg.lstsq(centred, targets - mean, rcond=RANK_TOLERANCE)
    return Layer(weight[None], mean)


def _logistic(centred: np.ndarray, labels: np.ndarray, outputs: int) -> Layer:
    """Minimize summed cross-entropy + ‖weight‖² / 2, as scikit-learn's `LogisticRegression()` does."""
    from scipy.optimize import minimize

    rows = len(labels)
    # Two classes are a softmax whose first logit stays zero.
    classes = max(outputs, 2)
    truth = np.arange(classes)[:, None] == labels  # [class, row]

    def unpack(parameters: np.ndarray) -> Layer:
        return Layer(parameters[outputs:].reshape(outputs, -1), parameters[:outputs])

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        layer = unpack(parameters)
        logits = np.zeros((classes, rows))
        logits[-outputs:] = layer.weight @ centred.T + layer.bias[:, None]
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        total = odds.sum(axis=0)
        loss = np.log(total).sum() - (logits * truth).sum() + np.square(layer.weight).sum() / 2
        error = (odds / total - truth)[-outputs:]
        gradient = np.append(error.sum(axis=1), error @ centred + layer.weight)
        return loss / rows, gradient / rows

    start = np.zeros(outputs * (centred.shape[1] + 1))
    options = {"maxiter": 1000, "gtol": 1e-6, "ftol": 1e-14}
    return unpack(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x)
