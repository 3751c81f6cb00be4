"""glassnet explain"""

from pathlib import Path
from typing import Any

from .single_study import run_single_study


def run(file: str, out: Path | None, overrides: list[str], **options: Any) -> None:
    given = {name: value for name, value in options.items() if value is not None}
    run_single_study("table", {"file": file, **given}, overrides, out)
