"""`selgap doctor`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from selgap.cli.options import Files, Overrides, config_of
from selgap.errors import InputError, printable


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
    from selgap.doctor.examination import examine
    from selgap.planning.plan import Plan

    if profile and not profile.rstrip("/").endswith("slurm"):
        raise InputError(f"The doctor knows only `--profile slurm`, and not `{profile}`.")
    study, checks = config_of(configfile, config, preset), []
    for check in examine(Plan(study, study.preset), bool(profile), wait):
        checks.append(check)
        if not as_json:
            print(printable(f"{check.status:8}{check.subject}: {check.finding}"), flush=True)
            print(*[f"{'':8}{printable(check.remedy or '')}\n"] * bool(check.remedy), end="")
    failed, unknown = (sum(own.status == s for own in checks) for s in ("failed", "unknown"))
    if as_json:
        summary = {"preset": study.preset, "ok": not failed, "checks": list(map(asdict, checks))}
        print(json.dumps(summary, indent=2))
    else:
        undecided = f", and {unknown} could not be decided" if unknown else ""
        print(f"\n{failed} of {len(checks)} checks failed{undecided}.")
    raise typer.Exit(int(bool(failed)))
