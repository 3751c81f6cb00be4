"""Train a study's networks, with a progress bar and live curves."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..devices import pick_device
from ..networks.examples import Examples
from ..networks.settings import Network
from ..networks.training import TrainedNetwork, train_networks
from ..validation import Device, Seed, Settings, Task
from .bars import progress_bar
from .seeds import split_seeds
from .study import Study
from .watch import training_key, watching


class Needs(Settings):
    network: Network
    seed: Seed
    device: Device


def fit_networks(
    study: Study, splits: Sequence[Examples], *, task: Task, classes: int, data: list[Path]
) -> tuple[list[TrainedNetwork], str]:
    """One network per split, and the key of this training. The splits came from the files in `data`."""
    needs, curves = study.read(Needs), defaultdict(list)
    key = training_key(needs, code=["networks/*.py"], data=data)
    with watching(study, needs, key, epochs=needs.network.epochs) as show:

        def on_progress(epoch: int, _epochs: int, losses: dict[str, float]) -> None:
            for name, value in {"epoch": epoch, **losses}.items():
                curves[name].append(value)
            show(curves)

        trained = train_networks(
            splits,
            needs.network,
            task=task,
            classes=classes,
            seeds=split_seeds(needs.seed, len(splits)),
            device=pick_device(needs.device),
            on_progress=on_progress,
            watch_search=lambda stages: progress_bar("choosing the L2 penalty", iterable=stages, leave=False),
        )
    return trained, key
