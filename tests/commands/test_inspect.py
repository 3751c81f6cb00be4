import json
from pathlib import Path

import pytest
import torch

from glassnet.modular.training import Trainer
from tests.processes import runs_in


def test_somebody_elses_checkpoint_is_reverse_engineered(glassnet, grokked, folder, read_page):
    torch.save(grokked.model.state_dict(), "adder.pt")
    glassnet("inspect", "adder.pt", "combinations=[[attention,mlp]]")
    summary = json.loads(Path("glassnet-adder/summary.json").read_text())
    loss = summary["loss"]
    assert (summary["modulus"], summary["accuracy"], summary["split_known"]) == (29, 1, False)
    assert max(loss["restricted"], loss["hybrid"]) < loss["original"] < 1 < loss["random_frequencies"]
    assert runs_in(folder)[1][0].data.metrics["hybrid_attention_mlp_loss"] == loss["hybrid_attention_mlp"]
    text = read_page(folder / "glassnet-adder/report.html")
    assert (
        "every figure and fit uses all pairs" in text
        and "It is run with relu, an attention rate of 1" in text
    )


def test_an_untrained_model_gets_a_report_without_a_circuit(glassnet, adder_recipe):
    torch.save(Trainer(adder_recipe()).model.state_dict(), "adder.pt")
    glassnet("inspect", "adder.pt", "--out", "found")
    summary = json.loads(Path("found/summary.json").read_text())
    assert (summary["verdict"], summary["key_frequencies"], summary["loss"]["hybrid"]) == (
        "untrained",
        [],
        None,
    )
    assert "The model is untrained" in Path("found/report.html").read_text()


@pytest.mark.parametrize("factor", [1e5, 1e20])
def test_weights_that_overflow_are_refused(glassnet, grokked, folder, factor):
    torch.save({name: x * factor for name, x in grokked.model.weights().items()}, "adder.pt")
    with pytest.raises(SystemExit, match="overflow"):
        glassnet("inspect", "adder.pt")
    assert not list(folder.glob("glassnet-*"))
