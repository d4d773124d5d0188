"""A job's log, whose last line says how the job ended."""

import logging
from pathlib import Path

FAILED = "FAILED: "
STOPPED = "STOPPED: "
FINISHED = "Finished."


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
