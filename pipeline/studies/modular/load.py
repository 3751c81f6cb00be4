"""Take a user's checkpoint into the study, once, in glassnet's own format."""

from pathlib import Path

from ...base.files import unchanged
from ...base.settings import Settings
from ...modular.checkpoints import load_checkpoint
from ..study import Study


class Needs(Settings):
    file: str


def load(study: Study) -> None:
    with unchanged(file := Path(Needs.of(study.settings).file)):
        checkpoint = load_checkpoint(file)
    checkpoint.save(study.model_file)
