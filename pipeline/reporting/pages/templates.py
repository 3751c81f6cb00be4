"""Fill a template. A page needs no network, and runs no script but its own."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2

from ...base.files import write_text

FOLDER = Path(__file__).parent


def write_html(path: Path, template: str, script: str | None, **content: Any) -> None:
    """All text is escaped. A script gets its data as JSON, and writes it as text."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    code = (FOLDER / script).read_text(encoding="utf-8") if script else ""
    mark = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    write_text(path, environment.get_template(template).render(script=code, script_hash=mark, **content))
