"""The Hydra application that a launcher runs once for each trial."""

import argparse
import os
import threading
from dataclasses import dataclass

import hydra
import psutil
from hydra.core.config_store import ConfigStore
from omegaconf import MISSING

from ..base.process import start_program
from .launching import kill_tree
from .trial import Trial


@dataclass
class Job:
    trial: str = MISSING


ConfigStore.instance().store("job", Job)


@hydra.main(config_name="job", version_base="1.3")
def run_job(job: Job) -> None:
    start_program()
    Trial(job.trial).run()


def _end_with_the_sweep() -> None:
    """The sweep holds the other end of the standard input, which closes however that process ends."""
    os.read(0, 1)
    kill_tree(psutil.Process())


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_sweep, daemon=True).start()
    # Hydra 1.3 gives argparse a help text that is no string, which Python refuses since 3.14.
    argparse.ArgumentParser._check_help = lambda *_: None  # type: ignore[attr-defined]
    run_job()
