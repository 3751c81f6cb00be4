import copy

import pytest

from glassnet.circuits.analysis import analyze
from glassnet.modular.checkpoints import Checkpoint


@pytest.fixture(scope="session")
def checkpoint_of():
    return lambda trainer: Checkpoint(
        copy.deepcopy(trainer.model).requires_grad_(False), trainer.is_training, "glassnet"
    )


@pytest.fixture(scope="session", params=[29, 30], ids=["prime", "even"])
def checkpoint(request, train_adder, checkpoint_of):
    return checkpoint_of(train_adder(modulus=request.param))


@pytest.fixture(scope="session")
def findings(checkpoint, adder_settings):
    return analyze(checkpoint, adder_settings().analysis)
