"""Each step has a stage, which tracks the code that it runs and the settings that it reads, and no more."""

import json
import shutil
import subprocess
import sys
from importlib import import_module

import pytest
from ruamel.yaml import YAML

from glassnet.base.fingerprint import code_behind, source_of
from glassnet.base.workspace import LIBRARY, SHIPPED
from glassnet.studies.kinds import KINDS

STAGES = YAML(typ="safe").load(SHIPPED / "dvc.yaml")["stages"].values()
STEPS = [(kind, step) for kind in KINDS.values() if kind.section for step in kind.modules]
TRAINING = {"modular.train", "training.train"}
LIST_IMPORTS = """
import importlib, json, sys
for name in sys.argv[1:]:
    importlib.import_module(f"glassnet.{name}")
    own = [sys.modules.pop(x) for x in list(sys.modules) if x.partition(".")[0] == "glassnet"]
    print(json.dumps([x.__file__ for x in own]))
"""


@pytest.mark.parametrize(("kind", "step"), STEPS, ids=[kind.modules[step] for kind, step in STEPS])
def test_a_step_has_a_stage_that_tracks_exactly_what_it_needs(kind, step):
    own = (stage["do"] for stage in STAGES if stage.get("foreach") == f"${{{kind.section}}}")
    (stage,) = (stage for stage in own if stage["cmd"] == f"python -m stages.step ${{key}} {step}")
    if step == "present":
        assert stage["deps"] == ["data/settings/${key}.json", "data/results/${key}"]
        return
    needs = import_module(f"glassnet.{kind.modules[step]}").Needs
    assert stage["params"] == [{"data/settings/${key}.json": [f"code.{step}", *needs.model_fields]}]
    assert stage["outs"] == ["data/results/${key}/" + kind.steps[kind.modules[step]]]


def test_a_fingerprint_covers_every_module_that_python_loads():
    modules = sorted({x for kind in KINDS.values() for x in kind.modules.values()})
    printed = subprocess.check_output([sys.executable, "-c", LIST_IMPORTS, *modules], text=True)
    for module, loaded in zip(modules, map(json.loads, printed.splitlines()), strict=True):
        assert len(loaded) > 5 and {*loaded} <= {*map(str, code_behind(source_of(module)))}, module


@pytest.fixture
def steps_rerun_by(tmp_path, monkeypatch):
    def fingerprints():
        return {
            f"{name}.{step}": x for name, kind in KINDS.items() for step, x in kind.fingerprints().items()
        }

    def edit(name, old, new):
        before, file = fingerprints(), copy / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))
        return {step for step, after in fingerprints().items() if after != before[step]}

    copy = shutil.copytree(LIBRARY, tmp_path / "pipeline", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr("glassnet.base.fingerprint.LIBRARY", copy)
    return edit


@pytest.mark.parametrize(
    ("name", "old", "new", "steps"),
    [
        ("modular/training.py", "# A dead", "\n\n# An idle", set()),
        ("modular/training.py", "Train to the end", "Run", set()),
        ("tracking/monitor.py", "delay=1", "delay=2", set()),
        ("tracking/publish.py", "FINISHED", "DONE", set()),
        ("reporting/table/report.py", "Each dot", "A dot", {"table.present"}),
        ("reporting/pages/rows.js", "PAGE = 15", "PAGE = 16", {"table.present"}),
        ("modular/kernels.py", "1e-24", "1e-23", TRAINING),
        ("modular/kernels.py", "right = mixed[n, answer]", "right = mixed[n, 0]", TRAINING),
        (
            "attribution/relu_kernels.py",
            "span > 1",
            "span > 2",
            {"table.attribute"},
        ),  # imported in a function
        ("networks/loop.py", "decayed = 0.0", "decayed = False", {"table.train", "classifier.train"}),
    ],
)
def test_an_edit_reruns_the_steps_that_run_it_and_no_others(steps_rerun_by, name, old, new, steps):
    assert steps_rerun_by(name, old, new) == steps
