"""Solve and draw the chapter's two flat-price games."""

from pipeline.base.files import read_json
from pipeline.base.process import plain_messages
from pipeline.configuration.params import LISTING
from pipeline.reporting.worked_examples import present_flats

if __name__ == "__main__":
    with plain_messages():
        present_flats(read_json(LISTING)["figure_format"])
