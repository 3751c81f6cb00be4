"""The real `dvc repro`, on the small preset."""

import json
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import requests

from tests.processes import runs_in, serving, wait_for

pytestmark = pytest.mark.xdist_group("workspace")


def read(workspace, name):
    return json.loads((workspace.folder / name).read_text())


def stale(workspace):
    return set(json.loads(workspace.run("dvc status --json")))


def test_the_wheel_installs_no_generic_name(site):
    assert {x.name for x in site.iterdir() if x.suffix != ".dist-info"} == {"bin", "glassnet"}


def test_a_second_repro_runs_nothing(workspace):
    assert workspace.repro() == set()
    assert workspace.run("git status --porcelain") == ""


def test_the_results_are_in_reports_and_in_mlflow(workspace):
    metrics = read(workspace, "reports/metrics.json")
    adder = metrics["modular-0"]
    assert adder["test_accuracy"] == 1
    assert max(adder["restricted_test_loss"], adder["hybrid_test_loss"]) < adder["original_test_loss"]
    assert metrics["wedge"]["score"] > metrics["wedge"]["baseline_score"]

    client, runs = runs_in(workspace.folder)
    first_commit = workspace.run("git rev-list --max-parents=0 HEAD").strip()
    for name, curve in ("modular-0", "restricted_loss"), ("body_fat", "train_loss"), ("wedge", "train_loss"):
        run = [run for run in runs if run.info.run_name.startswith(name)][-1]
        assert run.data.metrics.items() >= metrics[name].items()
        assert (run.info.status, run.data.params["seed"]) == ("FINISHED", "0")
        assert run.data.tags["mlflow.source.git.commit"] == first_commit
        assert len(client.get_metric_history(run.info.run_id, curve)) > 5
        for kind in "figures", "downloads":
            files = {f"{kind}/{x.name}" for x in (workspace.folder / "reports" / kind / name).iterdir()}
            files -= {
                "downloads/attributions.xlsx",
                "downloads/rows.html",
                "downloads/background.safetensors",
            }
            assert {x.path for x in client.list_artifacts(run.info.run_id, kind)} == files
        assert "downloads/model.safetensors" in files


def test_the_page_shows_every_claim_whether_it_holds_or_not(workspace, read_page):
    claims, text = read(workspace, "reports/claims.json"), read_page(workspace.folder / "reports/index.html")
    assert all(list(claim) == ["claim", "source", "published", "measured", "holds"] for claim in claims)
    holds = {claim["claim"]: claim["holds"] for claim in claims}
    assert holds["Shapley values of the central, new, sunny flat"]
    assert not holds["Shapley values of the rural, old, sunny flat"]  # the chapter's sign error
    assert f"{sum(holds.values())} of the {len(claims)} published claims hold with preset=small" in text
    assert [claim for claim in holds if claim not in text] == []
    assert (
        text.index("grokking")
        < text.index("The algorithm")
        < text.index("score(c) =")
        < text.index("body fat")
    )
    assert "all 252 rows" in read_page(workspace.folder / "reports/downloads/body_fat/rows.html")


def test_comments_bars_and_stray_files_rerun_nothing_and_a_figure_only_draws_again(workspace, tmp_path):
    copy = replace(workspace, folder=shutil.copytree(workspace.folder, tmp_path / "copy"))
    for folder in "pipeline", "conf", "data/results/modular-0/training", "reports/figures":
        (copy.folder / folder / ".DS_Store").write_text("view")
    assert stale(copy) == set()
    with (
        copy.edited("pipeline/modular/training.py", "# A dead", "# An idle"),
        copy.edited("pipeline/tracking/monitor.py", "delay=1", "delay=2"),
        copy.edited("pipeline/reporting/figures/grokking.py", "Weight norm", "Size of the weights"),
    ):
        assert copy.repro() == {"body_fat", "configure", "present@modular-0", "report", "track"}


def test_dvc_reads_a_fresh_clone_with_a_named_transformer(workspace, tmp_path):
    workspace.run(f"git clone . '{tmp_path}/clone'")
    clone = replace(workspace, folder=tmp_path / "clone")
    assert "stages.step" not in clone.run("dvc repro --dry --allow-missing")
    assert "stages.step modular-0 train" in clone.run("dvc repro --dry --force")
    (answers := clone.folder / "data/raw/own.csv").write_text("0,1,2\n1,2,0\n2,0,1\n")
    study = (
        "transformers: {own: {operation: data/raw/own.csv, architecture: mlp, activation: gelu, epochs: 20}}"
    )
    with clone.edited("params.yaml", "transformers: {}", study):
        assert "transformers.own.epochs" in clone.run("dvc params diff")
        assert '"train_transformer@own" -> "analyze_transformer@own"' in clone.run("dvc dag --dot")
        clone.run("dvc repro present_transformer@own")
        assert read(clone, "data/reports/own/summary.json")["epochs"] == 20
        answers.write_text("0,1,2\n1,2,0\n2,0,0\n")
        assert "train_transformer@own" in clone.repro("dvc repro train_transformer@own")


