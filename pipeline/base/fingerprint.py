"""Fingerprints of code, which change with what it does and not with its comments, docstrings or layout."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from .files import digest, digest_files
from .workspace import LIBRARY

TEMPLATES = (".html", ".css", ".js")


def fingerprint(file: Path) -> str:
    """Of a module and of every module of the project that it imports, with their packages' templates."""
    modules = code_behind(file)
    beside = (x for each in modules if each.name == "__init__.py" for x in each.parent.iterdir())
    templates = digest_files(x for x in beside if x.suffix in TEMPLATES)
    return digest([templates, sorted((each.name, syntax_digest(each)) for each in modules)])


def source_of(module: str) -> Path:
    """The file of a module of the library, named from the library's root, as `studies.table.train`."""
    return LIBRARY.joinpath(*module.split(".")).with_suffix(".py")


def syntax_digest(file: Path) -> str:
    return _read(file, file.read_bytes())[0]


def direct_imports(file: Path) -> set[Path]:
    """The project's files that importing `file` or calling its functions imports, packages included."""
    return _read(file, file.read_bytes())[1]


def code_behind(file: Path) -> set[Path]:
    found, waiting = set[Path](), {file}
    while waiting:
        found |= waiting
        waiting = set().union(*map(direct_imports, waiting)) - found
    return found


@cache
def _read(file: Path, source: bytes) -> tuple[str, set[Path]]:
    imports: list[ast.Import | ast.ImportFrom] = []

    def plain(node: Any) -> Any:
        """Unlike `ast.dump`, the same in every version of Python, as empty fields are left out."""
        if isinstance(node, list):
            return [plain(item) for item in node if not _never_runs(item)]
        if not isinstance(node, ast.AST):
            return repr(node)
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(node)
        return [
            type(node).__name__,
            {name: plain(x) for name, x in ast.iter_fields(node) if x not in (None, [])},
        ]

    syntax = digest(plain(ast.parse(source, file).body))
    places = [file.parent, *(place for statement in imports for place in _places(statement, file))]
    packages = {x for place in places for x in (place, *place.parents) if LIBRARY.parent in x.parents}
    files = {x for place in packages for x in (place.with_suffix(".py"), place / "__init__.py")}
    return syntax, {x for x in files if x.is_file()}


def _never_runs(statement: Any) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            return True
    return False


def _places(statement: ast.Import | ast.ImportFrom, file: Path) -> Iterator[Path]:
    """Where each imported name would lie, if it were a module of the project."""
    level, module = getattr(statement, "level", 0), getattr(statement, "module", None) or ""
    if level or not file.is_relative_to(LIBRARY):  # the library imports itself only by relative names
        start = file.parents[level - 1] if level else LIBRARY.parent
        yield from (start.joinpath(*module.split("."), *alias.name.split(".")) for alias in statement.names)
