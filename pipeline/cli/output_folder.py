"""Fill the folder that `--out` names, without touching anything that glassnet did not write."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import GlassnetError
from ..files import digest_files, files_under, read_json, write_json

MANIFEST = ".glassnet-files.json"
NAMES = ["report.html", "summary.json", "story.json", "record.json", "figures", "downloads"]


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield an empty folder. If the block finishes, its files take the place of glassnet's earlier ones."""
    _own_files(out)  # refuse before the work, not after it
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=out) as scratch:
            yield Path(scratch)
            _swap_in(Path(scratch), out)
    finally:
        if is_new and not any(out.iterdir()):
            out.rmdir()


def _swap_in(draft: Path, out: Path) -> None:
    old, new = _own_files(out), {file: digest_files([file]) for file in files_under(draft)}
    write_json(out / MANIFEST, [*old.values(), *new.values()])  # both, in case this is interrupted
    for file in old:
        file.unlink()
    for file in new:
        place = out / file.relative_to(draft)
        place.parent.mkdir(exist_ok=True)
        file.replace(place)
    write_json(out / MANIFEST, list(new.values()))


def _own_files(out: Path) -> dict[Path, str]:
    """The files in glassnet's places, with their digests. One that the user added or edited is refused."""
    if out.exists() and not out.is_dir():
        raise GlassnetError(f"{out} is a file; give --out a folder")
    written = []
    with suppress(FileNotFoundError, ValueError):
        written = read_json(out / MANIFEST)
    found = {file: digest_files([file]) for file in files_under(*(out / name for name in NAMES))}
    for file, digest in found.items():
        if digest not in written and not file.name.startswith("."):
            raise GlassnetError(
                f"{file} was not written by glassnet, or was edited since; move it, or choose another --out"
            )
    return {file: digest for file, digest in found.items() if digest in written}
