"""Looking after `runs/`: which jobs are finished, and which the config no longer means."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from selgap.files import read_json
from selgap.study.job import LOCK, RECEIPT, SPARE_RECEIPT
from selgap.study.kept import code_of
from selgap.study.plan import Plan


def receipts() -> dict[str, dict[str, Any]]:
    """Those of all finished jobs, by address."""
    paths = sorted(Path("runs").glob(f"*/*/{RECEIPT}"))
    return {path.parent.as_posix(): read_json("receipt", path) for path in paths}


def disk_bytes(folder: Path) -> int:
    """Links, such as those to a user's own data, are not followed."""
    return sum(
        disk_bytes(path) if path.is_dir() else path.stat().st_size
        for path in folder.iterdir()
        if not path.is_symlink()
    )


def superseded(plans: Iterable[Plan]) -> list[Path]:
    current = {address for plan in plans for address in plan.jobs}
    folders = sorted(path for path in Path("runs").glob("*/*") if path.is_dir())
    return [folder for folder in folders if folder.as_posix() not in current]


def is_running(folder: Path) -> bool:
    if not (folder / LOCK).exists():
        return False
    try:
        with FileLock(folder / LOCK, timeout=0):
            return False
    except Timeout:
        return True


def remove(folder: Path) -> None:
    for name in (SPARE_RECEIPT, RECEIPT):  # first, so that a half-removed job is unfinished
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder)


def drop_moved_links(plan: Plan) -> None:
    """Unfinish each job whose link to a local folder has come to point at the wrong place."""
    for job in plan.jobs.values():
        if (
            job.stage in ("download", "fetch_weights")
            and (link := job.folder / "files").is_symlink()
        ):
            target = str(link.readlink())
            if not link.exists() or target != job.hints.get("path", target):
                remove(job.folder)


def earlier_code(plans: Iterable[Plan]) -> dict[str, tuple[str, int]]:
    """For each definition that no job has run as it is now: its last fingerprint, and its jobs."""
    used = {name for plan in plans for job in plan.jobs.values() for name in job.code}
    history: dict[str, list[str]] = {}
    for receipt in sorted(receipts().values(), key=lambda receipt: receipt["finished"]):
        for name in used & set(receipt["code"]):
            history.setdefault(name, []).append(receipt["code"][name])
    return {
        name: (known[-1], known.count(known[-1]))
        for name, known in sorted(history.items())
        if code_of(name) not in known
    }
