"""Gather every study into reports/."""

from pathlib import Path

from pipeline.errors import plain_messages
from pipeline.studies.overview import write_overview
from pipeline.studies.study import pipeline_studies

if __name__ == "__main__":
    with plain_messages():
        write_overview(pipeline_studies(), Path("reports"))
        print("The report is reports/index.html")
