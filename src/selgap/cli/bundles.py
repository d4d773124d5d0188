"""`selgap export` and `selgap import`: taking runs from one machine to another."""

import shlex
import sys
import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer
from rich.filesize import decimal

from selgap.cli.options import Files, Overrides, config_of
from selgap.errors import InputError, printable

if TYPE_CHECKING:
    from selgap.pipeline.planning.plan import Plan

Step = TypeVar("Step")
_OUTCOMES = {
    "finished": "finished jobs added",
    "unfinished": "checkpoints added",
    "recorded": "recorded without their files",
    "already here": "already here",
    "running here": "skipped, since they are running here",
}


def export(
    preset: Annotated[str, typer.Argument(help="The preset to export, such as paper.")],
    file: Annotated[Path, typer.Argument(help="The zip archive to write.")],
    level: Annotated[
        Literal["results", "predictions", "all"],
        typer.Option(
            help="`results` is enough to draw every figure and table. `predictions` adds the "
            "logits. `all` adds features, weights, prepared datasets and checkpoints."
        ),
    ] = "predictions",
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """Write what a preset has run so far to one archive."""
    from selgap.pipeline.planning.plan import Plan
    from selgap.pipeline.store import exporting

    if file.is_dir() or (file.is_file() and file.stat().st_size and not zipfile.is_zipfile(file)):
        raise InputError(f"{file} exists and is no archive. Give another name.")
    plan = Plan(config_of(configfile, config, preset), preset)
    work, options = plan.work(), _options(configfile, config)
    manifest = exporting.Manifest(preset, level, options, plan.identities.aliases, {})
    jobs = exporting.export(work, manifest, file, partial(_shown, "Writing")).jobs.values()
    finished, resumable = (
        sum(job.files is not None and bool(job.receipt) == done for job in jobs)
        for done in (True, False)
    )
    checkpoints = f" and {resumable} checkpoints" if resumable else ""
    print(f"Wrote {finished} finished jobs{checkpoints} to {file}: {decimal(file.stat().st_size)}.")
    needed = work.needed(output.job for output in plan.outputs.values())
    if count := sum(job.address not in work.outputs for job in needed):
        print(f"{count} jobs of `{preset}` have yet to finish.")


def import_(
    files: Annotated[list[Path], typer.Argument(help="Archives from `selgap export`.")],
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """Merge archives into this study's runs. No finished run is replaced."""
    from selgap.pipeline.config.loading import merged_overrides
    from selgap.pipeline.planning.plan import Plan
    from selgap.pipeline.store import configs, importing

    study, options = config_of(configfile, config), _options(configfile, config)
    manifests = {path: importing.verify(path, partial(_shown, "Checking")) for path in files}
    configs.record(configfile or [], merged_overrides(config or []))
    for path, manifest in manifests.items():
        counts = importing.merge(path, manifest, partial(_shown, "Importing"))
        outcomes = [f"{counts[key]} {text}" for key, text in _OUTCOMES.items() if key in counts]  # type: ignore[index]
        print(f"{path}: {', '.join(outcomes)}.")
    for preset in dict.fromkeys(manifest.preset for manifest in manifests.values()):
        own = [manifest for manifest in manifests.values() if manifest.preset == preset]
        plan = Plan(study, preset) if preset in study.presets else None
        brought = {address for manifest in own for address in manifest.jobs}
        if unused := brought - set(plan.jobs if plan else ()):
            print(
                printable(
                    f"`{preset}` does not use {len(unused)} of these jobs here. Give the settings "
                    f"and code that they were run with: {own[0].options or 'their config.yaml'}."
                )
            )
        if plan:
            print(*_what_can_be_built(plan, options), sep="\n")


def _what_can_be_built(plan: "Plan", options: str) -> list[str]:
    from selgap.pipeline.store.explanations import beyond_reach

    work, outputs = plan.work(), [output.job for output in plan.outputs.values()]
    if not (lacking := beyond_reach(work, outputs)):
        command = f"selgap run {plan.name} {options}".strip()
        return [f"Every figure and table can now be built without data or a GPU: `{command}`."]
    lines = [f"{name} needs more: {needs}." for name, needs in lacking.items()]
    if ready := [name for _, name in plan.outputs if name not in lacking and name != "report"]:
        preset = f"preset={plan.name}" if "--config " in options else f"--config preset={plan.name}"
        command = " ".join(filter(None, ["selgap run", *dict.fromkeys(ready), options, preset]))
        lines.append(f"To build the others: `{command}`.")
    return lines


def _options(files: list[Path] | None, overrides: list[str] | None) -> str:
    words = ["--configfile", *map(str, files)] if files else []
    return shlex.join(words + (["--config", *overrides] if overrides else []))


def _shown(title: str, steps: list[Step]) -> Iterable[Step]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(steps, title, console=console, transient=True, disable=not sys.stderr.isatty())
