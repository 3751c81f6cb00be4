"""The Hydra application that a launcher runs once for each trial."""

from dataclasses import dataclass

import hydra
from hydra.core.config_store import ConfigStore
from omegaconf import MISSING

from ..program import start_program
from .trial import Trial


@dataclass
class Job:
    trial: str = MISSING


ConfigStore.instance().store("job", Job)


@hydra.main(config_name="job", version_base="1.3")
def run_job(job: Job) -> None:
    start_program()
    Trial(job.trial).run()


if __name__ == "__main__":
    run_job()
