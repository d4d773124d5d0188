"""Running one job: its log, its lock, the check that it is still current, and its receipt."""

import errno
import json
import logging
import os
import platform
import resource
import shutil
import sys
import time
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from selgap.definitions import load
from selgap.files import write_json, write_text
from selgap.study.job import EARLIER_SECONDS, LOCK, RECEIPT, SPARE_RECEIPT, Job
from selgap.study.kept import code_of

FAILED = "FAILED: "
_FINISHED = "Finished."
_DISK_FULL = (
    "The disk is full. Free some (see `selgap clean`) and run again: finished work is kept."
)
_PACKAGES = {
    **{name: name for name in ("selgap", "snakemake", "numpy", "scipy", "matplotlib")},
    **{name: name for name in ("torch", "torchvision", "transformers", "peft", "wilds")},
    "sklearn": "scikit-learn",
    "PIL": "pillow",
}


def execute(description: str, outputs: list[str], log: Path) -> None:
    """Run the job. On failure, its log ends in one line that starts with `FAILED`."""
    job = Job(**json.loads(description))
    sys.path.append(str(Path.cwd()))  # for users' own definitions
    logger = _logger(job, log)
    try:
        if changed := [name for name, known in job.code.items() if code_of(name) != known]:
            raise ValueError(f"The code of {changed[0]} changed after planning. Run again.")
        run = load(f"selgap.stages.{job.stage}:run")
        if outputs == [f"{job.address}/{RECEIPT}"]:
            _run_once(job, run)
            write_text(job.folder / RECEIPT, (job.folder / SPARE_RECEIPT).read_text("utf-8"))
        else:
            run(job, *map(Path, outputs))
        logger.debug(_FINISHED)
    except Exception as error:
        expected = isinstance(error, ValueError | OSError)
        logger.debug("Traceback:", exc_info=True)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            # The log is on that disk too.
            sys.exit(f"{FAILED}{job.stage} {job.name}: {_DISK_FULL}")
        cause = " ".join((str(error) if expected else repr(error)).split())
        if isinstance(error, ModuleNotFoundError) and error.name == "peft":
            cause = (
                "LoRA needs peft. Install selgap with its extra `language`, as selgap[language]."
            )
        logger.debug("%s%s %s: %s", FAILED, job.stage, job.name, cause)
        sys.exit(1)


def last_words(log: Path) -> str | None:
    """Why a job that is not running has stopped, with its log's path. None if it finished."""
    line = log.read_text(errors="replace").rstrip().rpartition("\n")[2]
    if line == _FINISHED:
        return None
    cause = line if line.startswith(FAILED) else f"{FAILED}{log.parent.name} {log.stem} was killed."
    return f"{cause} (log: {log})"


def failures(since: float) -> list[str]:
    """What the jobs that failed since then have said. A silent one may still be running."""
    logs = sorted(log for log in Path("logs").rglob("*.log") if log.stat().st_mtime >= since)
    return [words for log in logs if (words := last_words(log)) and "was killed." not in words]


def environment() -> dict[str, Any]:
    """The versions of the libraries that this process has loaded, and its hardware."""
    versions = {dist: version(dist) for name, dist in _PACKAGES.items() if name in sys.modules}
    hardware = f"{_processor()}, {os.cpu_count()} cores, {platform.system()}"
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        hardware += f", {torch.cuda.get_device_name()}"
    return {"versions": {"python": platform.python_version(), **versions}, "hardware": hardware}


def _run_once(job: Job, run: Any) -> None:
    job.folder.mkdir(parents=True, exist_ok=True)
    # A job that outlived its Snakemake may still be writing here.
    with FileLock(job.folder / LOCK):
        if (job.folder / SPARE_RECEIPT).exists():
            return
        for leftover in job.folder.glob(".partial-*"):  # of an attempt that was killed outright
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        started = time.monotonic() - job.earlier_seconds()
        try:
            facts = run(job) or {}
        except InterruptedError:
            write_text(job.folder / EARLIER_SECONDS, str(time.monotonic() - started))
            raise
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        receipt = {key: value for key, value in asdict(job).items() if key != "hints"} | {
            "facts": facts,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - started, 2),
            "peak_mb": peak >> (20 if sys.platform == "darwin" else 10),
        }
        write_json("receipt", job.folder / SPARE_RECEIPT, receipt | environment())


def _logger(job: Job, log: Path) -> logging.Logger:
    """Everything goes to the log; progress and warnings go to the terminal too."""
    file, terminal = logging.FileHandler(log, "w", "utf-8"), logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(logging.Formatter(f"[{job.name}] %(message)s"))
    logging.raiseExceptions = False  # a log that cannot be written must not hide the cause
    logging.captureWarnings(True)
    for name in ("py.warnings", "selgap"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [file, terminal], False
        logger.setLevel(logging.DEBUG)
    return logger


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()
