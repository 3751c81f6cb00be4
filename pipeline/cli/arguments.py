"""What each command takes, and its help."""

import argparse
from pathlib import Path
from typing import Any

EXAMPLES = {
    "explain": [
        'glassnet explain men.xlsx --target "body fat"',
        "glassnet explain air.csv --target CO --missing=-200 --drop Date --out air 'hidden=[32,32]'",
    ],
    "predict": ["glassnet predict air/downloads/model.safetensors new.csv --out predicted.xlsx --explain"],
    "inspect": ["glassnet inspect adder.pt", "glassnet inspect model.safetensors --out found operation=S5"],
    "sweep": [
        "glassnet sweep modular preset=classroom weight_decay=1,2 'seed=range(3)'",
        "glassnet sweep body_fat 'hidden=[2],[8],[8,8]' learning_rate=0.01,0.1",
        "glassnet sweep grokking hydra/launcher=submitit_slurm",
    ],
    "ui": ["glassnet ui --port 5050"],
    "init": ["glassnet init my-study && cd my-study && dvc repro"],
}
SETTING = "any setting in conf/, by its short name (epochs) or its full one"


def parse(words: list[str]) -> tuple[str, dict[str, Any]]:
    """The command, and the keywords of its `run`."""
    top = argparse.ArgumentParser(
        prog="glassnet",
        description="Train small neural networks, then show with evidence how they work.",
        epilog=_examples([first for first, *_ in EXAMPLES.values()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        about: dict[str, Any] = {"description": purpose, "epilog": _examples(EXAMPLES[name])}
        return commands.add_parser(name, help=purpose, formatter_class=top.formatter_class, **about)

    explain = add("explain", "train on a table, and explain the model with Shapley values")
    explain.add_argument("file", metavar="TABLE", help="an xlsx, xls, csv, tsv or parquet file")
    explain.add_argument("--target", metavar="NAME", required=True, help="the column to predict")
    explain.add_argument("--sheet", help="a sheet's name or number (default: the first with the target)")
    explain.add_argument("--drop", metavar="NAME", action="append", help="a column to leave out; repeatable")
    explain.add_argument(
        "--missing", metavar="TEXT", action="append", help="a mark of a missing value; repeatable"
    )
    explain.add_argument("--task", choices=["auto", "regression", "classification"], help="default: auto")
    predict = add("predict", "apply a saved table model to new rows")
    predict.add_argument("model", metavar="MODEL", type=Path, help="a model.safetensors that explain wrote")
    predict.add_argument("table", metavar="TABLE", type=Path, help="with the columns that the model reads")
    predict.add_argument("--out", metavar="FILE", type=Path, required=True, help="csv, xlsx or parquet")
    predict.add_argument("--explain", action="store_true", help="add each feature's Shapley value")
    predict.add_argument(
        "overrides", metavar="key=value", nargs="*", default=[], help="how the table is read, such as sheet=2"
    )
    inspect = add("inspect", "find what a trained network computes, and replace it with its formula")
    inspect.add_argument(
        "file", metavar="CHECKPOINT", help="in glassnet's, TransformerLens's, Nanda's or Chughtai's layout"
    )
    for command, kind in (explain, "table"), (inspect, "checkpoint"):
        command.set_defaults(kind=kind)
        command.add_argument("--out", metavar="DIR", type=Path, help="default: glassnet-NAME, after the file")
        command.add_argument("overrides", metavar="key=value", nargs="*", default=[], help=SETTING)

    sweep = add("sweep", "run a study over a grid of settings, and compare the trials")
    sweep.add_argument("name", metavar="STUDY", help="a study in params.yaml, or a sweep in conf/sweep/")
    sweep.add_argument(
        "overrides", metavar="key=a,b", nargs="*", default=[], help=f"{SETTING}, in Hydra's multirun syntax"
    )
    ui = add("ui", "bring MLflow up to date, and serve its UI on 127.0.0.1")
    ui.add_argument("--port", type=int, default=5000, help="default: 5000")
    init = add("init", "create a workspace in which `dvc repro` runs")
    init.add_argument("folder", metavar="DIR", type=Path)

    if not words or words[0] not in commands.choices:
        top.parse_args(words[:1] or ["--help"])  # exits
    # Only a command's own parser lets options stand between its positional arguments.
    return words[0], vars(commands.choices[words[0]].parse_intermixed_args(words[1:]))


def _examples(lines: list[str]) -> str:
    return "\n  ".join(["examples:", *lines])
