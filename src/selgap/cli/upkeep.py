"""`selgap status`, `clean` and `keep`: looking after a study's runs."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

from selgap.cli.options import Files, Overrides, config_of
from selgap.errors import InputError

if TYPE_CHECKING:
    from selgap.pipeline.cluster.prices import Price
    from selgap.pipeline.store.identities import EarlierCode
    from selgap.pipeline.store.job import AnyJob


def status(
    preset: Annotated[str | None, typer.Argument(help="By default, the config's `preset`.")] = None,
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """Show what is done, to do and failed, and estimate what the rest will cost."""
    from selgap.pipeline.cluster.prices import Prices
    from selgap.pipeline.planning.plan import plans
    from selgap.pipeline.store.explanations import duration, explain, faults, left_behind
    from selgap.pipeline.store.status import status

    plan, *others = plans(config_of(configfile, config, preset))
    work, known = plan.work(), {a: job for each in (*others, plan) for a, job in each.jobs.items()}
    stages, prices = status(work), Prices(plan.config, known)
    left = {job: prices.of(job) for stage in stages.values() for job in stage.left}
    heads = ("Stage", "Done", "Running", "To do", "Failed", "Spent", "Time left", "Disk left")
    table = Table(*heads, title=f"Preset {plan.name}", box=None, padding=(0, 0, 0, 1))
    for name, stage in stages.items():
        counts = (stage.done, stage.running, stage.to_do, len(stage.failed))
        seconds = stage.spent_seconds, sum(left[job].seconds for job in stage.left)
        size = int(sum(left[job].size for job in stage.left))
        shown = f"-{decimal(-size)}" if size < 0 else decimal(size)  # it deletes snapshots
        table.add_row(name, *map(str, counts), *map(duration, seconds), shown)
    Console().print(table)
    print(
        f"\nSpent: {duration(sum(stage.spent_seconds for stage in stages.values()))} of job time."
    )
    print(*_price(left), sep="\n")
    outputs = [output.job for output in plan.outputs.values()]
    needed = work.needed(outputs)
    notes = [message] if (message := left_behind(work, outputs)) else explain(work, needed)
    notes += faults(work, set(plan.jobs.values()) - set(needed))
    for line in (*notes, *(failure for stage in stages.values() for failure in stage.failed)):
        print(line)


def _price(left: dict["AnyJob", "Price"]) -> Iterator[str]:
    from selgap.pipeline.store.explanations import duration

    seconds, size = (
        sum(getattr(own, part) for own in left.values()) for part in ("seconds", "size")
    )
    yield f"Still needed: about {duration(seconds)} of job time and {decimal(max(int(size), 0))}."
    if (freed := -sum(min(own.size, 0) for own in left.values())) > 1e9:
        yield f"Until they are deleted, snapshots take up to {decimal(int(freed))} more."
    if on_gpus := sum(own.seconds for job, own in left.items() if job.device == "cuda"):
        yield f"Of that time, {on_gpus / 3600:,.1f} GPU hours."
    for basis, count in sorted(Counter(own.basis for own in left.values()).items()):
        share = sum(own.seconds for own in left.values() if own.basis == basis)
        yield f"  {count:,} jobs and {duration(share)} are estimated from {basis}."
    if any(own.basis == "nominal figures" for job, own in left.items() if job.device == "cuda"):
        yield (
            "Nominal figures assume slow hardware, so a recent GPU may need several times less. "
            "The preset `pilot` measures yours."
        )


def clean(
    remove: Annotated[bool, typer.Option("--remove", help="Delete the unused runs.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before deleting.")] = False,
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """List the stored runs that no preset uses, and delete them if asked."""
    from selgap.pipeline.planning.variants import addresses, other_variants
    from selgap.pipeline.store import cleaning
    from selgap.pipeline.store.fingerprint import Code

    code = Code()
    runs = cleaning.unused(addresses(config_of(configfile, config), code))
    for name, used in other_variants(code) if runs else ():
        if spared := [run for run in runs if run.folder.as_posix() in used]:
            runs = [run for run in runs if run not in spared]
            print(f"Keeping {len(spared)} runs that belong to {name}.")
    for run in runs:
        print(f"{decimal(run.size):>10}  {run.seconds / 3600:7.2f} h  {run.folder}")
    hours, size = sum(run.seconds for run in runs) / 3600, sum(run.size for run in runs)
    print(f"{len(runs)} unused runs hold {size / 1e9:.3f} GB and {hours:.2f} hours of work.")
    if not runs:
        return
    print("Runs made with other --config values, or another --configfile, may be among them.")
    if not remove:
        print("To delete them, add --remove.")
    elif yes or not sys.stdin.isatty() or typer.confirm("Delete them?"):
        for run in runs:
            cleaning.remove(run.folder)
        print(f"Removed {len(runs)} runs.")
    else:
        print("Nothing was removed.")


def keep(
    definitions: Annotated[
        list[str] | None,
        typer.Argument(help="The edited definitions, such as mine:narrow. Give none to list them."),
    ] = None,
    earlier: Annotated[
        list[str] | None,
        typer.Option(
            "--as", metavar="CODE", help="If several earlier versions have run, the one to keep."
        ),
    ] = None,
    config: Overrides = None,
    configfile: Files = None,
) -> None:
    """Keep finished runs across a code change that you know leaves their results the same."""
    from selgap.pipeline.planning.plan import plans
    from selgap.pipeline.store.identities import earlier_code

    every_plan = plans(config_of(configfile, config))
    changed = earlier_code(job for plan in every_plan for job in plan.jobs.values())
    if unknown := [name for name in definitions or [] if name not in changed]:
        raise InputError(
            f"{unknown[0]} has not changed since its runs. `selgap keep` lists those that have."
        )
    chosen = {name: _choose(name, changed[name], earlier or []) for name in definitions or []}
    for name, form in chosen.items():
        every_plan[0].identities.keep(name, form.identity)
        print(f"{name}: now kept as code {_described(form)}")
    if chosen:
        every_plan[0].identities.save()
        return
    for name, forms in changed.items():
        print(f"{name}: {sum(len(form.runs) for form in forms)} finished jobs ran earlier code")
        print(*(f"  {_described(form)}" for form in forms), sep="\n")
    if not changed:
        print("No code has changed since its runs.")


def _choose(name: str, forms: list["EarlierCode"], wanted: list[str]) -> "EarlierCode":
    named = [form for form in forms if not wanted or form.identity.startswith(tuple(wanted))]
    if len(named) == 1:
        return named[0]
    if wanted or not sys.stdin.isatty():
        choices = " Or ".join(f"--as {_described(form)}" for form in forms)
        raise InputError(f"Say which earlier code {name} now equals. Give {choices}")
    print(f"Several forms of {name} have run. Which does it now equal?")
    for number, form in enumerate(forms, 1):
        print(f"  {number}. {_described(form)}")
    while not 1 <= (number := typer.prompt("Its number", type=int)) <= len(forms):
        print(f"Give a number from 1 to {len(forms)}.")
    return forms[number - 1]


def _described(form: "EarlierCode") -> str:
    from selgap.pipeline.store.explanations import duration

    (address, first), *_ = form.runs.items()
    spent = duration(sum(receipt.seconds for receipt in form.runs.values()))
    when = first.finished.replace("T", " ").replace("+00:00", " UTC")
    return f"{form.identity}: {len(form.runs)} jobs and {spent}, first {address} at {when}."
