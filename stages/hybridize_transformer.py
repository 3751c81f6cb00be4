"""Compare one transformer with its hand-coded hybrids."""

from pipeline.studies.modular.hybridize import hybridize

from .runner import run

if __name__ == "__main__":
    run(hybridize)
