"""Read a table, split it, and fit its encoding on the training rows."""

from pipeline.studies.table.prepare import prepare

from .runner import run

if __name__ == "__main__":
    run(prepare)
