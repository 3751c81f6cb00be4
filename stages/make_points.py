"""Generate and split a seeded 2-D data set."""

from pipeline.studies.classifier.prepare import prepare

from .runner import run

if __name__ == "__main__":
    run(prepare)
