import numpy as np
import pandas as pd
import pytest

from glassnet.base.errors import GlassnetError
from glassnet.configuration.compose import compose
from glassnet.studies.kinds import run_step
from glassnet.studies.study import TRAINING, Study
from glassnet.studies.table.results import Explained, Fits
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
    assert Explained(None, None, [], np.array([[0, 5, 0, 2]]), None, None).ranks.tolist() == [[4, 1, 4, 2]]


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_the_curve_of_the_test_loss_ends_at_the_reported_one(tmp_path, task):
    x = np.random.default_rng(0).normal(size=(80, 2))
    frame = pd.DataFrame({"x": x[:, 0], "y": 50 + 9 * x.sum(1) if task == "regression" else x.sum(1) > 0})
    settings = compose("table", {"file": "x", "target": "y", "network": "mlp", "epochs": 20, "repeats": 1})
    study = Study.in_folder("x", settings, tmp_path, given={"frame": frame})
    run_step(study, "prepare"), run_step(study, "train")
    fits = study.load(TRAINING, Fits)
    scores = fits.on_random_split
    wanted = scores["rmse"] ** 2 if task == "regression" else scores["log_loss"]
    assert fits.networks[0].curves["test_loss"][-1] == pytest.approx(wanted, rel=1e-4)
