"""Train one transformer on modular addition."""

from pipeline.studies.modular.train import train

from .runner import run

if __name__ == "__main__":
    run(train)
