"""Time glassnet beside its peers, and print a Markdown table: `python -m benchmarks [GROUP ...]`."""

import os
import sys
from importlib import import_module

from glassnet.base.process import stay_offline
from glassnet.reporting.words import duration

COMPARED = ["training", "shapley", "networks", "runs"]
TIMED = ["pipeline", "command"]
GROUPS = [*COMPARED, *TIMED, "accuracy"]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_comparisons(groups: list[str]) -> None:
    print_row("Work", "Peer", "glassnet", "Peer's time", "Ratio", "Target", "Agreement")
    print_row(*["---"] * 7)
    for group in groups:
        for row in import_module(f"benchmarks.{group}").comparisons():
            ratio = f"{row.ratio:,.0f}×" if row.ratio >= 100 else f"{row.ratio:.3g}×"
            target = (
                "–" if row.target is None else f"{row.target:.3g}×" + " **missed**" * (row.ratio < row.target)
            )
            print_row(
                row.work,
                row.peer,
                duration(row.seconds),
                duration(row.peer_seconds),
                ratio,
                target,
                row.agreement,
            )


def print_processes(groups: list[str]) -> None:
    print("\n| Process | Time | Peak memory |\n| --- | --- | --- |")
    for group in groups:
        for work, seconds, gigabytes in getattr(import_module("benchmarks.processes"), f"{group}_timings")():
            print_row(work, duration(seconds), f"{gigabytes:.2f} GB" if gigabytes else "")


if __name__ == "__main__":
    stay_offline()
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    wanted = sys.argv[1:] or GROUPS
    if unknown := set(wanted) - set(GROUPS):
        sys.exit(f"no benchmark {', '.join(unknown)}; choose from {', '.join(GROUPS)}")
    if compared := [group for group in wanted if group in COMPARED]:
        print_comparisons(compared)
    if timed := [group for group in wanted if group in TIMED]:
        print_processes(timed)
    if "accuracy" in wanted:
        print()
        for cells in import_module("benchmarks.accuracy").rows():
            print_row(*cells)
