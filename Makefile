PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: install run test test-all lint

install: .venv/installed

run: .venv/installed
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile -m "not (real_data or real_models or browser or slurm or slow or wheel)"

test-all: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[pipeline,language,dev]"
	touch $@
