import shutil

import hydra
import pytest

from glassnet.base.errors import GlassnetError
from glassnet.base.workspace import SHIPPED
from glassnet.configuration.compose import compose
from glassnet.configuration.keys import Keys, parse_overrides, short_name
from glassnet.configuration.params import read_params
from glassnet.studies.kinds import KINDS
from glassnet.studies.study import split_seeds

TABLE = {"file": "x.csv", "target": "y"}


@pytest.fixture
def resolve(tmp_path):
    """The shipped params.yaml with one piece of text replaced."""

    def edited(old="", new=""):
        (tmp_path / "params.yaml").write_text((SHIPPED / "params.yaml").read_text().replace(old, new, 1))
        return read_params(tmp_path / "params.yaml").resolve()

    return edited


def test_a_users_value_wins_over_the_preset_which_wins_over_the_group():
    assert compose("modular", {})["task"] == {
        "operation": "add",
        "modulus": 113,
        "train_fraction": 0.3,
    }
    assert compose("modular", {"preset": "thesis"})["task"]["train_fraction"] == 0.7
    assert compose("modular", {"train_fraction": 0.5}, {"preset": "thesis"})["task"]["train_fraction"] == 0.5
    assert compose("modular", {"epochs": 5}, {"training.epochs": 6})["training"]["epochs"] == 6


@pytest.mark.parametrize("kind", KINDS)
def test_short_names_are_unambiguous(kind):
    keys = Keys(KINDS[kind].settings)
    names = [short_name(name) for name in [*keys.types, *keys.choices]]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("wieght_decay=1", 'no setting "wieght_decay"; did you mean "weight_decay"'),
        ("modulus=1", "task.modulus cannot be 1"),
        ("modulus=100000", "less than or equal to 720"),
        ("d_mlp=1000000", "model.d_mlp cannot be"),
        ("train_fraction=1e-9", "no pair to train on"),
        ("learning_rate=nan", "training.learning_rate cannot be"),
        ("preset=tesis", 'did you mean "thesis"'),
        ("combinations=[[mpl]]", "hybrids.combinations cannot be 'mpl'"),
        ("device=gpu", "'auto', 'cpu' or 'cuda'"),
        ("epochs", "not of the form key=value"),
    ],
)
def test_a_mistake_is_named(argument, message):
    with pytest.raises(GlassnetError, match=message):
        compose("modular", parse_overrides([argument]))


def test_a_model_too_large_to_analyse_is_refused():
    with pytest.raises(GlassnetError, match="limit is 300,000,000"):
        compose("modular", {"modulus": 509, "d_mlp": 4096})


@pytest.mark.parametrize("name", ["${oc.env:HOME}", "007", "=1+1", "a, b", "yes", "???"])
def test_a_column_name_stays_text(name, resolve):
    assert compose("table", TABLE, parse_overrides([f"target={name}"]))["target"] == name
    assert resolve("body fat brozek", f"'{name}'")["body_fat"]["target"] == name


def test_a_mistyped_key_in_conf_is_named(tmp_path):
    shutil.copytree(SHIPPED / "conf", tmp_path / "conf")
    with (tmp_path / "conf/training/default.yaml").open("a") as group:
        group.write("epocs: 3\n")
    with pytest.raises(GlassnetError, match=r'"training\.epocs"; did you mean "training\.epochs"'):
        compose("modular", {}, conf=tmp_path / "conf")


def test_composing_leaves_the_callers_hydra_alone(tmp_path):
    (tmp_path / "own.yaml").write_text("x: 1")
    shutil.copytree(SHIPPED / "conf", tmp_path / "conf")
    with hydra.initialize_config_dir(str(tmp_path), version_base=None):
        assert compose("modular", {}, conf=tmp_path / "conf")["seed"] == 0
        assert hydra.compose("own").x == 1


def test_params_lists_one_transformer_for_each_seed(resolve):
    studies = resolve("learning_rate: null", "learning_rate: 1e-05")  # as DVC writes it
    assert [
        (x["seed"], x["training"]["learning_rate"]) for name, x in studies.items() if "modular" in name
    ] == [(0, 1e-5), (1, 1e-5), (2, 1e-5)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tables:", "table:", 'did you mean "tables"'),
        ("[0, 1, 2]", "[0, 0]", "repeats a seed"),
        ("  modulus: null", "  device: cpu", "set once, at the top"),
        ("  wedge:", "  my wedge:", "cannot be named"),
        ("shape: wedge", "shap: wedge", 'study wedge: no setting "shap"'),
    ],
)
def test_a_mistake_in_params_is_named(resolve, old, new, message):
    with pytest.raises(GlassnetError, match=message):
        resolve(old, new)


def test_neighbouring_seeds_share_no_split():
    assert split_seeds(3, 1) == [3]
    assert split_seeds(3, 20)[:5] == split_seeds(3, 5)
    assert len({*split_seeds(0, 20), *split_seeds(1, 20)}) == 40
