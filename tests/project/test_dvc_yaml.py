"""Each stage depends on what it runs and reads, and on no more."""

from importlib import import_module
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.project.imports import ROOT, code_behind, direct_imports

STAGES = {
    name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items()
}


def code_deps(name):
    return [Path(dep) for dep in STAGES[name]["deps"] if dep.startswith(("pipeline", "stages"))]


def code_of(name):
    python, dash_m, module, *_ = STAGES[name]["cmd"].split()
    assert (python, dash_m, module) == ("python", "-m", f"stages.{name}")
    return code_behind(Path("stages", f"{name}.py"))


@pytest.mark.parametrize("name", STAGES)
def test_deps_cover_all_the_code_that_a_stage_imports(name):
    assert {
        str(file) for file in code_of(name) if not any(map(file.is_relative_to, code_deps(name)))
    } == set()


@pytest.mark.parametrize("name", STAGES)
def test_deps_hold_no_code_that_a_stage_does_not_import(name):
    """A whole package may stand for nearly all of its files."""
    for dep in code_deps(name):
        files = [dep] if dep.suffix else [x.relative_to(ROOT) for x in (ROOT / dep).rglob("[!_]*.py")]
        assert dep.suffix == ".html" or sum(file in code_of(name) for file in files) >= 0.8 * len(files), dep


@pytest.mark.parametrize("name", [name for name, stage in STAGES.items() if "params" in stage])
def test_a_stage_tracks_exactly_the_settings_that_it_reads_and_no_figure(name):
    (step,) = (
        x for x in direct_imports(Path("stages", f"{name}.py")) if len(x.parts) == 4 and x.stem != "__init__"
    )
    needs = import_module(".".join(["glassnet", *step.with_suffix("").parts[1:]])).Needs
    ((tracked,),) = (entry.values() for entry in STAGES[name]["params"])
    assert set(tracked) == set(needs.model_fields)
    assert not any(dep.is_relative_to("pipeline/reporting") for dep in code_deps(name))
