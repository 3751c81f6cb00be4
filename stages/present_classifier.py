"""Draw and describe a 2-D classifier."""

from pipeline.studies.classifier.present import present
from pipeline.studies.classifier.record import record

from .runner import run

if __name__ == "__main__":
    run(present, record)
