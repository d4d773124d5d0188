PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

DEVICE ?= cuda
GPU_TESTS := tests/vision/test_batches.py tests/vision/test_training.py tests/vision/test_remedies.py tests/vision/test_predictors.py tests/language/test_language.py tests/language/test_gemma.py

.PHONY: install run reference test test-all test-gpu lint docs ledger bench

install: .venv/installed

run: .venv/installed
	$(BIN)/snakemake --cores $(CORES) $(ARGS)

# The full-size results again, from the stored runs: no dataset, and no training.
STORED := results/reference
STORED_CONFIG := --configfile $(STORED)/bfloat16.yaml

reference: .venv/installed
	$(BIN)/selgap import $(STORED)/*/runs/*.zip $(STORED_CONFIG)
	$(BIN)/snakemake column columns --cores $(CORES) --config offline=true $(STORED_CONFIG)

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile \
		-m "not (real_data or real_models or browser or slurm or slow or wheel)"

test-all: .venv/installed
	$(BIN)/pytest

# With whatever Python is at hand, and no dataset. docs/performance.md lists what it needs.
test-gpu:
	SELGAP_TEST_DEVICE=$(DEVICE) PYTHONPATH=src $(PYTHON) -m pytest --noconftest -m "not real_models" $(GPU_TESTS)
	PYTHONPATH=src $(PYTHON) -m benchmarks training --made-up --device $(DEVICE) \
		--model $(if $(filter cuda,$(DEVICE)),resnet18,cnn)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/mkdocs build --strict

ledger: .venv/installed
	$(BIN)/python tools/ledger.py $(ARGS)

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
