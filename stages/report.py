"""Gather every study into reports/."""

from pipeline.base.process import plain_messages
from pipeline.configuration.params import pipeline_studies
from pipeline.reporting.overview import write_overview

if __name__ == "__main__":
    with plain_messages():
        write_overview(pipeline_studies())
        print("The report is reports/index.html")
