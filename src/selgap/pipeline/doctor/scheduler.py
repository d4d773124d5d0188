"""Whether the cluster would take the plan's jobs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from selgap.errors import FaultError, InputError
from selgap.pipeline.cluster import slurm
from selgap.pipeline.cluster.resources import Resources, gpu_class, request
from selgap.pipeline.cluster.site import Site
from selgap.pipeline.config.schema import Config
from selgap.pipeline.doctor.check import Check
from selgap.pipeline.internals import job_with, sbatch_command
from selgap.pipeline.store.job import AnyJob

CPU = "cpu"


def by_class(
    config: Config, site: Site, jobs: Iterable[AnyJob]
) -> tuple[dict[str, list[AnyJob]], list[Check]]:
    """The jobs by the kind of node that they need, and a check for each model that fits no GPU."""
    classes, unplaced = defaultdict(list), {}
    for job in jobs:
        try:
            classes[gpu_class(config, site, job)[0] if job.device == "cuda" else CPU].append(job)
        except FaultError as fault:
            subject = f"GPU for {job.hints.model}"
            unplaced[job.hints.model] = Check(subject, "failed", fault.cause, fault.remedy)
    return classes, list(unplaced.values())


def admission(config: Config, site: Site, name: str, jobs: list[AnyJob]) -> Iterator[Check]:
    """The partition, and then a trial submission of the largest request, which starts no job."""
    try:
        requests = [request(config, site, job, 1, slurm.limits) for job in jobs]
    except InputError as error:
        yield Check(f"partition for {name}", "failed", str(error), "Correct site.yaml.")
        return
    most = slurm.limits(requests[0].slurm_partition)
    time = f"{most.minutes} minutes" if most.minutes else "any time"
    finding = f"`{most.partition}` allows {time}, {most.cpus} CPUs and {most.mem_mb} MB a job."
    if jobs[0].device == "cuda" and not most.has_gpus:
        remedy = "Set `gpu_partition` in site.yaml. `sinfo -o '%P %G'` shows which have GPUs."
        yield Check(f"partition for {name}", "failed", f"`{most.partition}` has no GPU.", remedy)
        return
    yield Check(f"partition for {name}", "ok", finding)
    largest = largest_of(requests)
    try:
        slurm.ask(
            *sbatch_command(job_with(**vars(largest)), "selgap", Path(os.devnull)),
            "--test-only",
            "--wrap=true",
        )
        account = f"the account `{site.account}`" if site.account else "your default account"
        yield Check(
            f"account and limits for {name}", "ok", f"SLURM takes the largest job on {account}."
        )
    except InputError as error:
        remedy = (
            "Check `account`, `qos`, `constraint`, `gres` and `max_minutes` in site.yaml. "
            "`sacctmgr show associations user=$USER` lists your accounts and their limits."
        )
        yield Check(f"account and limits for {name}", "failed", str(error), remedy)


def largest_of(requests: list[Resources]) -> Resources:
    sizes = {
        key: max(getattr(own, key) for own in requests) for key in ("threads", "mem_mb", "runtime")
    }
    return Resources(**vars(requests[0]) | sizes)
