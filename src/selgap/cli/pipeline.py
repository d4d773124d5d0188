"""`selgap init`, `doctor` and `run`: the pipeline, from an installed package."""

import json
import os
import re
import sys
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from selgap.cli.options import Files, Overrides, config_of
from selgap.errors import InputError, printable
from selgap.files import write_text
from selgap.pipeline.config import locations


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


def doctor(
    preset: Annotated[str | None, typer.Argument(help="By default, the config's `preset`.")] = None,
    profile: Annotated[
        str | None,
        typer.Option(help="With `slurm`, also check the cluster and submit short test jobs."),
    ] = None,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait for the test jobs.")] = 45,
    as_json: Annotated[bool, typer.Option("--json", help="Print the checks as JSON.")] = False,
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """Say whether a run can succeed: its data, weights, disk, GPU and cluster. Exits 1 if not."""
    from selgap.pipeline.doctor.examination import examine
    from selgap.pipeline.planning.plan import Plan

    if profile and not profile.rstrip("/").endswith("slurm"):
        raise InputError(f"The doctor knows only `--profile slurm`, and not `{profile}`.")
    study, checks = config_of(configfile, config, preset), []
    for check in examine(Plan(study, study.preset), bool(profile), wait):
        checks.append(check)
        if not as_json:
            print(printable(f"{check.status:8}{check.subject}: {check.finding}"), flush=True)
            if check.remedy:
                print(f"{'':8}{printable(check.remedy)}")
    failed, unknown = (sum(own.status == s for own in checks) for s in ("failed", "unknown"))
    if as_json:
        summary = {"preset": study.preset, "ok": not failed, "checks": list(map(asdict, checks))}
        print(json.dumps(summary, indent=2))
    else:
        undecided = f", and {unknown} could not be decided" if unknown else ""
        print(f"\n{failed} of {len(checks)} checks failed{undecided}.")
    raise typer.Exit(int(bool(failed)))
