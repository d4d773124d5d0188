"""Running one job: its lock, the check that it is still current, and its receipt."""

import errno
import json
import resource
import shutil
import signal
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import get_type_hints

from filelock import FileLock
from pydantic import TypeAdapter

from selgap.definitions import load
from selgap.errors import InputError, printable
from selgap.files import Json, write_text
from selgap.pipeline.execution.client import Invocation
from selgap.pipeline.store import receipts
from selgap.pipeline.store.condition import inspect
from selgap.pipeline.store.fingerprint import Code
from selgap.pipeline.store.identities import Identities
from selgap.pipeline.store.job import AnyJob, addressed
from selgap.pipeline.store.receipts import (
    AGAIN,
    EARLIER_SECONDS,
    ELSEWHERE,
    LOCK,
    RECEIPT,
    SPARE,
    Receipt,
    environment,
)
from selgap.pipeline.store.status import FAILED, FINISHED, STOPPED, start_log

_DISK_FULL = (
    "The disk is full. Free some (see `selgap clean`) and run again: finished work is kept."
)


def execute(invocation: Invocation, code: Code | None = None) -> int:
    """Run the job and return its exit status. Its log's last line says how it ended."""
    described = json.loads(invocation.job)
    title = f"{invocation.stage} {described['name']}"
    sys.path.append(str(Path.cwd()))  # for users' own definitions
    logger = start_log(described["name"], Path(invocation.log))
    try:
        signal.signal(signal.SIGINT, _interrupt_once)
        identities = Identities(code)
        for definition, planned in described["code"].items():
            if identities.of(definition) != planned:
                raise InputError(f"The code of {definition} changed after planning. Run again.")
        run, parser = stage_of(invocation.stage)
        job = parser.validate_python(described)
        if invocation.outputs == [f"{job.address}/{RECEIPT}"]:
            run_once(job, run)
        else:
            run(job, *map(Path, invocation.outputs))
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        logger.debug(FINISHED)
        return 0
    except (KeyboardInterrupt, InterruptedError) as stop:
        logger.debug("%s%s: %s", STOPPED, title, str(stop) or "Run again to repeat it.")
        if isinstance(stop, KeyboardInterrupt):
            return 0  # Snakemake is stopping too, and would report a failure as an exception
    except Exception as error:
        logger.debug("Traceback:", exc_info=True)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            print(f"{FAILED}{title}: {_DISK_FULL}", file=sys.stderr)  # the log is on that disk too
        else:
            cause = _damage_in(described["inputs"].values()) or _cause(error)
            logger.debug("%s%s: %s", FAILED, title, printable(cause))
    return 1


@cache
def stage_of(name: str) -> tuple[Callable[..., Json | None], TypeAdapter[AnyJob]]:
    """The stage's function, and the parser of the job that it says it takes."""
    run = load(f"selgap.stages.{name}:run")
    return run, TypeAdapter(get_type_hints(run)["job"])


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def run_once(job: AnyJob, run: Callable[..., Json | None]) -> None:
    folder = job.folder
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK):  # a job that outlived its Snakemake may still be writing here
        if (folder / AGAIN).exists():
            receipts.empty(folder)
        if receipt := receipts.read(folder, SPARE):
            receipt.save(folder, RECEIPT)
            return
        for leftover in folder.glob(".partial-*"):  # of an attempt that was killed outright
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        started = time.monotonic() - receipts.earlier_seconds(folder)
        try:
            facts = run(job) or {}
        except (KeyboardInterrupt, InterruptedError):
            if any(folder.glob("checkpoint.*")):
                write_text(folder / EARLIER_SECONDS, str(time.monotonic() - started))
            raise
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            facts["gpu_peak_gb"] = torch.cuda.max_memory_reserved() / 2**30
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        Receipt(
            job.stage,
            job.name,
            addressed(job.settings),
            job.code,
            job.inputs,
            facts,
            datetime.now(UTC).isoformat(timespec="seconds"),
            round(time.monotonic() - started, 2),
            peak >> (20 if sys.platform == "darwin" else 10),
            *environment(),
            {name: receipts.checksum(folder / name) for name in receipts.products(folder)},
        ).save(folder, SPARE, RECEIPT)
        (folder / ELSEWHERE).unlink(missing_ok=True)
    if "snapshots" in job.hints.discards and "rows" in facts:
        for snapshot in job.input("run").glob("epoch*.safetensors"):
            snapshot.unlink()


def _damage_in(folders: list[str]) -> str | None:
    """Planning judges large files by their size alone, so some damage first shows here."""
    for folder in dict.fromkeys(folders):
        condition = inspect(Path(folder), thorough=True)
        if condition.receipt and condition.fault:
            return f"In {folder}, {condition.fault}. Delete that folder and run again."
    return None


def _cause(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "peft":
        return "LoRA needs peft. Install selgap with its extra `language`, as selgap[language]."
    if type(error).__name__ == "OutOfMemoryError":
        return (
            "The GPU's memory ran out, and a smaller batch would change this job's result. Use a "
            "larger card (see `gpus` in site.example.yaml), or lower `training.batch_size`."
        )
    cause = " ".join(str(error).split())
    return cause if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {cause}"
