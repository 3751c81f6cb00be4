import json
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.processes import runs_in

QUICK = ["epochs=60", "repeats=3", "l2_search=[]", "hidden=[8]", "batch_size=32"]
NAMES = ["<script>alert(1)</script>", "=1+1", "$x^$", "${oc.env:HOME}", "a/b \"c\" 'd'", "体脂肪率"]


@pytest.fixture
def table(folder):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"size": random.normal(50, 10, 200), "noise": random.normal(size=200)})
    frame["colour"] = random.choice(["red", "green", "blue"], 200)
    frame["price"] = 3 * frame["size"] + 20 * (frame["colour"] == "red") + random.normal(size=200)
    frame.to_csv("flats.csv", index=False)
    return frame


def test_a_regression_is_explained_and_its_model_predicts_from_mlflow(glassnet, table, folder):
    glassnet("explain", "flats.csv", "--target", "Price", *QUICK)
    summary = json.loads(Path("glassnet-flats/summary.json").read_text())
    assert (summary["task"], summary["target"], summary["rows"], summary["exact"]) == (
        "regression",
        "price",
        200,
        True,
    )
    assert summary["ranking"] == ["size", "colour", "noise"]
    assert min(summary["score"], summary["baseline_score"]) > 0.98

    client, (run,) = runs_in(folder)
    assert (run.info.status, run.data.metrics["score"]) == ("FINISHED", summary["score"])
    model = mlflow.pyfunc.load_model(f"{run.info.artifact_uri}/model")
    sheet = pd.read_excel("glassnet-flats/downloads/attributions.xlsx", engine="openpyxl")
    rows = table.iloc[sheet["row in file"] - 2]
    assert len(rows) == 60
    np.testing.assert_allclose(
        model.predict(rows), sheet[["base value", *summary["features"]]].sum(axis=1), rtol=1e-5
    )
    np.testing.assert_allclose(
        sheet["size"] - sheet["size"].mean(), 3 * (rows["size"] - rows["size"].mean()), atol=6
    )
    assert not list(folder.glob("**/*.pkl"))
    assert "figures/waterfall.png" in [x.path for x in client.list_artifacts(run.info.run_id, "figures")]


def test_users_text_stays_text_everywhere(glassnet, folder, read_page):
    random, file, target = np.random.default_rng(0), "<b>=$x^$ ${oc.env:HOME}.csv", "<i>${oc.env:HOME}=$^$"
    frame = pd.DataFrame(random.normal(size=(120, 6)), columns=NAMES).assign(kind=random.choice(NAMES, 120))
    frame[target] = np.array(NAMES[:3])[np.digitize(frame["=1+1"], [-0.5, 0.5])]
    frame.to_csv(file, index=False)
    glassnet("explain", file, "--out", "out", "--target", target, *QUICK)

    summary = json.loads(Path("out/summary.json").read_text())
    assert (summary["features"], summary["target"], summary["ranking"][0]) == (
        [*NAMES, "kind"],
        target,
        "=1+1",
    )
    cells = [
        x for sheet in openpyxl.load_workbook("out/downloads/attributions.xlsx") for row in sheet for x in row
    ]
    assert {*NAMES} <= {cell.value for cell in cells}
    assert {cell.data_type for cell in cells} == {"s", "n"}
    _, (run,) = runs_in(folder)
    assert (run.data.params["file"], run.data.params["target"]) == (file, target)
    assert mlflow.pyfunc.load_model(f"{run.info.artifact_uri}/model").predict(frame[:9]).tolist() == [
        *frame[target][:9]
    ]
    text = read_page(folder / "out/report.html")
    assert [name for name in [*NAMES, file, target] if name not in text] == []


def test_the_report_says_when_nothing_was_learned(glassnet, table, capsys):
    glassnet("explain", "flats.csv", "--target", "noise", "--drop", "price", "compare=false", *QUICK)
    assert "has learned nothing" in " ".join(capsys.readouterr().out.split())


def test_a_stray_word_and_a_likely_marker_are_named_in_the_terminal(glassnet, table, capsys):
    table["size"], table.loc[:4, "noise"] = ["broken", *table["size"][1:]], -999
    table.assign(id=range(200)).to_csv("flats.csv", index=False)
    glassnet("explain", "flats.csv", "--target", "price", "compare=false", *QUICK)
    said = " ".join(capsys.readouterr().out.split())
    assert "Columns left out: id (identifier)" in said
    assert 'size: 1 cell without a number, such as "broken"' in said
    assert "noise: -999 stands apart in 5 cells" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["flats.csv", "--target", "prize"], 'no column "prize"; did you mean "price"'),
        (["gone.csv", "--target", "price"], "no such file: gone.csv"),
        (["flats.csv", "--target", "price", "epocs=3"], 'did you mean "epochs"'),
        (["flats.csv", "--target", "price", "--task", "regression", "task=auto"], "task is given twice"),
        (["flats.csv", "--target", "price", *QUICK, "optimizer=sgd", "learning_rate=1e6"], "diverged"),
        (["flats.csv", "--target", "price", "--out", "flats.csv"], "is a file"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing_behind(glassnet, table, folder, words, message):
    with pytest.raises(SystemExit, match=f"^error: .*{message}"):
        glassnet("explain", *words)
    assert not list(folder.glob("glassnet-*"))
