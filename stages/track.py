"""Bring MLflow up to date with every study. It comes last, so a server that is down costs nothing else."""

from pathlib import Path

from pipeline.base.files import write_json
from pipeline.base.process import plain_messages
from pipeline.configuration.params import pipeline_studies
from pipeline.tracking.publish import publish
from pipeline.tracking.store import open_store

if __name__ == "__main__":
    with plain_messages(), open_store() as client:
        for study in pipeline_studies():
            publish(client, study.report)
        write_json(Path("data/tracked.json"), [study.name for study in pipeline_studies()])
