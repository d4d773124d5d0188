"""Submitting a short probe job for each kind of node, and reading what it measured."""

import hashlib
import json
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from selgap.errors import InputError
from selgap.files import Json, read_json, write_text
from selgap.pipeline.cluster import slurm
from selgap.pipeline.cluster.prices import PROBES
from selgap.pipeline.cluster.resources import request
from selgap.pipeline.cluster.site import Site
from selgap.pipeline.cluster.sizes import input_side, is_tiny, row_gigaflops
from selgap.pipeline.config.schema import Config
from selgap.pipeline.doctor.check import Check
from selgap.pipeline.doctor.scheduler import largest_of
from selgap.pipeline.internals import job_with, sbatch_command
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.store.job import AnyJob

_MINUTES = 15


@dataclass(frozen=True)
class Probe:
    """`result` is named by all that was asked, so a probe that has passed is not repeated."""

    name: str
    result: Path
    refusal: str | None = None


def submit(plan: Plan, site: Site, name: str, jobs: list[AnyJob]) -> Probe:
    config, device = plan.config, jobs[0].device
    chosen = _representatives(config, jobs)
    asked = largest_of([request(config, site, job, 1, slurm.limits) for job in chosen or jobs[:1]])
    asked = replace(asked, runtime=min(asked.runtime, _MINUTES))
    trials = [_trial(plan, job) for job in chosen]
    order = json.dumps({"device": device, "threads": asked.threads, "trials": trials})
    digest = hashlib.sha256(repr((order, asked, sys.executable)).encode()).hexdigest()[:12]
    probe = Probe(name, PROBES / f"{name}-{digest}.json")
    if probe.result.exists():
        if not any(own["failure"] for own in read_json("probe", probe.result)["models"]):
            return probe
        if not (seen := probe.result.with_suffix(".seen")).exists():
            return probe  # it failed after the last doctor had stopped waiting
        probe.result.unlink()
        seen.unlink()
    try:
        if not _waiting(probe):
            write_text(file := probe.result.with_suffix(".order"), order)
            log = probe.result.with_suffix(".log")
            command = sbatch_command(job_with(**vars(asked)), _job_name(probe), log)
            slurm.submit(command, "probe", ["selgap.pipeline.doctor.trials", str(file)])
    except InputError as error:
        return replace(probe, refusal=str(error))
    return probe


def outcome(probe: Probe, deadline: float) -> Iterator[Check]:
    subject = f"probe on {probe.name}"
    if probe.refusal:
        yield Check(subject, "failed", probe.refusal, "Correct site.yaml.")
        return
    while (waiting := _waiting(probe)) and not probe.result.exists():
        if waiting.outlook != "waits":
            slurm.ask("scancel", f"--name={_job_name(probe)}")
            finding = f"It can never start, for the reason {waiting.reason}."
            yield Check(subject, "failed", finding, "Correct site.yaml.")
            return
        if time.monotonic() > deadline:
            finding = f"It is still {waiting.state.lower()}."
            yield Check(
                subject, "unknown", finding, "Run this again later, or with a longer --wait."
            )
            return
        time.sleep(2)
    if not probe.result.exists():
        log = probe.result.with_suffix(".log")
        yield Check(subject, "failed", "It ended without a result.", f"See its log, {log}.")
        return
    probe.result.with_suffix(".seen").touch()
    result = read_json("probe", probe.result)
    if not result["models"]:
        yield Check(subject, "ok", f"A job starts, on {result['hardware']}.")
    yield from dict.fromkeys(_check(subject, result, own) for own in result["models"])


def _check(subject: str, result: Json, own: Json) -> Check:
    if result["fault"]:
        finding = f"The job asked for a GPU. {result['fault']}"
        return Check(subject, "failed", finding, result.get("remedy", "Run this again."))
    subject = f"{subject}: {own['model']}" + (f" at {own['side']} pixels" if own["side"] else "")
    if own["failure"] == "unfetched":
        remedy = "Fetch them with `selgap run PRESET --until fetch_weights`, and run this again."
        return Check(subject, "unknown", "Its weights are not here yet.", remedy)
    if own["failure"]:
        remedy = "Give it a larger card under `gpus` in site.yaml, or leave it out with `exclude`."
        is_memory = "memory" in own["failure"].lower()
        return Check(
            subject,
            "failed",
            own["failure"],
            remedy if is_memory else "See the probe's log in runs/probes.",
        )
    speed = f"{own['rows_a_second']:,.0f} rows a second in `{own['stage']}`"
    return Check(subject, "ok", f"{speed}, and {own['peak_gb']:.1f} GB, on {result['hardware']}.")


def _representatives(config: Config, jobs: list[AnyJob]) -> list[AnyJob]:
    """For each model and size of input, its most demanding job."""
    costly = [job for job in jobs if job.traits.is_costly and not is_tiny(config, job)]
    runnable = [job for job in costly if job.stage != "predict"]  # that needs a finished training
    runnable.sort(key=lambda job: (job.traits.trains, -len(job.name)))
    return list({(job.hints.model, input_side(config, job)): job for job in runnable}.values())


def _trial(plan: Plan, job: AnyJob) -> Json:
    weights = plan.jobs.get(job.inputs.get("weights", ""))
    folder = weights and Path(weights.hints.path or weights.folder / "files")
    return {
        "stage": job.stage,
        "job": json.loads(job.to_json()),
        "model": job.hints.model,
        "side": input_side(plan.config, job),
        "row_gigaflops": row_gigaflops(plan.config, job, plain=True),
        "weights": folder and (str(folder) if folder.exists() else "unfetched"),
    }


def _job_name(probe: Probe) -> str:
    return f"selgap-probe-{probe.result.stem}"


def _waiting(probe: Probe) -> slurm.Queued | None:
    queued = slurm.queue(f"--name={_job_name(probe)}").values()
    return next((own for own in queued if own.outlook not in ("ended", "succeeded")), None)
