import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from glassnet.base.files import read_json
from glassnet.sweeps.planning import plan_sweep
from tests.processes import in_background, runs_in, wait_for


def trials(folder="."):
    (table,) = Path(folder).glob("sweeps/*/trials.csv")
    return pd.read_csv(table)


def test_a_failed_trial_is_named_and_only_it_runs_again(glassnet, folder, capsys, read_page):
    words = ["sweep", "wedge", "learning_rate=0.1,1e30", "seed=range(2)", "epochs=50", "activation=relu"]
    for _ in range(2):
        with pytest.raises(SystemExit, match=r"2 of 4 trials failed: learning_rate=1e\+30 seed=0"):
            glassnet(*words)
    assert "trials to run: 2 of 4" in capsys.readouterr().out
    assert trials()["status"].str.split(":").str[0].tolist() == ["finished"] * 2 + ["failed"] * 2

    client, runs = runs_in(folder)
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    children = {
        x.info.run_name: x.data.metrics["score"]
        for x in runs
        if x.data.tags.get("mlflow.parentRunId") == parent.info.run_id
    }
    assert len(runs) == 3
    assert children == pytest.approx(
        {f"learning_rate=0.1 seed={seed}": trials()["score"][seed] for seed in (0, 1)}
    )
    assert [x.path for x in client.list_artifacts(parent.info.run_id, "figures")] == ["figures/outcome.png"]
    assert not {"data", "reports"} & {x.name for x in folder.iterdir()}
    assert "2 of 4 trials finished" in read_page(next(folder.glob("sweeps/*/report.html")))


def test_a_sweep_whose_trials_all_fail_has_a_report_that_says_so(glassnet, folder, capsys):
    with pytest.raises(SystemExit, match="1 of 1 trials failed"):
        glassnet("sweep", "wedge", "preset=small", "learning_rate=1e30", "activation=relu")
    page = Path(capsys.readouterr().out.split("The report is ")[1].strip()).read_text()
    assert "0 of 1 trials finished" in page and "preset=small" in page


def test_a_table_that_changes_during_a_sweep_is_not_stored_under_the_old_ones_key(folder):
    def write(slope):
        Path("own.csv").write_text("x,y\n" + "".join(f"{x % 7 / 2},{slope * (x % 7)}\n" for x in range(40)))

    write(1)
    arguments = ["file=own.csv", "target=y", "epochs=5", "repeats=1", "compare=false"]
    (trial,) = plan_sweep("body_fat", arguments)[0].points
    write(-1)
    trial.run()
    assert not trial.has_results and "own.csv changed" in trial.failure
    write(1)
    trial.run()
    assert trial.is_done


@pytest.mark.parametrize("setting", ["operation", "start_from"])
def test_an_edited_input_makes_a_new_trial_and_stops_one_planned_before(folder, train_adder, setting):
    def write(version):
        if setting == "operation":
            Path("own.csv").write_text(f"0,1,2\n1,2,0\n2,0,{version}\n")
        else:
            train_adder(modulus=5, epochs=1 + version).checkpoint().save(Path("own.csv"))

    arguments = [f"{setting}=own.csv", "epochs=2", "d_mlp=128"]
    write(0)
    (before,) = plan_sweep("training", arguments)[0].points
    write(1)
    (after,) = plan_sweep("training", arguments)[0].points
    before.run(), after.run()
    assert after.is_done and not before.has_results and "own.csv changed" in before.failure


def test_the_submitit_launcher_runs_a_table_before_the_pipeline_has(glassnet, folder):
    quick = ["epochs=300", "repeats=2", "compare=false", "max_rows=5"]
    glassnet("sweep", "body_fat", "hidden=[4]", *quick, "hydra/launcher=submitit_local")
    assert trials()["mean_score"][0] > 0.3
    assert list(folder.glob("sweeps/logs/*/.submitit"))
    assert [x.name for x in folder.glob("data/**/*.*")] == ["body-fat.xlsx"]


def is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_a_killed_sweep_resumes_and_ends_with_the_same_bytes(folder, train_adder):
    changes = {"epochs": 3000, "stop_when_settled": False, "d_mlp": 64, "modulus": 13, "evaluate_every": 500}
    words = [
        "glassnet",
        "sweep",
        "training",
        "preset=small",
        "device=cpu",
        *(f"{x}={y}" for x, y in changes.items()),
    ]
    words.append(f"hydra.launcher.n_jobs={os.cpu_count()}")  # so one thread, as in this process
    with in_background(*words) as first:
        wait_for(lambda: list(folder.glob(".glassnet/unfinished/*/state.safetensors")))
        workers = psutil.Process(first.pid).children(recursive=True)
        first.kill()  # the command alone, which has no chance to stop them
        assert workers
        wait_for(lambda: not any(map(is_working, workers)), seconds=10)
    subprocess.run(words, check=True)
    assert "resuming at epoch" in max(folder.glob("sweeps/logs/*/launcher.log")).read_text()

    whole = train_adder(**changes)
    (model,) = folder.glob("sweeps/trials/*/downloads/model.safetensors")
    assert model.read_bytes() == whole.checkpoint().to_bytes()
    assert [run.info.status for run in runs_in(folder)[1]] == ["FINISHED"] * 2


@pytest.mark.parametrize(
    ("name", "count"),
    [("methods", 336), ("power", 195), ("grokking", 36), ("regularizers", 66), ("depth_width", 75)],
)
def test_every_shipped_sweep_is_valid(folder, name, count):
    assert sum(map(len, plan_sweep(name, [])[0].grids)) == count


def test_the_command_line_wins_over_a_shipped_sweep(folder):
    sweep, _ = plan_sweep("grokking", ["task.train_fraction=0.5", "seed=7"])
    assert [point.values for point in sweep.points.values()] == [{"weight_decay": x} for x in ("1", "3", "5")]


def test_a_trial_is_known_by_its_values_and_its_data(folder):
    def keys(*arguments):
        return list(plan_sweep("body_fat", ["file=own.csv", *arguments])[0].points)

    Path("own.csv").write_text("first")
    before = keys("l2=0.1", "seed=0,1")
    assert keys("seed=range(2)", "network.l2=1e-1") == before
    Path("own.csv").write_text("second")
    assert not {*keys("l2=0.1", "seed=0,1")} & {*before}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["modular", "modulus=113,1"], "task.modulus cannot be 1"),
        (["modular", "seed=range(1000000000)"], "limit of 2,000"),
        (["modular", "seed=range(50)", "epochs=range(1,50)"], "limit of 2,000"),
        (["modular", "seed=interval(0,1)"], "lists no values"),
        (["modular", "seed=("], "cannot read"),
        (["modular", "hydra/launcher=ray"], 'no launcher "ray"'),
        (["modular", "seed=1,2", "confirm=2,3"], "seed 2 would both choose"),
        (["modular", "confirm=best"], "confirm takes seeds"),
        (["bodyfat"], 'did you mean "body_fat"'),
    ],
)
def test_a_mistake_stops_the_sweep_before_any_trial(glassnet, folder, words, message):
    with pytest.raises(SystemExit, match=message):
        glassnet("sweep", *words)
    assert not list(folder.glob("sweeps/trials/*/results"))


@pytest.mark.parametrize("name", ["007", "1e3", "body fat", "'CO(GT), in mg'", "true"])
def test_a_sweep_reads_a_value_as_the_other_commands_do(folder, name):
    (trial,) = plan_sweep("body_fat", [f"target={name}"])[0].points
    assert read_json(trial.folder / "settings.json")["settings"]["target"] == name.strip("'")
