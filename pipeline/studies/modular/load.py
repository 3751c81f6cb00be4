"""Take a user's checkpoint into the study, once, in glassnet's own format."""

from pathlib import Path

from ...base.files import unchanged
from ...base.settings import Settings
from ...circuits.identification import open_checkpoint
from ...circuits.settings import Given
from ..study import Study


class Needs(Settings):
    file: str
    given: Given


def load(study: Study) -> None:
    needs = Needs.of(study.settings)
    with unchanged(file := Path(needs.file)):
        checkpoint = open_checkpoint(file, needs.given)
    checkpoint.save(study.model_file)
