"""Train a 2-D classifier and logistic regression."""

from pipeline.studies.classifier.train import train

from .runner import run

if __name__ == "__main__":
    run(train)
