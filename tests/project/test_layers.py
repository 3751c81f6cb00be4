"""Imports run one way."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from glassnet.base.fingerprint import direct_imports
from glassnet.base.workspace import LIBRARY

NUMERIC = {
    "tables": set(),
    "networks": set(),
    "attribution": set(),
    "modular": {"tables"},
    "circuits": {"modular", "attribution"},
}
ORDER = [*NUMERIC, "studies", "reporting", "tracking", "configuration", "sweeps", "api", "cli"]
MAY_IMPORT = {"base": set()} | {name: set(ORDER[:place]) for place, name in enumerate(ORDER)} | NUMERIC
FILES = sorted(LIBRARY.rglob("*.py"))


def package_of(file):
    return "base" if file.parent == LIBRARY else file.relative_to(LIBRARY).parts[0]


@pytest.mark.parametrize("package", sorted({*map(package_of, FILES)}))
def test_a_package_imports_only_those_below_it(package):
    imported = {package_of(x) for file in FILES if package_of(file) == package for x in direct_imports(file)}
    assert imported - {package, "base"} <= MAY_IMPORT[package]


def test_no_files_import_each_other_in_a_circle():
    graph = {file: direct_imports(file) - {file} for file in FILES}
    assert set(TopologicalSorter(graph).static_order()) == set(FILES)


def test_what_computes_knows_nothing_of_the_tools_around_it():
    tools = re.compile(r"^\s*(import|from) (dvc|hydra|omegaconf|mlflow|matplotlib|tqdm)\b", re.MULTILINE)
    computing = (x for x in FILES if package_of(x) in {*NUMERIC, "base", "studies"})
    assert [x for x in computing if tools.search(x.read_text(encoding="utf-8"))] == []


def test_a_class_name_has_one_meaning():
    statements = (x for file in FILES for x in ast.parse(file.read_bytes()).body)
    names = Counter(x.name for x in statements if isinstance(x, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == ["Needs"]
