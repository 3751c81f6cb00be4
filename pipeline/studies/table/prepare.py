"""Read a table, split it, and fit an encoding on the training rows of each split."""

from pathlib import Path

import numpy as np

from ...base.errors import GlassnetError
from ...base.files import unchanged
from ...base.settings import Seed, Settings
from ...tables.encoding import Encoder
from ...tables.reading import read_table
from ...tables.settings import Reading
from ...tables.splitting import RANDOM, Scheme, Split, choose_scheme, split_rows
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
    needs, own = Needs.of(study.settings), study.given.get("model")
    wanted, file = needs.splits, Path(needs.file)
    test_file = Path(wanted.test_file) if wanted.test_file else None
    features = own and own.features(needs.target, needs.reading.drop)
    with unchanged(*filter(None, [file, test_file]), expected=study.input_digest):
        source = study.given.get("frame", file)
        table = read_table(source, needs.target, needs.reading, test_file=test_file, features=features)
    scheme = choose_scheme(table, wanted.split, group=wanted.group, time=wanted.time)
    if scheme.method == "group" and scheme.column and not features:
        table = table.without_subjects(scheme.column)

    def encoded(rows: Split, scheme: Scheme) -> EncodedSplit:
        if table.classes and len(np.unique(table.targets[rows.train])) < 2:
            raise GlassnetError(f"the training rows hold one class only. {scheme.reason} Try split=random")
        groups = scheme.held_out_together(rows.train)
        encoder = Encoder.fit(table, rows.train, groups)
        if scheme.method == "time" and scheme.column in encoder.names and groups is not None:
            encoder = encoder.without_false_trend(table, scheme.column, rows.train, groups)
        return EncodedSplit(rows, encoder, groups)

    def split(seed: int, scheme: Scheme = scheme) -> EncodedSplit:
        return encoded(split_rows(table, scheme, test_fraction=wanted.test_fraction, seed=seed), scheme)

    first, rows = split(needs.seed), len(table.targets)
    count = wanted.count_for(rows, inputs=first.encoder.width, classes=len(table.classes))
    if scheme.method in ("time", "test_file") or (own and own.is_fitted):
        count = 1  # every seed would give the same rows, or the same model
    prepared = Prepared(
        table,
        scheme,
        [first, *map(split, split_seeds(needs.seed, count)[1:])],
        random=None if scheme.method == "random" else split(needs.seed, RANDOM),
        whole=encoded(Split(np.arange(rows), np.arange(0)), scheme) if wanted.refit and not own else None,
    )
    study.save(PREPARED, prepared)
