"""Whatever state the caller has put torch in, glassnet's own work runs in the usual one."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

_COUNTING = threading.Lock()
_callers_dtypes: list[torch.dtype] = []  # one for each call that is running; the first is the caller's own

if hasattr(
    os, "register_at_fork"
):  # OpenMP's threads do not survive a fork, and the child would wait for them
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


@contextmanager
def usual_torch() -> Iterator[None]:
    """The default dtype belongs to the whole process, so the last thread to leave puts it back."""
    with _COUNTING:
        _callers_dtypes.append(torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
    on_cpu = nullcontext() if torch.get_default_device().type == "cpu" else torch.device("cpu")
    try:
        with (
            torch.inference_mode(False),
            torch.enable_grad(),
            on_cpu,
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
        ):
            yield
    finally:
        with _COUNTING:
            dtype = _callers_dtypes.pop()
            if not _callers_dtypes:
                torch.set_default_dtype(dtype)
