import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from glassnet.base.errors import GlassnetError
from glassnet.base.files import write_json, write_text
from glassnet.configuration.compose import compose
from glassnet.reporting.record import Record
from glassnet.studies.kinds import compute, run_step
from glassnet.studies.modular.train import train
from glassnet.studies.study import Study
from glassnet.tracking import monitor
from glassnet.tracking.publish import publish
from glassnet.tracking.store import open_store
from tests.processes import free_port, in_background, runs_in, serving, wait_for

PUBLISH = """
import pathlib
from glassnet.tracking.publish import publish
from glassnet.tracking.store import open_store
with open_store() as client:
    publish(client, pathlib.Path("{}"))
"""
TRAIN = """
import pathlib, time
from glassnet.base.process import plain_messages
from glassnet.base.files import read_json
from glassnet.studies.modular import train
from glassnet.studies.study import Study
from glassnet.tracking import monitor
monitor.SECONDS_BETWEEN_UPDATES = train.SECONDS_BETWEEN_SAVES = 0.2
monitor.show_losses = lambda *_: time.sleep(0.5)  # so that it is still training when it is stopped
with plain_messages():
    settings = read_json(pathlib.Path("settings.json"))
    train.train(Study.in_folder("adder", settings, pathlib.Path("out"), monitor=monitor.LiveMonitor()))
"""


def recorded(folder, score=0.5):
    write_text(folder / "figures/a.png", "picture")
    curves = [{"epoch": [1, 2], "loss": [3.0, 1.0]}]
    Record(
        "Tests", "a run", {"rate": 1}, {"score": score}, curves, files={"figures": ["figures/a.png"]}
    ).save(folder)
    return folder


def log(folder):
    with open_store() as client:
        return publish(client, folder)


def picture(client, run, folder):
    return Path(client.download_artifacts(run, "figures/a.png", str(folder))).read_text()


def test_publishing_again_adds_nothing_and_a_new_result_is_a_new_run(folder):
    first = log(recorded(folder / "out"))
    write_text(folder / "out/figures/a.png", "redrawn")
    assert log(folder / "out") == first
    client, _ = runs_in(folder)
    assert [(x.step, x.value) for x in client.get_metric_history(first, "loss")] == [(1, 3), (2, 1)]
    assert picture(client, first, folder) == "redrawn"
    assert log(recorded(folder / "out", score=0.6)) != first


def test_figures_open_after_the_folder_has_moved(folder, tmp_path_factory, monkeypatch):
    run = log(recorded(folder / "out"))
    moved = Path(shutil.move(folder, tmp_path_factory.mktemp("elsewhere") / "100% my study?"))
    monkeypatch.chdir(moved)
    with open_store() as client:
        assert picture(client, run, moved) == "picture"


def test_the_users_own_experiments_keep_their_addresses_after_a_move(folder, tmp_path_factory, monkeypatch):
    log(recorded(folder / "out"))
    client, _ = runs_in(folder)
    places = {"mine": "file:///archive/mlartifacts/mine", "beside": f"{folder.as_uri()}/mlartifacts/7"}
    runs = {x: client.create_run(client.create_experiment(x, place)).info for x, place in places.items()}
    monkeypatch.chdir(shutil.move(folder, tmp_path_factory.mktemp("elsewhere") / "study"))
    with open_store() as client:
        for name, run in runs.items():
            assert client.get_experiment_by_name(name).artifact_location == places[name]
            assert client.get_run(run.run_id).info.artifact_uri == run.artifact_uri


def test_a_file_that_the_user_puts_among_the_results_is_not_sent(folder):
    write_text(recorded(folder / "out") / "figures/keep/mine.png", "private")
    run = log(folder / "out")
    assert [x.path for x in runs_in(folder)[0].list_artifacts(run, "figures")] == ["figures/a.png"]


def test_a_deleted_experiment_is_used_again(folder):
    first = log(recorded(folder / "out"))
    client, (run,) = runs_in(folder)
    client.delete_experiment(run.info.experiment_id)
    second = log(recorded(folder / "out", score=0.6))
    assert [run.info.run_id for run in runs_in(folder)[1]] == [second] != [first]


