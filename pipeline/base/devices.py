"""Where the arithmetic runs, and when it gives the same bytes."""

from collections.abc import Iterable
from pathlib import Path

import torch

from .errors import GlassnetError
from .files import digest, digest_files
from .fingerprint import fingerprint
from .settings import Device, Settings


def pick_device(wanted: Device) -> torch.device:
    available = torch.cuda.is_available()
    if wanted == "cuda" and not available:
        raise GlassnetError('device is "cuda", but PyTorch finds no CUDA GPU here; set device to auto or cpu')
    return torch.device("cuda" if available and wanted != "cpu" else "cpu")


def training_key(settings: Settings, code: str, data: Iterable[Path] = ()) -> str:
    """Differs whenever a training's bytes may: with its settings, its code, its data or the rounding."""
    rounding = pick_device(settings.model_dump()["device"]).type, torch.get_num_threads(), torch.__version__
    return digest([settings, rounding, fingerprint(Path(code).resolve()), digest_files(data)])
