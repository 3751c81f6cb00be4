import copy
from dataclasses import replace

import pytest

from glassnet.circuits.analysis import dissect


@pytest.fixture(scope="session")
def checkpoint_of():
    return lambda trainer: replace(
        trainer.checkpoint(), model=copy.deepcopy(trainer.model).requires_grad_(False)
    )


@pytest.fixture(scope="session", params=[29, 30], ids=["prime", "even"])
def checkpoint(request, train_adder, checkpoint_of):
    return checkpoint_of(train_adder(modulus=request.param))


@pytest.fixture(scope="session")
def findings(checkpoint, adder_settings):
    return dissect(checkpoint, adder_settings().analysis)
