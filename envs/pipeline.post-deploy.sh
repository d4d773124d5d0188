#!/usr/bin/env bash
# Snakemake runs this in the clone, once it has made the environment.
set -euo pipefail
"$CONDA_PREFIX/bin/python" -m pip install --constraint constraints.txt --editable ".[pipeline,language]"
