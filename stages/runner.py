"""What the stages of a single study have in common."""

import sys
from collections.abc import Callable

from pipeline.errors import plain_messages
from pipeline.studies.study import Study


def run(*steps: Callable[[Study], object]) -> None:
    """Run the steps on the study that the command line names."""
    with plain_messages():
        study = Study.in_pipeline(sys.argv[1])
        for step in steps:
            step(study)
