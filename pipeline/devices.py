"""Where the arithmetic runs."""

import torch

from .errors import GlassnetError
from .validation import Device


def pick_device(wanted: Device) -> torch.device:
    available = torch.cuda.is_available()
    if wanted == "cuda" and not available:
        raise GlassnetError('device is "cuda", but PyTorch finds no CUDA GPU here; set device to auto or cpu')
    return torch.device("cuda" if available and wanted != "cpu" else "cpu")
