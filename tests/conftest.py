import gc
import os

import pytest
import torch

from glassnet.base.process import stay_offline
from glassnet.configuration.compose import compose
from glassnet.modular.settings import Recipe
from glassnet.modular.training import Trainer
from glassnet.studies.kinds import ModularStudy

stay_offline()
for inherited in "MLFLOW_TRACKING_URI", "DVC_ROOT":  # no test may reach the developer's own store
    os.environ.pop(inherited, None)
# Tests run side by side, and threads that share a core spend their time waiting for each other.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)

pytest_plugins = ["tests.browser", "tests.processes"]


@pytest.fixture(scope="session")
def adder_settings():
    """The settings of the small preset's transformer, with any changes."""

    def build(**changes):
        return ModularStudy.of(compose("modular", {"preset": "small", "device": "cpu"}, changes))

    return build


@pytest.fixture(scope="session")
def adder_recipe():
    small = {"preset": "small", "device": "cpu"}
    return lambda **changes: Recipe.of(compose("modular", small, changes, schema=Recipe))


@pytest.fixture(scope="session")
def train_adder(adder_recipe):
    def train(**changes):
        trainer = Trainer(adder_recipe(**changes))
        list(trainer.run())
        return trainer

    return train


@pytest.fixture(scope="session")
def grokked(train_adder):
    return train_adder()


def pytest_collection_finish():
    gc.freeze()  # the libraries' objects, which every search for garbage would otherwise go through
