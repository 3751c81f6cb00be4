"""Read a table, split it, and fit an encoding on the training rows of each split."""

from pathlib import Path

from ...base.files import unchanged
from ...base.settings import Seed, Settings
from ...tables.encoding import Encoder
from ...tables.reading import read_table
from ...tables.settings import Reading
from ...tables.splitting import split_rows
from ..study import PREPARED, Study, split_seeds
from .results import EncodedSplit, Prepared
from .settings import Splits


class Needs(Settings):
    file: str
    target: str
    reading: Reading
    splits: Splits
    seed: Seed


def prepare(study: Study) -> None:
    needs = Needs.of(study.settings)
    with unchanged(Path(needs.file), study.input_digest) as file:
        table = read_table(file, needs.target, needs.reading)

    def split(seed: int) -> EncodedSplit:
        rows = split_rows(table, test_fraction=needs.splits.test_fraction, seed=seed)
        return EncodedSplit(rows, Encoder.fit(table, rows.train))

    first = split(needs.seed)
    count = needs.splits.count_for(len(table.targets), inputs=first.encoder.width)
    study.save(PREPARED, Prepared(table, [first, *map(split, split_seeds(needs.seed, count)[1:])]))