def test_four_processes_can_start_on_a_new_store_at_once(tmp_path):
    folders = [recorded(tmp_path / f"out{index}", score=index) for index in range(4)]
    processes = [
        subprocess.Popen([sys.executable, "-c", PUBLISH.format(x.name)], cwd=tmp_path) for x in folders
    ]
    assert [process.wait() for process in processes] == [0] * 4
    assert sorted(run.data.metrics["score"] for run in runs_in(tmp_path)[1]) == [0, 1, 2, 3]


def test_a_teams_server_gets_everything(folder, monkeypatch, tmp_path_factory):
    shutil.move(folder / "mlflow.db", far := tmp_path_factory.mktemp("server"))
    with serving(
        "mlflow", "server", "--workers", "1", "--backend-store-uri", "sqlite:///mlflow.db", cwd=far
    ) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        run = log(recorded(folder / "out"))
        assert picture(runs_in(address)[0], run, folder) == "picture"
    assert not list(folder.glob("ml*"))


def test_a_server_that_is_down_is_named_and_costs_no_training(folder, monkeypatch, capsys):
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://name:secret@127.0.0.1:{port}")
    monkeypatch.setattr(monitor, "SECONDS_BETWEEN_UPDATES", 0)
    train(
        Study.in_folder(
            "adder",
            compose("modular", {"preset": "small", "epochs": 100}),
            folder,
            monitor=monitor.LiveMonitor(),
        )
    )
    assert (folder / "results/training/model.safetensors").exists()
    assert capsys.readouterr().out.count(f"cannot log to MLflow at http://127.0.0.1:{port}") == 1
    with pytest.raises(GlassnetError, match="does not answer"):
        log(recorded(folder / "out"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_curves_appear_during_training_and_a_resumed_run_adds_each_point_once(
    folder, monkeypatch, capsys, stop
):
    changes = {
        "preset": "small",
        "modulus": 13,
        "d_mlp": 64,
        "epochs": 400,
        "stop_when_settled": False,
        "evaluate_every": 4,
    }
    write_json(folder / "settings.json", settings := compose("training", changes))
    with in_background(sys.executable, "-c", TRAIN, stderr=subprocess.PIPE, text=True) as first:
        wait_for(
            lambda: (
                list(folder.glob(".glassnet/unfinished/*/state*"))
                and any(x.data.metrics for x in runs_in(folder)[1])
            )
        )
        os.killpg(first.pid, stop)
        assert "Traceback" not in first.communicate()[1]
        assert first.returncode

    other = Study.in_folder("adder", compose("modular", changes, {"epochs": 4}), folder / "other")
    monkeypatch.setattr(monitor, "SECONDS_BETWEEN_UPDATES", 1e9)
    train(other)
    assert "resuming" not in capsys.readouterr().out

    monkeypatch.setattr(monitor, "SECONDS_BETWEEN_UPDATES", 0.2)
    compute(study := Study.in_folder("adder", settings, folder / "out", monitor=monitor.LiveMonitor()))
    assert "resuming" in capsys.readouterr().out
    run_step(study, "present")
    log(study.report)
    client, (run,) = runs_in(folder)
    assert run.info.status == "FINISHED"
    assert sorted(x.step for x in client.get_metric_history(run.info.run_id, "test_loss")) == [
        *range(0, 401, 4)
    ]


def test_a_runs_duration_is_its_own_work_whenever_it_is_logged(folder):
    compute(
        study := Study.in_folder(
            "wedge", compose("classifier", {"epochs": 30}), folder / "out", monitor=monitor.LiveMonitor()
        )
    )
    run_step(study, "present")
    seconds = Record.load(study.report).seconds
    for _ in range(2):
        info = runs_in(folder)[0].get_run(log(study.report)).info
        assert 0 < info.end_time - info.start_time == int(1000 * seconds)
        write_text(study.figures / "decision-boundaries.png", "redrawn")


@pytest.mark.parametrize("may_stop_sooner", [False, True])
def test_the_bar_estimates_the_time_left_only_if_the_last_epoch_is_known(may_stop_sooner):
    with monitor.epoch_bar("adder", 40_000, may_stop_sooner=may_stop_sooner, start=1200) as bar:
        assert ("epoch 1,200 of at most 40,000" in str(bar)) == may_stop_sooner == ("<" not in str(bar))
