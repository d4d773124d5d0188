"""All checks of one plan."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from selgap.pipeline.cluster.prices import Prices
from selgap.pipeline.cluster.site import site
from selgap.pipeline.doctor import probes, scheduler, supplies
from selgap.pipeline.doctor.check import Check
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.store.job import AnyJob


def examine(plan: Plan, on_slurm: bool, wait: float) -> Iterator[Check]:
    """Only what the unfinished jobs need is checked. Probes get `wait` seconds in all."""
    deadline = time.monotonic() + wait
    needed = plan.work().needed(output.job for output in plan.outputs.values())
    needed.sort(key=lambda job: job.address)
    with ThreadPoolExecutor(16) as threads:
        asked = [threads.submit(supplies.dataset, job) for job in needed if job.stage == "download"]
        asked += [
            threads.submit(supplies.weights, job) for job in needed if job.stage == "fetch_weights"
        ]
        submitted: list[probes.Probe] = []
        yield from _cluster(plan, needed, submitted) if on_slurm else _this_machine(needed)
        yield from (check.result() for check in asked)
    prices = Prices(plan.config, plan.jobs)
    yield supplies.disk(sum(max(prices.of(job).size, 0) for job in needed))  # at its fullest
    for probe in submitted:
        yield from probes.outcome(probe, deadline)


def _cluster(plan: Plan, needed: list[AnyJob], submitted: list[probes.Probe]) -> Iterator[Check]:
    classes, unplaced = scheduler.by_class(plan.config, site(), needed)
    yield from unplaced
    for name, jobs in classes.items():
        yield from (checks := list(scheduler.admission(plan.config, site(), name, jobs)))
        if all(check.status == "ok" for check in checks):
            submitted.append(probes.submit(plan, site(), name, jobs))


def _this_machine(needed: list[AnyJob]) -> Iterator[Check]:
    if any(job.device == "cuda" for job in needed):
        from selgap.runtime.driver import gpu_fault

        if fault := gpu_fault():
            yield Check("GPU and driver", "failed", fault.cause, fault.remedy)
        else:
            yield Check("GPU and driver", "ok", "torch can use it.")
