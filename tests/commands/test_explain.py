import json
import re
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import openpyxl
import pandas as pd
import pytest

from glassnet import load_predictor
from glassnet.reporting.table import rows as row_files
from tests.processes import runs_in

QUICK = ["epochs=60", "repeats=2", "hidden=[16]", "batch_size=32"]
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
    assert "figures/importance.png" in [x.path for x in client.list_artifacts(run.info.run_id, "figures")]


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
    text = read_page(folder / "out/rows.html")
    assert [name for name in [*NAMES, target] if name not in text] == []


def explained(glassnet, frame, *words):
    frame.to_csv("table.csv", index=False)
    glassnet("explain", "table.csv", "--target", "price", "--out", "out", "compare=false", *QUICK, *words)
    return json.loads(Path("out/summary.json").read_text())


@pytest.mark.parametrize(("origin", "unit"), [(1e11, 1), (0, 1e50), (1e-190, 1e-200)])
def test_the_unit_and_the_origin_of_a_column_do_not_matter(glassnet, table, origin, unit):
    plain = explained(glassnet, table)
    before = load_predictor("out/downloads/model.safetensors").predict(table)
    moved = table.assign(price=origin + unit * table["price"], size=origin + unit * table["size"])
    summary = explained(glassnet, moved, "numbers=size")
    for name in "score", "baseline_score", "mean_score":
        assert summary[name] == pytest.approx(plain[name], abs=1e-3)
    assert summary["importance"]["size"] / unit == pytest.approx(plain["importance"]["size"], rel=0.01)
    after = load_predictor("out/downloads/model.safetensors").predict(moved)
    np.testing.assert_allclose((after - origin) / unit, before, atol=1)


@pytest.mark.parametrize("log_rows", [False, True])
def test_rows_and_names_stay_in_the_files_that_are_made_for_them(glassnet, table, folder, log_rows):
    table["surname"] = [f"Secret{row % 40}" for row in range(200)]
    table["colour"] = table["colour"].mask(table.index < 4, "SecretColour")
    table["code"] = [f"{1000 + 7 * row}-Secret" if row % 3 else f"{row}" for row in range(200)]
    table["noise"] = ["broken", "ask Secret", *table["noise"][2:].round(2)]
    table.loc[7, "size"] = 123456.0
    explained(glassnet, table, *["log_rows=true"] * log_rows)
    sent = [file for file in folder.glob("mlartifacts/**/*") if file.is_file()]
    assert ({"attributions.xlsx", "rows.html"} <= {file.name for file in sent}) == log_rows
    assert ("background.safetensors" in {file.name for file in sent}) == log_rows

    saved = Path("out/downloads/model.safetensors")
    for file in saved, Path("mlflow.db"), *(x for x in sent if x.suffix not in (".xlsx", ".whl", ".html")):
        assert b"Secret" not in file.read_bytes(), file
    assert re.findall(r"\w*Secret\w*", re.sub(r'src="[^"]*"', "", Path("out/report.html").read_text())) == []
    assert "123,000 in row 9" in (page := Path("out/report.html").read_text()) and "123,456" not in page
    rows = pd.read_excel("out/downloads/attributions.xlsx", "Rows", engine="openpyxl")
    np.testing.assert_allclose(
        load_predictor(saved).predict(table)[rows["row in file"] - 2], rows["predicted"], 1e-5
    )


def test_with_many_classes_the_workbook_is_short_and_a_parquet_file_is_whole(glassnet, table, monkeypatch):
    monkeypatch.setattr(row_files, "MOST_VALUES", 100)
    explained(glassnet, table.assign(price=pd.qcut(table["price"], 5, labels=list("abcde"))))
    sheets = pd.read_excel("out/downloads/attributions.xlsx", None, engine="openpyxl")
    whole, rows = pd.read_parquet("out/downloads/attributions.parquet"), sheets["Rows"]
    wanted = {
        (x["row in file"], f"logit of price = {x[y]}")
        for _, x in rows.iterrows()
        for y in ("actual", "predicted")
    }
    in_workbook = [key in wanted for key in zip(whole["row in file"], whole["output"], strict=True)]
    assert len(whole) == 5 * len(rows)
    pd.testing.assert_frame_equal(sheets["Shapley values"], whole[in_workbook].reset_index(drop=True))


def test_a_table_that_encodes_to_too_many_inputs_is_refused(glassnet):
    levels = np.array([chr(97 + row % 15) for row in range(300)])
    frame = pd.DataFrame(dict.fromkeys(map("c{}".format, range(700)), levels)).assign(
        price=np.arange(300) / 7
    )
    with pytest.raises(SystemExit, match="10,500 inputs in 300 rows"):
        explained(glassnet, frame)


def test_a_page_names_its_preset(glassnet, table):
    explained(glassnet, table, "preset=small")
    assert "preset=small" in Path("out/report.html").read_text()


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
