"""What docs/architecture.md says about adding a thing: one entry is enough."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from sklearn.tree import DecisionTreeRegressor

from glassnet.base.files import read_json
from glassnet.base.settings import Settings
from glassnet.configuration.compose import compose
from glassnet.configuration.params import read_params
from glassnet.modular.checkpoints import load_checkpoint
from glassnet.modular.operations import OPERATIONS
from glassnet.networks.baselines import BASELINES
from glassnet.studies.kinds import KINDS, Kind, compute, run_step
from glassnet.studies.study import PREPARED, TRAINING, Seconds, Study
from glassnet.studies.table.results import Fits


def test_an_operation_is_trained_saved_analysed_and_reported(folder, monkeypatch):
    monkeypatch.setitem(OPERATIONS, "negate", ("1 − a − b", lambda a, b, p: (1 - a - b) % p))
    changes = {
        "preset": "small",
        "operation": "negate",
        "architecture": "mlp",
        "learning_rate": 0.01,
        "epochs": 1000,
    }
    compute(study := Study.in_folder("minus", compose("modular", changes), folder))
    report, summary = run_step(study, "present"), read_json(folder / "summary.json")

    model = load_checkpoint(study.model_file).model
    assert model(torch.tensor([[5, 9, 29]])).argmax().item() == 16
    assert (summary["verdict"], summary["accuracy"]) == ("circuit", 1)
    assert summary["loss"]["restricted"] < 0.01 < 1 < summary["loss"]["random_frequencies"]
    assert "(1 − a − b) mod 29" in report.title and "all 841 pairs" in report.findings[0].text
    assert not report.claims and (study.downloads / "formula.py").exists()


def test_a_baseline_is_scored_on_every_split(folder, monkeypatch):
    monkeypatch.setitem(BASELINES, "tree", {"regression": DecisionTreeRegressor()})
    Path("steps.csv").write_text(
        "x,y\n" + "".join(f"{x % 6 / 2},{x % 2 + 0.5 * (x % 3)}\n" for x in range(120))
    )
    settings = compose(
        "table", {"file": "steps.csv", "target": "y", "task": "regression", "epochs": 2, "repeats": 2}
    )
    study = Study.in_folder("steps", settings, folder)
    run_step(study, "prepare"), run_step(study, "train")
    assert study.load(TRAINING, Fits).scores["tree"].by_split["score"] == pytest.approx([1, 1])


def test_a_kind_of_study_is_configured_and_run(folder, monkeypatch):
    class Dice(Settings):
        seed: int

    def throw(study):
        study.save(PREPARED, Seconds({"pips": study.settings["seed"] + 1}))

    monkeypatch.setitem(sys.modules, "glassnet.studies.throw", SimpleNamespace(throw=throw))
    monkeypatch.setitem(
        KINDS, "dice", Kind(Dice, {"studies.throw": PREPARED}, "reporting.dice", "Dice", "games")
    )
    Path("params.yaml").write_text("modular: {seeds: []}\ngames: {first: {seed: 5}}")
    (settings,) = read_params(Path("params.yaml")).resolve().values()
    compute(study := Study.in_folder("first", settings, folder))
    assert study.load(PREPARED, Seconds).taken == {"pips": 6}


@pytest.mark.parametrize(("changes", "figures"), [({}, 2), ({"network": "default"}, 1)])
def test_a_classifier_is_drawn_inside_only_if_its_units_are_lines(folder, changes, figures):
    compute(study := Study.in_folder("wedge", compose("classifier", {"epochs": 3}, changes), folder))
    run_step(study, "present")
    assert len([*study.figures.iterdir()]) == figures
