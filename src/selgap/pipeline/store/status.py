"""How far a preset has come, and the logs whose last line says how each job ended."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from selgap.pipeline.store import receipts
from selgap.pipeline.store.job import AnyJob
from selgap.pipeline.store.work import Work

FAILED = "FAILED: "
STOPPED = "STOPPED: "
FINISHED = "Finished."


@dataclass
class Tally:
    done: int = 0
    running: int = 0
    to_do: int = 0
    failed: list[str] = field(default_factory=list)
    spent_seconds: float = 0
    left: list[AnyJob] = field(default_factory=list)


def status(work: Work) -> dict[str, Tally]:
    finished, stages = receipts.everywhere(), {job.stage: Tally() for job in work.jobs.values()}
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


def start_log(name: str, log: Path) -> logging.Logger:
    """Everything goes to the log; progress and warnings go to the terminal too."""
    file, terminal = logging.FileHandler(log, "w", "utf-8"), logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(logging.Formatter(f"[{name}] %(message)s"))
    logging.raiseExceptions = False  # a log that cannot be written must not hide the cause
    logging.captureWarnings(True)
    for source in ("py.warnings", "selgap"):
        logger = logging.getLogger(source)
        logger.handlers, logger.propagate = [file, terminal], False
        logger.setLevel(logging.DEBUG)
    return logger


def last_words(log: Path) -> str | None:
    """Why a job that is not running has stopped, with its log's path. None if it finished."""
    line = log.read_text(errors="replace").rstrip().rpartition("\n")[2]
    if line == FINISHED:
        return None
    cause = (
        line
        if line.startswith((FAILED, STOPPED))
        else f"{FAILED}{log.parent.name} {log.stem} was killed."
    )
    return f"{cause} (log: {log})"


def failures(since: float) -> list[str]:
    """What the jobs that failed since then have said. A silent one may still be running."""
    logs = sorted(log for log in Path("logs").rglob("*.log") if log.stat().st_mtime >= since)
    return [words for log in logs if (words := last_words(log)) and "was killed." not in words]
