"""Read a table, split it, and fit an encoding on the training rows of each split."""

from pathlib import Path

from ... import storage
from ...files import unchanged
from ...tables.encoding import Encoder
from ...tables.reading import read_table
from ...tables.settings import Reading
from ...tables.splitting import split_rows
from ...validation import Seed, Settings
from ..seeds import split_seeds
from ..study import Study
from . import files
from .settings import Splits


class Needs(Settings):
    file: str
    target: str
    reading: Reading
    splits: Splits
    seed: Seed


def prepare(study: Study) -> None:
    needs = study.read(Needs)
    with unchanged(Path(needs.file), study.input_digest) as file:
        table = read_table(file, needs.target, needs.reading)

    def split(seed: int) -> files.EncodedSplit:
        rows = split_rows(table, test_fraction=needs.splits.test_fraction, seed=seed)
        return files.EncodedSplit(rows, Encoder.fit(table, rows.train))

    first = split(needs.seed)
    count = needs.splits.count_for(len(table.targets), inputs=first.encoder.width)
    storage.save(study.results / files.TABLE, table)
    storage.save(study.results / files.SPLITS, [first, *map(split, split_seeds(needs.seed, count)[1:])])
