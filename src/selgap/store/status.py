"""How far a preset has come."""

from dataclasses import dataclass, field
from pathlib import Path

from selgap.store import receipts
from selgap.store.job import AnyJob
from selgap.store.logs import last_words
from selgap.store.work import Work


@dataclass
class Stage:
    done: int = 0
    running: int = 0
    to_do: int = 0
    failed: list[str] = field(default_factory=list)
    spent_seconds: float = 0
    left: list[AnyJob] = field(default_factory=list)


def status(work: Work) -> dict[str, Stage]:
    finished, stages = receipts.everywhere(), {job.stage: Stage() for job in work.jobs.values()}
    needed = set(work.needed(output.job for output in work.outputs.values()))
    for address, job in work.jobs.items():
        stage, output = stages[job.stage], work.outputs.get(address)
        if job not in needed:
            stage.done += bool(output) or address in finished
            stage.spent_seconds += finished[address].seconds if address in finished else 0
            continue
        stage.spent_seconds += receipts.earlier_seconds(job.folder)
        log = output.log if output else Path(f"logs/{job.stage}/{job.folder.name}.log")
        if receipts.is_running(job.folder):
            stage.running += 1
        elif log.exists() and (words := last_words(log)):
            stage.failed.append(words)
        else:
            stage.to_do += 1
        stage.left.append(job)
    return stages
