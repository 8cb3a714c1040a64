PYTHON ?= python3
BIN := .venv/bin
PYTEST := -m pytest --numprocesses auto --maxprocesses 6 --dist worksteal

.PHONY: run test test-browser lint bench

run: .venv/has-app
	$(BIN)/knn-lab $(ARGS)

test: .venv/has-test
	$(BIN)/python $(PYTEST) --ignore tests/browser $(ARGS)

test-browser: .venv/has-test
	$(BIN)/python $(PYTEST) tests/browser $(ARGS)

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "KNN Lab needs Python 3.15 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/has-app: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check -e .
	@touch $@

.venv/has-%: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check -e '.[$*]'
	@touch $@
