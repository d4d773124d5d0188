"""A job's receipt, which says that it finished and how, and the other marks in its folder."""

import hashlib
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from selgap.files import ForeignFileError, Json, read_json, write_json

RECEIPT = "receipt.json"
SPARE = ".receipt.json"  # Snakemake deletes the other before it runs a job again
ELSEWHERE = "elsewhere.json"  # the receipt of an imported job whose files were left behind
LOCK = ".lock"
AGAIN = ".again"  # tells a finished job to start over
EARLIER_SECONDS = ".earlier-seconds"
_SOURCE = "files"  # a download can be half a million files, and has checksums of its own


@dataclass(frozen=True)
class Receipt:
    """`files` has each file's size and SHA-256. Version 1 of the format did not list them."""

    stage: str
    name: str
    settings: Json
    code: dict[str, str]
    inputs: dict[str, str]
    facts: Json
    finished: str
    seconds: float
    peak_mb: int
    versions: dict[str, str]
    hardware: str
    files: dict[str, tuple[int, str]] | None = None
    without_features: bool = False

    def save(self, folder: Path, *names: str) -> None:
        for name in names:
            write_json("receipt", folder / name, asdict(self))


def read(folder: Path, *names: str) -> Receipt | None:
    """The first of these that is whole. By default, any receipt of the folder."""
    for name in names or (RECEIPT, SPARE, ELSEWHERE):
        try:
            return Receipt(**read_json("receipt", folder / name))
        except (FileNotFoundError, NotADirectoryError, ForeignFileError, TypeError):
            continue
    return None


def everywhere() -> dict[str, Receipt]:
    """Those of all jobs that finished, here or elsewhere, by address."""
    folders = sorted(Path("runs").glob("*/*"))
    return {folder.as_posix(): receipt for folder in folders if (receipt := read(folder))}


def products(folder: Path) -> Iterator[str]:
    """The files that the job made, without our marks and links."""
    for path in sorted(folder.iterdir()):
        if path.name in (RECEIPT, ELSEWHERE, _SOURCE) or path.name[0] == "." or path.is_symlink():
            continue
        if path.is_dir():
            yield from (f"{path.name}/{name}" for name in products(path))
        else:
            yield path.name


def checksum(path: Path) -> tuple[int, str]:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        return file.tell(), digest


def earlier_seconds(folder: Path) -> float:
    """The time spent by interrupted attempts that left something to resume from."""
    path = folder / EARLIER_SECONDS
    return float(path.read_text() or 0) if path.exists() else 0.0


def is_running(folder: Path) -> bool:
    if not (folder / LOCK).exists():
        return False
    try:
        with FileLock(folder / LOCK, timeout=0):
            return False
    except Timeout:
        return True


def empty(folder: Path) -> None:
    """Remove all but the lock. Receipts go first, so that a half-emptied job is unfinished."""
    for name in (SPARE, RECEIPT, ELSEWHERE):
        (folder / name).unlink(missing_ok=True)
    for path in sorted(folder.iterdir(), reverse=True):  # the mark to start over goes last
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != LOCK:
            path.unlink()
