PYTHON ?= python3
BIN := .venv/bin
PYTEST := -m pytest --numprocesses auto --maxprocesses 6 --dist worksteal

.PHONY: run test test-browser test-lowest lint bench

run: .venv/has-app
	$(BIN)/knn-lab $(ARGS)

test: .venv/has-test
	$(BIN)/python $(PYTEST) --ignore tests/browser $(ARGS)

test-browser: .venv/has-test
	$(BIN)/python $(PYTEST) tests/browser $(ARGS)

# The tests that need no dashboard, on the oldest versions that requirements.txt allows.
test-lowest:
	$(PYTHON) -m venv .venv/lowest
	sed -nE '/^streamlit/d; s/^([a-z-]+)>=([0-9.]+).*/\1~=\2.0/p' requirements.txt > .venv/lowest/pins.txt
	.venv/lowest/bin/pip install -q --disable-pip-version-check -r .venv/lowest/pins.txt pytest pytest-xdist hypothesis openpyxl
	PYTHONPATH="$(CURDIR)" .venv/lowest/bin/python $(PYTEST) tests/core tests/analysis tests/tables tests/project tests/test_commands.py

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "KNN Lab needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/has-app: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check -e .
	@touch $@

.venv/has-%: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check -e '.[$*]'
	@touch $@
