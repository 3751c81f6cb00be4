PYTHON ?= python3
BIN := .venv/bin
# DVC starts each stage with the first `python` on the PATH.
export PATH := $(CURDIR)/$(BIN):$(PATH)
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: repro setup test lint bench

repro: setup
	$(BIN)/dvc repro

setup: .venv/installed

test: setup
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist loadgroup

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: setup
	$(BIN)/pip install --quiet --constraint requirements.lock --no-build-isolation --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ONLY)

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else "glassnet needs Python 3.11 to 3.13; try: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.lock
	$(BIN)/pip install --no-deps --no-build-isolation --editable .
	touch $@
