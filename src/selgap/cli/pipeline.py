"""`selgap init` and `selgap run`: the pipeline, from an installed package."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from selgap.files import write_text
from selgap.study import workflow


def init(folder: Annotated[Path, typer.Argument(help="It is made if need be.")]) -> None:
    """Start a study: a folder with the config and the presets, for you to edit."""
    names = (*workflow.CONFIGS, "site.example.yaml")
    if taken := [name for name in names if (folder / name).exists()]:
        raise ValueError(f"{folder / taken[0]} exists already. Give a new folder.")
    for name in names:
        write_text(folder / name, (workflow.FOLDER / name).read_text("utf-8"))
    print(f"Wrote {', '.join(names)} to {folder}/. Run `selgap run` there for the quick preset.")


def run(context: typer.Context) -> None:
    """Run the study in this folder. Arguments go to Snakemake: `cpu`, `-n`, `--profile slurm`."""
    if missing := [name for name in ("snakemake", "torch") if not find_spec(name)]:
        raise ModuleNotFoundError(f"No module named '{missing[0]}'")
    workflow.require_study()
    arguments = [part for given in context.args for part in re.split("(?<=^--profile)=", given)]
    if {"--sdm", "--use-conda"} & set(arguments) and not Path("pyproject.toml").exists():
        raise ValueError("Conda environments are built from a clone of selgap. Run this in one.")
    for place, flag in enumerate(arguments[:-1]):
        if (flag, arguments[place + 1]) == ("--profile", "slurm") and not Path("slurm").is_dir():
            arguments[place + 1] = str(workflow.FOLDER / "profiles/slurm")
    placed = any(re.match("-[cje]|--(cores|jobs|profile|executor)", given) for given in arguments)
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(workflow.FOLDER / "Snakefile")]
    # In place of this process, so that signals and the exit status are Snakemake's own.
    os.execv(sys.executable, [*command, *([] if placed else ["--cores", "all"]), *arguments])
