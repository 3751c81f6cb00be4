"""Compose conf/ with params.yaml for every study, so that one mistake stops them all before any training."""

from pathlib import Path

from pipeline.base.process import plain_messages
from pipeline.configuration.params import pipeline_studies, read_params, remove_leftovers, write_settings

if __name__ == "__main__":
    with plain_messages():
        write_settings(read_params(Path("params.yaml")).resolve(), Path(__file__).resolve().parent)
        remove_leftovers(pipeline_studies())
