"""Compose conf/ with params.yaml for every study, so that one mistake stops them all before any training."""

from pathlib import Path

from pipeline.configuration.params import read_params
from pipeline.errors import plain_messages
from pipeline.files import write_json
from pipeline.studies.study import SETTINGS, remove_leftovers

if __name__ == "__main__":
    with plain_messages():
        studies = read_params(Path("params.yaml")).resolve()
        for name, settings in studies.items():
            write_json(SETTINGS / f"{name}.json", settings)
        write_json(SETTINGS / "studies.json", list(studies))
        remove_leftovers(studies)
