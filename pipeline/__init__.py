"""Train small neural networks, then show with evidence how they work."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.inspection import inspect
    from .api.models import load_checkpoint
    from .api.modular import train_modular
    from .api.shapley import shapley_interactions, shapley_values
    from .api.tables import explain
    from .studies.table.predictor import load_predictor

__all__ = [
    "explain",
    "inspect",
    "load_checkpoint",
    "load_predictor",
    "shapley_interactions",
    "shapley_values",
    "train_modular",
]
_HOMES = {
    "explain": ".api.tables",
    "inspect": ".api.inspection",
    "load_checkpoint": ".api.models",
    "load_predictor": ".studies.table.predictor",
    "train_modular": ".api.modular",
}

# An idle OpenMP thread spins for milliseconds by default, which slows training tenfold on a busy laptop.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")


def __getattr__(name: str) -> Any:
    """Imported on first use, since torch and shap take seconds that `glassnet --help` should not."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".api.shapley"), __name__), name)


def __dir__() -> list[str]:
    return __all__
