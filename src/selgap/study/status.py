"""How far a preset has come, and what the rest should cost, judging by the finished jobs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from selgap.study import store
from selgap.study.job import Job
from selgap.study.logs import last_words
from selgap.study.plan import Plan
from selgap.study.resources import gigaflops


@dataclass
class Stage:
    done: int = 0
    running: int = 0
    to_do: int = 0
    failed: list[str] = field(default_factory=list)
    spent_seconds: float = 0
    needed_seconds: float = 0
    needed_bytes: float = 0
    unestimated: int = 0  # jobs to do, with no finished one like them


def status(plan: Plan, others: Iterable[Plan] = ()) -> dict[str, Stage]:
    """By stage. Finished jobs of the `others` count towards the estimates too."""
    receipts, stages = store.receipts(), {job.stage: Stage() for job in plan.jobs.values()}
    known = {address: job for each in (*others, plan) for address, job in each.jobs.items()}
    examples: dict[Any, list[tuple[float, float, int]]] = {}
    for address in known.keys() & receipts.keys():
        job = known[address]
        cost = (
            gigaflops(plan.config, job),
            receipts[address]["seconds"],
            store.disk_bytes(job.folder),
        )
        for likeness in _likenesses(job):
            examples.setdefault(likeness, []).append(cost)

    unfinished = _unfinished(plan, receipts)
    for address, job in plan.jobs.items():
        stage = stages[job.stage]
        if address not in unfinished:
            is_view = job in plan.views.values()
            stage.done += is_view or address in receipts
            stage.spent_seconds += receipts.get(address, {}).get("seconds", 0)
            continue
        stage.spent_seconds += job.earlier_seconds()
        log = plan.log(job)
        if store.is_running(job.folder):
            stage.running += 1
        elif log.exists() and (words := last_words(log)):
            stage.failed.append(words)
        else:
            stage.to_do += 1
        if alike := next((examples[key] for key in _likenesses(job) if key in examples), None):
            work, seconds, size = map(sum, zip(*alike, strict=True))
            stage.needed_seconds += gigaflops(plan.config, job) * seconds / work
            stage.needed_bytes += size / len(alike)
        elif job not in plan.views.values():
            stage.unestimated += 1
    return stages


def _unfinished(plan: Plan, receipts: dict[str, Any]) -> set[str]:
    """The jobs that a run would start: a deleted job is not among them until one needs it."""
    todo = [
        view.address
        for view in plan.views.values()
        if not all(Path(path).exists() for path in (*plan.outputs(view), plan.stamp(view)))
    ]
    found = set()
    while todo:
        if (address := todo.pop()) not in found and address not in receipts:
            found.add(address)
            todo.extend(plan.jobs[address].inputs.values())
    return found


def _likenesses(job: Job) -> list[tuple[Any, ...]]:
    """From the closest: only a job of the same model on the same device says anything."""
    if job.stage in ("download", "fetch_weights"):
        return [(job.stage, job.name)]
    kind = job.stage, job.settings.get("device"), job.hints.get("model"), "epochs" in job.settings
    return [(*kind, job.hints.get("dataset")), kind]
