"""Train a network and a linear baseline on every split of a table."""

from pipeline.studies.table.train import train

from .runner import run

if __name__ == "__main__":
    run(train)
