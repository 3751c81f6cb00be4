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
