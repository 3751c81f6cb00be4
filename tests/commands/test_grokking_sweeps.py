"""Phase diagrams, the confirmation of each grid's best setting, and Power's claims."""

import re
from pathlib import Path

import pytest

from glassnet.base.files import read_json, write_json
from glassnet.reporting.record import Record
from glassnet.sweeps import trial as trials
from glassnet.sweeps.planning import plan_sweep
from glassnet.sweeps.power import power_claims
from glassnet.sweeps.results import SweepResults
from glassnet.sweeps.summary import summarize


def test_a_grid_tells_a_failure_to_fit_from_memorizing_and_from_generalizing(folder, read_page):
    quick = ["preset=small", "architecture=mlp", "modulus=23", "epochs=300", "evaluate_every=10", "seed=0"]
    grid = ["learning_rate=0.00001,0.01", "train_fraction=0.2,0.95", "stop_when_grokked=true"]
    sweep, _ = plan_sweep("training", [*quick, *grid])
    for trial in sweep.points:
        trial.run()
    printed = summarize(sweep)
    assert re.search("does not fit 2, memorizes 1, (groks|generalizes at once) 1", printed)
    assert re.search(r"learning_rate=0.01 train_fraction=0.2 .* never +memorizes: 1", printed)
    assert "Each stripe is one seed" in read_page(sweep.folder / "report.html")
    assert all(trial.seconds_per_epoch > 0 for trial in sweep.points)


def pretend(sweep, epochs_of):
    """Results for every trial, without training."""
    for trial in sweep.points:
        plan = read_json(trial.folder / trials.PLANNED)
        training, seed = plan["settings"]["training"], plan["settings"]["seed"]
        epochs = epochs_of(training["optimizer"], training["learning_rate"], seed)
        metrics = {"grokked_at": epochs, "test_accuracy": 1 if epochs else 0.97}
        Record("", "", {}, metrics, tags={"regime": "groks"}).save(trial.folder)
        write_json(
            trial.folder / trials.TIMES / trials.PACE, 0.04 if training["optimizer"] == "muon" else 0.01
        )
        (trial.folder / "done.txt").write_text(trials._drawing(plan))


def test_methods_are_compared_on_seeds_that_did_not_choose_their_setting(folder, monkeypatch):
    def epochs_of(optimizer, rate, seed):
        if optimizer == "perpendicular" or rate == 0.1:
            return None
        lucky = optimizer == "grokfast" and seed < 100
        return (100 if lucky else {"adamw": 400, "grokfast": 500, "muon": 200}[optimizer]) * (
            1 if rate == 0.01 else 2
        )

    grids = [[f"optimizer={x}"] for x in ("adamw", "grokfast", "muon", "perpendicular")]
    common = ["learning_rate=0.001,0.01,0.1", "seed=0,1", "confirm=100,101,102"]
    shipped = {"study": "modular", "training_only": True, "common": common, "grids": grids}
    monkeypatch.setattr("glassnet.sweeps.planning.read_yaml", lambda _: shipped)
    pretend(sweep := plan_sweep("methods", [])[0], epochs_of)
    pretend(sweep := SweepResults(sweep).with_confirmations(), epochs_of)
    printed = summarize(sweep)
    assert re.search(r"optimizer=grokfast +learning_rate=0.01 +500 +500 +500 +5 s", printed)
    assert re.search(r"optimizer=perpendicular +none succeeded", printed)
    assert (
        "In epochs to grok, optimizer=muon beats the best of optimizer=adamw on all 3 new seeds." in printed
    )
    assert "In seconds, nothing beats" in printed and "edge of the grid" not in printed
    assert "ended at 97.00%" in printed
    assert len(Path(sweep.folder / "trials.csv").read_text().splitlines()) == 1 + 24 + 9


def test_the_command_confirms_the_best_setting(glassnet, capsys):
    glassnet("sweep", "wedge", "epochs=1,100", "confirm=7", "figure_format=svg", "hydra.launcher.n_jobs=1")
    assert re.search(r"grid 1 +epochs=100 ", capsys.readouterr().out)
    assert len([*Path().glob("sweeps/*/figures/outcome.svg")]) == 1


PUBLISHED = {
    ("add", 1): 0.2,
    ("add", 0): 0.8,
    ("subtract", 1): 0.5,
    ("divide", 1): 0.5,
    ("a**3+a*b**2+b", 1): 2,
}


@pytest.mark.parametrize(
    ("change", "failing", "is_open"),
    [
        ({}, [], False),
        ({("add", 0): 0.5}, ["Weight decay"], True),
        ({("add", 1): 0.35, ("add", 0): 0.35}, ["Weight decay"], False),
        ({("subtract", 1): 0.2, ("divide", 1): 0.2}, ["Symmetric"], True),
        ({("add", 1): 0.35, ("add", 0): 2, ("subtract", 1): 0.2, ("divide", 1): 0.2}, ["Symmetric"], False),
        ({("divide", 1): 0.8}, ["a − b needs"], False),
        ({("divide", 1): 2, ("subtract", 1): 2}, ["a − b needs"], True),
        ({("a**3+a*b**2+b", 1): 0.8}, ["a³ + ab² + b"], False),
    ],
)
def test_each_of_powers_claims_holds_as_published_and_can_fail(change, failing, is_open):
    records = [
        Record(
            "",
            "",
            {
                "task": {"operation": operation, "train_fraction": fraction},
                "training": {"weight_decay": decay},
            },
            {},
            tags={"regime": "groks" if fraction >= need or is_lucky else "memorizes"},
        )
        for (operation, decay), need in (PUBLISHED | change).items()
        for fraction in (0.2, 0.35, 0.5, 0.65, 0.8)
        for is_lucky in (False, False, True)
    ]
    claims = [*power_claims(records)]
    failed = [x.claim for x in claims if not x.holds]
    assert [x.is_open for x in claims if not x.holds] == [is_open] * len(failing)
    assert (
        len(claims) == 4
        and len(failed) == len(failing)
        and all(map(str.startswith, failed, failing, strict=True))
    )