def test_an_edit_to_conf_reruns_what_it_affects(workspace):
    with workspace.edited(
        "conf/hybrids/default.yaml", "combinations: []", "combinations: [[mlp, attention]]"
    ):
        assert workspace.repro() == {
            "configure",
            "hybridize@modular-0",
            "present@modular-0",
            "report",
            "track",
        }
        assert "hybrid_attention_mlp_test_loss" in read(workspace, "reports/metrics.json")["modular-0"]
    workspace.run("git checkout . && dvc checkout")


def test_the_same_settings_give_the_same_bytes(workspace):
    before = (workspace.folder / "dvc.lock").read_text()
    stages = {"train@modular-0", "analyze@modular-0", "train_table@body_fat", "body_fat"}
    assert workspace.repro(f"dvc repro --force --single-item {' '.join(stages)}") == stages
    assert (workspace.folder / "dvc.lock").read_text() == before


def test_a_corrected_input_stays_and_a_removed_study_leaves_nothing(workspace, tmp_path):
    copy = replace(workspace, folder=shutil.copytree(workspace.folder, tmp_path / "copy"))
    file, params = copy.folder / "data/raw/body-fat.xlsx", copy.folder / "params.yaml"
    pd.read_excel(file, engine="openpyxl").replace({"height": {29.5: 69.5}}).to_excel(file, index=False)
    corrected = file.read_bytes()
    assert "prepare_table@body_fat" in copy.repro("dvc repro prepare_table@body_fat")
    copy.run("dvc checkout --force || true")
    assert file.read_bytes() == corrected

    (copy.folder / "reports/figures/mine").mkdir()
    params.write_text(params.read_text().replace("  body_fat:", "  men:"))
    assert list(copy.folder.glob("[dr]*/*/body_fat"))
    copy.run("dvc repro configure")
    assert not list(copy.folder.glob("[dr]*/*/body_fat"))
    assert (copy.folder / "reports/figures/mine").exists()


def test_an_impossible_value_stops_before_any_training(workspace):
    with workspace.edited("params.yaml", "train_fraction: null", "train_fraction: 1.5"):
        output = workspace.run("dvc repro", succeeds=False)
    assert "task.train_fraction cannot be 1.5" in output
    assert output.count("Running stage") == 1
    workspace.run("dvc repro configure")


def test_queued_experiments_reach_the_same_store(workspace):
    workspace.run("dvc exp run --queue -S classifiers.wedge.shape=curved && dvc exp run --run-all")
    client, runs = runs_in(workspace.folder)
    (run,) = (run for run in runs if run.data.params.get("points.shape") == "curved")
    assert len(client.list_artifacts(run.info.run_id, "figures")) == 2
    assert workspace.run("git status --porcelain") == ""
    assert "body-fat.xlsx" not in workspace.run("git log --all --name-only --format=")


def test_the_ui_shows_the_results_after_a_move_and_without_the_store(workspace, browser, tmp_path):
    moved = shutil.copytree(
        workspace.folder, tmp_path / "moved", ignore=shutil.ignore_patterns("mlflow.db", "mlartifacts")
    )
    printed = tmp_path / "printed"
    with (
        printed.open("w") as log,
        serving("glassnet", "ui", cwd=moved, env=workspace.environment, stdout=log) as address,
    ):
        (run,) = (run for run in runs_in(address)[1] if run.info.run_name.startswith("modular-0"))
        figure = requests.get(
            f"{address}/get-artifact",
            {"run_uuid": run.info.run_id, "path": "figures/hybrids.png"},
            timeout=60,
        )
        assert figure.content == (moved / "reports/figures/modular-0/hybrids.png").read_bytes()
        browser.get(re.search(r"http://\S+", printed.read_text())[0])
        wait_for(lambda: browser.find_elements("css selector", ".scatterlayer .js-line"))
        assert "train_loss" in browser.execute_script("return document.body.innerText")
        browser.get("about:blank")
