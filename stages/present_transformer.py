"""Draw and describe one transformer."""

from pipeline.studies.modular.present import present
from pipeline.studies.modular.record import record

from .runner import run

if __name__ == "__main__":
    run(present, record)
