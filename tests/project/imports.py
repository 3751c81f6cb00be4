"""Which of the project's files a file imports, read from the source."""

import ast
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def _statements(node):
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield child
            yield from _statements(child)


@cache
def direct_imports(file):
    """Also those inside functions, and the packages that hold them. Paths are relative to the root."""
    modules = [file.parent.parts]
    for node in _statements(ast.parse((ROOT / file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            modules += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = [
                *(file.parts[: -node.level] if node.level else []),
                *filter(None, (node.module or "").split(".")),
            ]
            modules += [[*base, alias.name] for alias in node.names]
    places = {Path(*parts[:end]) for parts in modules for end in range(1, len(parts) + 1)}
    files = {x for place in places for x in (place.with_suffix(".py"), place / "__init__.py")}
    return {x for x in files if (ROOT / x).is_file()}


def code_behind(file):
    """Every file that running `file` can run. A file with only a docstring runs nothing."""
    found, waiting = set(), {file}
    while waiting:
        found |= waiting
        waiting = set().union(*map(direct_imports, waiting)) - found
    return {x for x in found if len(ast.parse((ROOT / x).read_text(encoding="utf-8")).body) > 1}
