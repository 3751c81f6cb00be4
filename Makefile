# The locked torch has no build for a later Python.
PYTHON ?= python$(shell cat .python-version)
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

.venv/installed: requirements.lock pyproject.toml .python-version
	@command -v $(PYTHON) >/dev/null || { echo "make needs $(PYTHON); install it, or name it: make PYTHON=path/to/python"; exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --requirement requirements.lock
	$(BIN)/pip install --no-deps --no-build-isolation --editable .
	touch $@
