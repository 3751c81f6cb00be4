"""Fourier analysis, ablations, causal checks and progress measures of one transformer."""

from pipeline.studies.modular.analyze import analyze

from .runner import run

if __name__ == "__main__":
    run(analyze)
