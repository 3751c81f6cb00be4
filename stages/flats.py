"""Solve and draw the chapter's two flat-price games."""

from pipeline.base.process import plain_messages
from pipeline.reporting.worked_examples import present_flats

if __name__ == "__main__":
    with plain_messages():
        present_flats()
