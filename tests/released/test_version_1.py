"""Files that release 0.1.0 saved, with the outputs that it gave for them. Never write them again."""

import json
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest
import torch

from glassnet import load_predictor
from glassnet.modular.checkpoints import load_checkpoint

SAVED = Path(__file__).with_name("version_1")
OUTPUTS = json.loads((SAVED / "outputs.json").read_text())


@pytest.mark.parametrize("target", ["price", "sold", "size"])
def test_a_table_model_predicts_the_same_from_its_mlflow_folder(target):
    predictions = mlflow.pyfunc.load_model(str(SAVED / target)).predict(pd.read_csv(SAVED / "rows.csv"))
    assert predictions.tolist() == (pytest.approx(OUTPUTS[target]) if target == "price" else OUTPUTS[target])


def test_a_checkpoint_gives_the_same_logits_and_split():
    checkpoint, expected = load_checkpoint(SAVED / "adder.safetensors"), OUTPUTS["adder"]
    logits = checkpoint.model(torch.tensor(expected["tokens"]))
    torch.testing.assert_close(logits, torch.tensor(expected["logits"]), rtol=1e-5, atol=1e-4)
    assert checkpoint.is_training.nonzero().flatten().tolist() == expected["training_pairs"]


@pytest.mark.filterwarnings("ignore:trust these predictions less")
@pytest.mark.parametrize("target", ["price", "sold", "size"])
def test_a_table_model_predicts_and_explains_through_the_command_and_python(target, glassnet):
    (file,), rows = (SAVED / target).rglob("*.safetensors"), pd.read_csv(SAVED / "rows.csv")
    expected = pytest.approx(OUTPUTS[target]) if target == "price" else OUTPUTS[target]
    assert load_predictor(file).predict(rows).tolist() == expected
    glassnet("predict", str(file), str(SAVED / "rows.csv"), "--out", "out.parquet", "--explain")
    assert pd.read_parquet("out.parquet")["prediction"].tolist() == expected
    explanation = load_predictor(file).explain(rows)
    assert "the training rows' average" in explanation.method
    if target == "price":
        assert (explanation.base_values + explanation.values.sum(1)).tolist() == pytest.approx(
            OUTPUTS[target], 1e-5
        )
