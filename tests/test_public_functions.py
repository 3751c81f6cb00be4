import doctest
from importlib import import_module

import pytest

import glassnet


@pytest.mark.parametrize("module", ["glassnet.notebook", "glassnet.attribution.explanation"])
def test_the_examples_in_the_docstrings_hold(module):
    results = doctest.testmod(import_module(module))
    assert (results.failed, results.attempted > 0) == (0, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"preset": "classroom"}, "takes no preset"), ({"modulus": 2}, "task.modulus cannot be 2")],
)
def test_train_modular_refuses_what_it_cannot_honour(settings, message):
    with pytest.raises(ValueError, match=message):
        glassnet.train_modular(**settings)


def test_train_modular_goes_on_until_it_has_settled():
    quick = {"d_model": 32, "d_head": 8, "d_mlp": 64, "learning_rate": 0.01, "weight_decay": 2}
    result = glassnet.train_modular(17, 0.8, settle_epochs=200, settle_tolerance=0.1, **quick)
    assert result.recipe.training.epochs == 40_000
    assert result.grokked_at + 200 <= result.history["epoch"].iloc[-1] < 40_000
