"""Many models trained as one stack, against a plain PyTorch loop run once for each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from sklearn.datasets import load_wine
from torch import nn

from benchmarks.timing import Comparison, best_seconds
from glassnet.base.settings import Task
from glassnet.networks.models import Examples, TrainedNetwork, Weights, output_count, predictions_of
from glassnet.networks.scores import measures
from glassnet.networks.settings import Network
from glassnet.networks.stack import Start
from glassnet.networks.training import train_networks
from glassnet.tables.datasets import body_fat

CONF = Path(__file__).resolve().parents[1] / "conf"
# Thousands of large Adam steps amplify rounding, so a few pairs of models part ways. Most must not.
MEDIAN_TOLERANCE = 0.005
MEAN_TOLERANCE = 0.02


def comparisons() -> Iterator[Comparison]:
    table = body_fat().to_numpy(float)
    fat = Examples(table[:, :-1], table[:, -1])
    yield _compare("50 body-fat models on 50 splits", fat, _recipe(), "regression", models=50, target=15)

    wine = Examples(*load_wine(return_X_y=True))
    deeper = _recipe("depth=2", "width=16", "activation=tanh", "learning_rate=0.01", "epochs=500")
    work = "20 three-class models, two tanh layers of 16"
    yield _compare(work, wine, deeper, "classification", models=20, target=None)


def _recipe(*overrides: str) -> Network:
    with initialize_config_dir(str(CONF), version_base=None):
        config = compose("network/chapter_regressor", [f"network.{change}" for change in overrides])
    return Network.model_validate(OmegaConf.to_container(config.network))


def _compare(
    work: str, table: Examples, network: Network, task: Task, *, models: int, target: float | None
) -> Comparison:
    classes = len(np.unique(table.targets)) if task == "classification" else 0
    seeds = range(models)
    trains, tests = zip(*(_split(table, seed) for seed in seeds), strict=True)

    def together() -> list[TrainedNetwork]:
        cpu = torch.device("cpu")
        return train_networks(trains, network, task=task, classes=classes, seeds=seeds, device=cpu)

    def in_turn() -> list[TrainedNetwork]:
        return [_plain_loop(trains[seed], network, task, classes, seed) for seed in seeds]

    def scores(trained: list[TrainedNetwork]) -> np.ndarray:
        pairs = zip(trained, tests, strict=True)
        return np.array(
            [
                measures(predictions_of(model, test.inputs, task), test.targets, task)["score"]
                for model, test in pairs
            ]
        )

    torch.optim.Adam(nn.Linear(1, 1).parameters())  # its first use imports a compiler: not the peer's work
    seconds, ours = best_seconds(together, 3)
    peer_seconds, theirs = best_seconds(in_turn, 1)
    gaps = scores(ours) - scores(theirs)
    median, mean = np.median(np.abs(gaps)), abs(gaps.mean())
    agreement = f"test scores differ by a median of {median:.1e}, their means by {mean:.1e}"
    if not (median <= MEDIAN_TOLERANCE and mean <= MEAN_TOLERANCE):
        raise AssertionError(f"{work}: {agreement}")
    return Comparison(work, f"The chapter's loop, {models} times", seconds, peer_seconds, target, agreement)


def _split(table: Examples, seed: int) -> tuple[Examples, Examples]:
    rows = len(table.targets)
    train, test = np.split(np.random.default_rng(seed).permutation(rows), [int(0.7 * rows)])
    inputs = ((table.inputs - table.inputs[train].mean(axis=0)) / table.inputs[train].std(axis=0)).astype(
        "f4"
    )
    return Examples(inputs[train], table.targets[train]), Examples(inputs[test], table.targets[test])


def _plain_loop(train: Examples, network: Network, task: Task, classes: int, seed: int) -> TrainedNetwork:
    """Full-batch Adam as the chapter writes it, from the same first weights as glassnet's."""
    start = Start(network, train, outputs=output_count(task, classes), seed=seed, number=0, held_out=slice(0))
    trained = TrainedNetwork(Weights(start.layers, network.activation))
    model = trained.module
    inputs, targets = torch.tensor(train.inputs), torch.tensor(train.targets)
    loss: nn.Module = nn.CrossEntropyLoss()
    if task == "regression":
        loss, targets = nn.MSELoss(), targets.float()[:, None]
    optimizer = torch.optim.Adam(model.parameters(), network.learning_rate, weight_decay=network.weight_decay)
    for _ in range(network.epochs):
        optimizer.zero_grad()
        loss(model(inputs), targets).backward()
        optimizer.step()
    return trained
