"""The day after: `glassnet.explain`, the saved predictor, `glassnet predict` and the MLflow model."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import openpyxl
import pandas as pd
import pytest
import requests
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from glassnet import explain, load_predictor
from glassnet.base.errors import GlassnetError
from glassnet.tracking.models import NEEDED
from glassnet.tracking.publish import publish
from tests.processes import runs_in, serving

pytestmark = pytest.mark.xdist_group("predict")
QUICK = {"epochs": 20, "repeats": 2, "hidden": [8], "compare": False}


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"key": [f"K{row}" for row in range(400)], "size": random.integers(20, 90, 400)})
    frame = frame.assign(colour=random.choice(["red", "green", "=1+1"], 400), noise=random.normal(size=400))
    return frame.assign(
        sold=(frame["size"] + 20 * (frame["colour"] == "red") + random.normal(0, 8, 400) > 80) * 1
    )


@pytest.fixture(scope="module")
def result(frame, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("empty"))
        result = explain(frame, "sold", **QUICK)
    assert not list(folder.iterdir())
    return result


@pytest.fixture
def model_file(result, folder):
    result.save("out")
    return "out/downloads/model.safetensors"


def test_a_classifier_is_judged_and_described_in_the_users_words(result):
    summary, said = result.summary, " ".join(result.findings)
    assert (summary["verdict"], summary["split"], summary["suspected_leaks"]) == ("learned", "random", [])
    assert min(summary["auc"], summary["boosting_auc"]) > 0.9 and summary["log_loss"] < 0.35
    assert "the odds of sold rise" in said.partition("As size rises")[2].partition(". ")[0]
    assert "Where colour is red rather than" in said
    assert "<iframe sandbox" in result._repr_html_()


def test_labels_probabilities_and_explanations_agree_with_the_workbook(result, frame, model_file):
    predictor, rows = load_predictor(model_file), frame.iloc[np.array(result.rows) - 1]
    assert predictor.classes_.tolist() == [0, 1]
    assert (predictor.predict(rows) == rows["sold"]).mean() == result.summary["score"]
    chances, explanation = predictor.predict_proba(rows)[:, 1], predictor.explain(rows)
    np.testing.assert_allclose(explanation.values, result.explanation.values, atol=1e-6)
    np.testing.assert_allclose(
        1 / (1 + np.exp(-explanation.base_values - explanation.values.sum(1))), chances, 1e-4
    )
    sheet = pd.read_excel("out/downloads/attributions.xlsx", engine="openpyxl")
    assert (sheet["key"].tolist(), sheet["predicted"].tolist()) == (
        [*rows["key"]],
        [*predictor.predict(rows)],
    )
    np.testing.assert_allclose(sheet["probability"], chances, 1e-5)


def test_another_models_background_is_not_used(frame, model_file):
    other = explain(frame, "size", **QUICK, refit=True)
    assert "background of 400 rows" in other.predictor.explain(frame[:1]).method
    Path("out/downloads/background.safetensors").write_bytes(
        other.files[Path("downloads/background.safetensors")]
    )
    assert "the training rows' average" in load_predictor(model_file).explain(frame[:1]).method


def test_unfamiliar_cells_are_counted(result, frame):
    with pytest.warns(
        UserWarning, match='1 row with a value far .* "size"; 2 rows with an unseen .* "colour"'
    ):
        result.predictor.predict(frame[:3].assign(size=[95, 500, 50], colour=["RED", "pink", "grey"]))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_command_writes_every_row_in_order(glassnet, result, frame, model_file, suffix):
    new = frame[::-7].drop(columns="sold").assign(zip="007").rename(columns=str.title)
    Path("new.csv").write_text("New rows\n\n" + new.to_csv(index=False, sep=";", decimal=","))
    glassnet("predict", model_file, "new.csv", "--out", f"new rows.{suffix}", "--explain")
    read = {"csv": pd.read_csv, "xlsx": pd.read_excel}.get(suffix)
    written = read(f"new rows.{suffix}", dtype={"Zip": str}) if read else pd.read_parquet("new rows.parquet")
    added = [
        "prediction",
        "probability 0",
        "probability 1",
        "shapley size",
        "shapley colour",
        "shapley noise",
    ]
    assert [*written] == [*new, *added]
    assert (
        written[["Key", "Size", "Zip"]].to_numpy().tolist() == new[["Key", "Size", "Zip"]].to_numpy().tolist()
    )
    expected = [getattr(result.predictor, x)(new) for x in ("predict", "predict_proba", "explain")]
    np.testing.assert_allclose(
        written[added].astype(float), np.column_stack([*expected[:2], expected[2].values]), atol=1e-6
    )
    assert ("'=1+1" if suffix == "csv" else "=1+1") in {*written["Colour"]}
    if suffix == "xlsx":
        assert "f" not in {x.data_type for row in openpyxl.load_workbook("new rows.xlsx").active for x in row}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["MODEL", "new.csv", "--out", "new.csv"], "is the table itself"),
        (["MODEL", "new.csv", "--out", "x.json"], "must end in"),
        (["MODEL", "short.csv", "--out", "x.csv"], 'short.csv: no column "noise"'),
        (["MODEL", "new.csv", "--out", "x.csv", "epochs=3"], 'no setting "epochs"'),
        (["new.csv", "new.csv", "--out", "x.csv"], "not a table model"),
        (["out/downloads/background.safetensors", "new.csv", "--out", "x.csv"], "not a table model"),
    ],
)
def test_a_mistake_is_named(glassnet, frame, model_file, words, message):
    frame.to_csv("new.csv", index=False), frame.drop(columns="noise").to_csv("short.csv", index=False)
    with pytest.raises(SystemExit, match=f"^error: .*{message}"):
        glassnet("predict", *(model_file if word == "MODEL" else word for word in words))
    assert not list(Path().glob("x.*"))


def test_the_mlflow_model_is_listed_registered_served_and_complete(result, frame, model_file, folder):
    client, _ = runs_in(folder)
    run_id = publish(client, Path("out"))
    client.delete_tag(run_id, "glassnet.files"), publish(client, Path("out"))
    (logged,) = client.search_logged_models([client.get_run(run_id).info.experiment_id])
    client.create_registered_model("flats")
    client.create_model_version("flats", f"models:/{logged.model_id}", run_id, model_id=logged.model_id)
    place = client.get_model_version_download_uri("flats", "1")
    model, rows = mlflow.pyfunc.load_model(place), frame[:9][["size", "colour", "noise"]]
    assert (logged.status, model.metadata.get_input_schema().input_names()[3:]) == ("READY", [*rows])
    expected = result.predictor.predict(rows).tolist()
    for given in frame[:9], rows.to_numpy(), rows.to_dict("list"), rows.to_dict("records"):
        assert model.predict(given).tolist() == expected
    assert model.predict(rows.iloc[0].to_dict()).tolist() == expected[:1]

    with serving(
        "mlflow", "models", "serve", "-m", place, "--env-manager", "local", "--host", "127.0.0.1"
    ) as address:

        def ask(**body):
            return requests.post(f"{address}/invocations", json=body, timeout=60).json()["predictions"]

        assert ask(dataframe_split=rows.to_dict("split")) == ask(inputs=rows.to_dict("list")) == expected
        chances = ask(dataframe_records=rows.to_dict("records"), params={"probabilities": True})
        np.testing.assert_allclose(pd.DataFrame(chances), result.predictor.predict_proba(rows))

    (wheel,) = folder.glob("mlartifacts/*/models/**/*.whl")
    assert f"wheels/{wheel.name}" in (wheel.parents[1] / "requirements.txt").read_text()
    zipfile.ZipFile(wheel).extractall("site")
    program = (
        "import sys, glassnet.studies.table.predictor as p, json\n"
        f"p._load_pyfunc('../{model_file}').predict({rows.to_dict('list')})\n"
        "own = [x for x in sys.modules.values() if x.__name__[:8] == 'glassnet' and 'site' in x.__file__]\n"
        "held = (y for x in own for y in vars(x).values())\n"
        "homes = (getattr(y, '__module__', None) or getattr(y, '__name__', '') for y in held)\n"
        "print(json.dumps([len(own), [str(x).partition('.')[0] for x in homes]]))"
    )
    count, used = json.loads(subprocess.check_output([sys.executable, "-c", program], cwd="site"))
    assert count > 5
    assert {*used} & {*sys.modules} - {*sys.stdlib_module_names, "glassnet", "pydantic_core"} <= {*NEEDED}


def test_a_fitted_pipeline_is_explained_on_its_own_columns(frame):
    encode = make_column_transformer((OneHotEncoder(), ["key", "colour"]), remainder="passthrough")
    inputs = frame[["size", "key", "colour"]]
    model = make_pipeline(encode, LogisticRegression(max_iter=500)).fit(inputs, frame["sold"])
    result = explain(frame, "sold", model, max_rows=20)
    explanation, rows = result.explanation, inputs.iloc[np.array(result.rows) - 1]
    assert (result.predictor, explanation.feature_names) == (model, ["key", "size", "colour"])
    assert result.summary["ranking"] == ["size", "colour", "key"]
    np.testing.assert_allclose(
        explanation.base_values + explanation.values.sum(1), model.predict_proba(rows)[:, 1]
    )
    assert "if it has seen these rows" in result.findings[0]


def test_an_estimator_that_is_not_fitted_never_sees_its_test_rows(frame):
    result = explain(
        frame.drop(columns="colour"), "noise", RandomForestRegressor(10, random_state=0), repeats=2
    )
    assert (result.summary["verdict"], result.summary["score"] < 0.1) == ("nothing", True)


def test_a_function_must_give_probabilities(frame):
    with pytest.raises(GlassnetError, match="must give probabilities"):
        explain(frame, "sold", lambda rows: rows["size"])


def test_a_test_file_holds_the_test_rows_and_a_leak_comes_first(frame, folder):
    frame = frame.assign(buyer=frame["colour"].where(frame["sold"] == 1), sold=frame["sold"] == 1)
    frame[:300].to_csv("train.csv", index=False), frame[300:].iloc[:, ::-1].to_parquet("test.parquet")
    result = explain("train.csv", "sold", test_file=Path("test.parquet"), **QUICK)
    assert (result.summary["split"], result.rows) == ("test_file", [*range(1, 101)])
    assert result.summary["suspected_leaks"] == ["buyer"] and result.findings[0].startswith(
        "buyer gives sold away"
    )
    assert result.predictor.predict(frame).dtype == bool


def test_copied_noise_has_taught_nothing_and_a_rare_class_has(frame):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 6)), columns=[*"abcdey"])
    copied = explain(pd.concat([noise[:100]] * 4), "y", repeats=2, compare=False).summary
    assert (copied["verdict"], copied["split"]) == ("nothing", "group")
    assert copied["score"] < 0.1 < 0.5 < copied["random_split_score"]
    rare = explain(noise.assign(y=noise["a"] + noise["y"] > 2.4), "y", **QUICK).summary
    assert rare["verdict"] == "learned" and rare["score"] < 0.97
