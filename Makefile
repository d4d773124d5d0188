PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: install run test test-all lint bench

install: .venv/installed

run: .venv/installed
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile \
		-m "not (real_data or real_models or browser or slurm or slow or wheel)"

test-all: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/lint-imports

bench: .venv/peers/installed
	.venv/peers/bin/python -m benchmarks $(ARGS)

# An environment of its own that sees the main one, so there is no second torch.
.venv/peers/installed: .venv/installed benchmarks/peers.txt
	$(BIN)/python -m venv .venv/peers
	echo "import site; site.addsitedir('$$(echo $(CURDIR)/.venv/lib/*/site-packages)')" \
		> "$$(echo .venv/peers/lib/*/site-packages)/main.pth"
	.venv/peers/bin/pip install --constraint constraints.txt --requirement benchmarks/peers.txt
	touch $@

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[pipeline,language,dev]"
	touch $@
