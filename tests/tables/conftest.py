from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from omegaconf import OmegaConf

from glassnet.tables.reading import read_table
from glassnet.tables.settings import Reading

DEFAULTS = OmegaConf.to_container(OmegaConf.load(Path(__file__).parents[2] / "conf/reading/default.yaml"))


@pytest.fixture(scope="session")
def defaults():
    return DEFAULTS


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read a path, or the text or bytes of a file, to predict "price"."""
    scratch = tmp_path_factory.mktemp("tables")

    def run(source, target="price", name="table.csv", **options):
        path = source if isinstance(source, Path) else scratch / name
        if path is not source:
            path.write_bytes(source.encode() if isinstance(source, str) else source)
        return read_table(path, target, Reading(**DEFAULTS | options))

    return run


@pytest.fixture
def flats():
    random, rows = np.random.default_rng(0), 24
    return pd.DataFrame(
        {
            "city": ["Zürich", "New York", "Besançon"] * (rows // 3),
            "area": random.uniform(20, 200, rows).round(2),
            "rooms": random.integers(1, 7, rows),
            "sold": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D"),
            "price": random.uniform(1_000, 2_000_000, rows).round(2),
        }
    )


@pytest.fixture
def assert_flats(flats):
    """That a table holds what `flats` does."""

    def check(table):
        assert list(table.features) == ["city", "area", "rooms", "sold"]
        for name in table.features:
            assert table.features[name].tolist() == flats[name].tolist()
        assert table.targets.tolist() == flats["price"].tolist()

    return check


@pytest.fixture(scope="session")
def read_column(read):
    """Read 24 rows whose column `name` cycles through `cells`. Gives the table and that column's note."""

    def run(cells, name="c", target="price", sep=",", **options):
        steps = np.arange(24)
        frame = pd.DataFrame({"x": steps**2 % 7, name: (list(cells) * 24)[:24], "price": steps**2 + 20})
        table = read(frame.to_csv(index=False, sep=sep), target, **options)
        return table, next(note for note in table.columns if note.name == name)

    return run
