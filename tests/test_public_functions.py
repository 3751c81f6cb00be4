import doctest
import inspect
from importlib import import_module

import pytest

import glassnet
from glassnet.configuration.keys import Keys, short_name
from glassnet.modular.settings import Recipe


@pytest.mark.parametrize("module", ["glassnet.api.modular", "glassnet.api.shapley"])
def test_the_examples_in_the_docstrings_hold(module):
    results = doctest.testmod(import_module(module))
    assert (results.failed, results.attempted > 0) == (0, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"d_mpl": 8}, 'did you mean "d_mlp"'), ({"modulus": 2}, "task.modulus cannot be 2")],
)
def test_train_modular_refuses_what_it_cannot_honour(settings, message):
    with pytest.raises(ValueError, match=message):
        glassnet.train_modular(**settings)


def test_train_modular_goes_on_until_it_has_settled():
    quick = {"d_model": 64, "d_head": 16, "d_mlp": 128, "learning_rate": 0.005, "weight_decay": 2}
    result = glassnet.train_modular(29, 0.7, settle_epochs=200, settle_tolerance=0.1, **quick)
    assert result.recipe.training.epochs == 40_000
    assert result.grokked_at + 200 <= result.history["epoch"].iloc[-1] < 40_000


def test_train_modular_lists_every_setting_of_a_recipe_and_takes_a_preset():
    assert {*map(short_name, Keys(Recipe).types)} <= {*inspect.signature(glassnet.train_modular).parameters}
    recipe = glassnet.train_modular(preset="small", epochs=1, **{"model.heads": 2}).recipe
    assert (recipe.task.modulus, recipe.model.heads) == (29, 2)
