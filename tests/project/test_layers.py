"""Imports run one way."""

import re
from graphlib import TopologicalSorter

import pytest

from tests.project.imports import ROOT, direct_imports

NUMERIC = {
    "tables": set(),
    "networks": set(),
    "attribution": set(),
    "modular": set(),
    "circuits": {"modular", "attribution"},
}
MAY_IMPORT = NUMERIC | {
    "reporting": {*NUMERIC},
    "tracking": set(),
    "studies": {*NUMERIC, "reporting", "tracking"},
    "configuration": {*NUMERIC, "studies"},
    "sweeps": {"tables", "reporting", "tracking", "studies", "configuration"},
    "cli": {"reporting", "tracking", "studies", "configuration", "sweeps"},
}
LIBRARY = [file.relative_to(ROOT) for file in (ROOT / "pipeline").rglob("*.py")]


def package_of(file):
    return file.parts[1] if len(file.parts) > 2 else None


@pytest.mark.parametrize("package", sorted({package_of(file) for file in LIBRARY} - {None}))
def test_a_package_imports_only_those_below_it(package):
    imported = {
        package_of(x) for file in LIBRARY if package_of(file) == package for x in direct_imports(file)
    }
    assert imported - {package, None} <= MAY_IMPORT[package]


def test_no_files_import_each_other_in_a_circle():
    graph = {file: direct_imports(file) - {file} for file in LIBRARY}
    assert set(TopologicalSorter(graph).static_order()) == set(LIBRARY)


def test_the_numeric_packages_know_nothing_of_the_tools_around_them():
    tools = re.compile(r"^\s*(import|from) (dvc|hydra|omegaconf|mlflow|matplotlib)\b", re.MULTILINE)
    assert [
        x
        for x in LIBRARY
        if package_of(x) in NUMERIC and tools.search((ROOT / x).read_text(encoding="utf-8"))
    ] == []
