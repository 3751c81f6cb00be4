"""Solve and draw the chapter's two flat-price games."""

from pipeline.errors import plain_messages
from pipeline.studies.flats import present_flats
from pipeline.studies.study import FLATS_FIGURES, FLATS_STORY

if __name__ == "__main__":
    with plain_messages():
        present_flats(FLATS_FIGURES, FLATS_STORY)
