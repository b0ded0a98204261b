PYTHON ?= python3
EXTRAS ?= dev
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install run lint test audit bench gallery

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 12) and "Python 3.12 or newer is needed. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[$*]'
	touch $@

install: .venv/installed
	@$(BIN)/python -m compileall -q workbench models

run: install
	$(BIN)/workbench run beta-bernoulli
	$(BIN)/workbench run dirichlet-multinomial
	$(BIN)/workbench run gaussian

lint: .venv/installed-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

audit: install
	$(BIN)/python -m audit $(ONLY)

bench: install .venv/installed-bench,jax
	$(BIN)/python -m benchmarks $(ONLY)

gallery: install
	$(BIN)/python scripts/gallery.py
