"""`selgap init` and `selgap run`: the pipeline, from an installed package."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from selgap.config import locations
from selgap.errors import InputError
from selgap.files import write_text


def init(folder: Annotated[Path, typer.Argument(help="The new study's folder.")]) -> None:
    """Start a study: a folder with a short config.yaml, in which you override the defaults."""
    sources = {"config.yaml": "config.example.yaml", "site.example.yaml": "site.example.yaml"}
    if taken := [name for name in (*locations.CONFIGS, *sources) if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Give a new folder.")
    for name, source in sources.items():
        write_text(folder / name, (locations.FOLDER / source).read_text("utf-8"))
    print(f"Wrote {' and '.join(sources)} to {folder}/. `selgap run` there builds `quick`.")
    print(f"The defaults are in config.yaml and presets.yaml of {locations.FOLDER}.")


def run(context: typer.Context) -> None:
    """Run the study in this folder. Arguments go to Snakemake: `cpu`, `-n`, `--profile slurm`."""
    if missing := [name for name in ("snakemake", "torch") if not find_spec(name)]:
        raise ModuleNotFoundError(f"No module named '{missing[0]}'")
    locations.require_study()
    arguments = [part for given in context.args for part in re.split("(?<=^--profile)=", given)]
    if {"--sdm", "--use-conda"} & set(arguments) and not Path("pyproject.toml").exists():
        raise InputError("Conda environments are built from a clone of selgap. Run this in one.")
    for place, flag in enumerate(arguments[:-1]):
        if (flag, arguments[place + 1]) == ("--profile", "slurm") and not Path("slurm").is_dir():
            arguments[place + 1] = str(locations.FOLDER / "profiles/slurm")
    placed = any(re.match("-[cje]|--(cores|jobs|profile|executor)", given) for given in arguments)
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "--snakefile",
        str(locations.FOLDER / "Snakefile"),
    ]
    # In place of this process, so that signals and the exit status are Snakemake's own.
    os.execv(sys.executable, [*command, *([] if placed else ["--cores", "all"]), *arguments])
