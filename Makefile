# The published figures come from the version in .python-version, but any later one works.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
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
	$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 14) else "glassnet needs Python 3.14 or later; try: make PYTHON=python3.14")'
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --requirement requirements.lock
	$(BIN)/pip install --no-deps --no-build-isolation --editable .
	touch $@
