"""The folders that `explain` and `inspect` wrote, so that the store can be rebuilt from them."""

from pathlib import Path

from ..files import digest, read_json, write_json
from ..workspace import home, state_folder


def remember(folder: Path) -> None:
    place = folder.resolve()
    name = str(place.relative_to(home()) if place.is_relative_to(home()) else place)  # the project may move
    write_json(state_folder("outputs") / f"{digest(name)}.json", name)


def remembered() -> list[Path]:
    return [home() / read_json(entry) for entry in sorted(state_folder("outputs").glob("[!.]*.json"))]
