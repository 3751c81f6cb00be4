"""Shapley values of a table's model, beside the other attribution methods."""

from pipeline.studies.table.attribute import attribute

from .runner import run

if __name__ == "__main__":
    run(attribute)
