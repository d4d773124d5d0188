"""Running one job: its lock, the check that it is still current, and its receipt."""

import errno
import json
import resource
import shutil
import sys
import time
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from selgap.definitions import load
from selgap.files import write_json, write_text
from selgap.study.environment import environment
from selgap.study.job import EARLIER_SECONDS, LOCK, RECEIPT, SPARE_RECEIPT, Job
from selgap.study.kept import code_of
from selgap.study.logs import FAILED, FINISHED, start_log

_DISK_FULL = (
    "The disk is full. Free some (see `selgap clean`) and run again: finished work is kept."
)


def execute(description: str, outputs: list[str], log: Path) -> None:
    """Run the job. On failure, its log ends in one line that starts with `FAILED`."""
    job = Job(**json.loads(description))
    sys.path.append(str(Path.cwd()))  # for users' own definitions
    logger = start_log(job.name, log)
    try:
        if changed := [name for name, known in job.code.items() if code_of(name) != known]:
            raise ValueError(f"The code of {changed[0]} changed after planning. Run again.")
        run = load(f"selgap.stages.{job.stage}:run")
        if outputs == [f"{job.address}/{RECEIPT}"]:
            _run_once(job, run)
            write_text(job.folder / RECEIPT, (job.folder / SPARE_RECEIPT).read_text("utf-8"))
        else:
            run(job, *map(Path, outputs))
        logger.debug(FINISHED)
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
