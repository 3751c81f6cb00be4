"""Time glassnet beside its peers, and print a Markdown table: `python -m benchmarks [GROUP ...]`."""

import os
import sys
from importlib import import_module

from glassnet.reporting.words import duration
from glassnet.tracking.offline import stay_offline

GROUPS = ["training", "shapley", "networks", "runs"]

if __name__ == "__main__":
    stay_offline()
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    if unknown := set(sys.argv[1:]) - set(GROUPS):
        sys.exit(f"no benchmark {', '.join(unknown)}; choose from {', '.join(GROUPS)}")
    print("| Work | Peer | glassnet | Peer's time | Ratio | Target | Agreement |\n" + "|---" * 7 + "|")
    for group in sys.argv[1:] or GROUPS:
        for row in import_module(f"benchmarks.{group}").comparisons():
            target = (
                "–" if row.target is None else f"{row.target:.3g}×" + " **missed**" * (row.ratio < row.target)
            )
            ratio = f"{row.ratio:,.0f}×" if row.ratio >= 100 else f"{row.ratio:.3g}×"
            cells = [
                row.work,
                row.peer,
                duration(row.seconds),
                duration(row.peer_seconds),
                ratio,
                target,
                row.agreement,
            ]
            print("| " + " | ".join(cells) + " |", flush=True)
