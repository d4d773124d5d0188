"""`selgap status`, `clean` and `keep`: looking after a study's runs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

if TYPE_CHECKING:
    from selgap.study.plan import Plan

Overrides = Annotated[
    list[str] | None, typer.Option("--config", help="KEY=VALUE, as given to Snakemake. Repeatable.")
]
Files = Annotated[
    list[Path] | None, typer.Option("--configfile", help="As given to Snakemake. Repeatable.")
]


def status(
    preset: Annotated[str | None, typer.Argument(help="By default, the config's.")] = None,
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """Show what is done, to do and failed, and estimate what the rest will cost."""
    from selgap.study.status import status

    plan, *others = _plans(configfile, [*(config or []), *([f"preset={preset}"] if preset else [])])
    stages = status(plan, others)
    heads = ("Stage", "Done", "Running", "To do", "Failed", "Spent", "Time left", "Disk left")
    table = Table(*heads, title=f"Preset {plan.name}", box=None, padding=(0, 0, 0, 1))
    for name, stage in stages.items():
        counts = (stage.done, stage.running, stage.to_do, len(stage.failed))
        left = (_duration(stage.needed_seconds), decimal(int(stage.needed_bytes)))
        if stage.unestimated:
            left = (f"{left[0]} + ?", f"{left[1]} + ?") if stage.needed_seconds else ("?", "?")
        table.add_row(name, *map(str, counts), _duration(stage.spent_seconds), *left)
    Console().print(table)
    spent, seconds, size, unknown = (
        sum(getattr(stage, name) for stage in stages.values())
        for name in ("spent_seconds", "needed_seconds", "needed_bytes", "unestimated")
    )
    print(f"\nSpent: {_duration(spent)} of job time.")
    print(f"Still needed: about {_duration(seconds)} of job time and {decimal(int(size))}.")
    if unknown:
        print(f"That leaves out {unknown} jobs (?), since none like them has finished here yet.")
    for stage in stages.values():
        print(*stage.failed, sep="\n", end="\n" if stage.failed else "")


def clean(
    remove: Annotated[bool, typer.Option("--remove", help="Delete them.")] = False,
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """List the runs that no preset means any more, under these settings and this code."""
    from selgap.study import store

    folders = [f for f in store.superseded(_plans(configfile, config)) if not store.is_running(f)]
    sizes = [store.disk_bytes(folder) for folder in folders]
    for folder, size in zip(folders, sizes, strict=True):
        print(f"{decimal(size):>10}  {folder}")
        if remove:
            store.remove(folder)
    print(f"{len(folders)} superseded, {decimal(sum(sizes))}{', removed' if remove else ''}.")
    if folders and not remove:
        print("Runs made with other --config settings are among them. To delete, add --remove.")


def keep(
    definitions: Annotated[list[str] | None, typer.Argument(help="As listed without any.")] = None,
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """Keep finished runs across a code change that you know leaves their results the same."""
    from selgap.study import kept, store

    changed = store.earlier_code(_plans(configfile, config))
    if unknown := [name for name in definitions or [] if name not in changed]:
        raise ValueError(
            f"{unknown[0]} has not changed since its runs. `selgap keep` lists those that have."
        )
    for name in definitions or changed:
        earlier, jobs = changed[name]
        if definitions:
            kept.keep(name, earlier)
        print(f"{name}: {jobs} finished jobs ran earlier code{', now kept' if definitions else ''}")
    if not changed:
        print("No code has changed since its runs.")


def _plans(files: list[Path] | None, overrides: list[str] | None) -> list["Plan"]:
    """Every preset's plan, the selected one first."""
    from selgap.study.plan import Plan
    from selgap.study.validation import read_config

    sys.path.append(str(Path.cwd()))  # for users' own definitions
    config = read_config(files or [], overrides or [])
    return [Plan(config, name) for name in dict.fromkeys([config.preset, *config.presets])]


def _duration(seconds: float) -> str:
    for unit, length in (("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.0f} s"
