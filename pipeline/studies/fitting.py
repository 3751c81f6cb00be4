"""Train a study's networks, for tables and for points."""

from collections.abc import Sequence
from functools import partial

from ..base.devices import pick_device, training_key
from ..base.files import files_under
from ..base.settings import Device, Seed, Settings, Task
from ..networks.models import Examples, TrainedNetwork
from ..networks.settings import Network
from ..networks.training import train_networks
from .study import PREPARED, Study, split_seeds


class Needs(Settings):
    network: Network
    seed: Seed
    device: Device


def fit_networks(
    study: Study, splits: Sequence[Examples], *, task: Task, classes: int, test: Examples | None = None
) -> tuple[list[TrainedNetwork], str]:
    """One network per split, and the key of this training."""
    needs = Needs.of(study.settings)
    key = training_key(needs, __file__, files_under(study.results / PREPARED))
    epochs, may_stop_sooner = needs.network.epochs, needs.network.early_stopping
    with study.monitor.training(study, needs, key, epochs=epochs, may_stop_sooner=may_stop_sooner) as show:
        trained = train_networks(
            splits,
            needs.network,
            task=task,
            classes=classes,
            seeds=split_seeds(needs.seed, len(splits)),
            device=pick_device(needs.device),
            on_progress=show,
            test=test,
            watch_search=partial(study.monitor.each, "l2_search"),
        )
    return trained, key
