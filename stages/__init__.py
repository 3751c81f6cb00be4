"""One file per DVC stage. Each runs as `python -m stages.NAME [STUDY]` from the root of the project."""
