import numpy as np
import pytest

from glassnet.base.errors import GlassnetError
from glassnet.studies.table.results import Explained
from glassnet.studies.table.settings import Splits

SPLITS = Splits.model_construct(repeats=20, max_total_rows=100_000)


@pytest.mark.parametrize(
    ("rows", "inputs", "count"), [(252, 14, 20), (30_000, 50, 3), (300_000, 50, 1), (1000, 2000, 2)]
)
def test_large_tables_get_fewer_splits(rows, inputs, count):
    assert SPLITS.count_for(rows, inputs=inputs) == count


@pytest.mark.parametrize(("rows", "inputs"), [(100, 10_001), (1_000_000, 201)])
def test_a_table_that_encodes_to_too_much_is_refused(rows, inputs):
    with pytest.raises(GlassnetError, match="the limits are"):
        SPLITS.count_for(rows, inputs=inputs)


def test_features_that_tie_share_the_last_of_their_places():
    assert Explained(None, None, [], np.array([[0, 5, 0, 2]])).ranks.tolist() == [[4, 1, 4, 2]]
