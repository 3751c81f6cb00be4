from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from glassnet.networks.models import Examples
from glassnet.networks.settings import Network
from glassnet.networks.training import train_networks

CONF = Path(__file__).resolve().parents[2] / "conf"


@pytest.fixture(scope="session")
def recipe():
    """A recipe from conf/network, with changes."""

    @cache
    def values(name):
        with initialize_config_dir(str(CONF), version_base=None):
            return OmegaConf.to_container(compose(f"network/{name}").network)

    return lambda name="plain", **changes: Network(**values(name) | changes)


@pytest.fixture
def make_examples():
    """Noisy rows whose target depends on the first two columns; `classes=0` is regression."""

    def make(classes=0, *, rows=60, columns=4, noise=0.5, seed=0):
        random = np.random.default_rng(seed)
        inputs = random.normal(size=(rows, columns)).astype(np.float32)
        targets = 2 * inputs[:, 0] - inputs[:, 1] + noise * random.normal(size=rows)
        if classes:
            targets = np.digitize(targets, np.quantile(targets, np.arange(1, classes) / classes))
        return Examples(inputs, targets)

    return make


@pytest.fixture
def train():
    """`train_networks` on the CPU, with the task told from `classes` and seeds counted from 0."""

    def run(examples, network, classes=0, **options):
        task = "classification" if classes else "regression"
        options = {"seeds": range(len(examples)), "device": torch.device("cpu")} | options
        return train_networks(examples, network, task=task, classes=classes, **options)

    return run
