"""glassnet inspect"""

from pathlib import Path

from .single_study import run_single_study


def run(file: str, out: Path | None, overrides: list[str]) -> None:
    run_single_study("checkpoint", {"file": file}, overrides, out)
