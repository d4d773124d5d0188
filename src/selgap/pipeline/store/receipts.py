"""A job's receipt, which says that it finished and how, and the other marks in its folder."""

import hashlib
import os
import platform
import shutil
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from selgap.files import ForeignFileError, Json, read_json, write_json
from selgap.pipeline.config.traits import STAGES, Stage

RECEIPT = "receipt.json"
SPARE = ".receipt.json"  # Snakemake deletes the other before it runs a job again
ELSEWHERE = "elsewhere.json"  # the receipt of an imported job whose files were left behind
LOCK = ".lock"
AGAIN = ".again"  # tells a finished job to start over
EARLIER_SECONDS = ".earlier-seconds"
_SOURCE = "files"  # a download can be half a million files, and has checksums of its own
_PACKAGES = {
    **{name: name for name in ("selgap", "snakemake", "numpy", "scipy", "matplotlib")},
    **{name: name for name in ("torch", "torchvision", "transformers", "peft", "wilds")},
    "sklearn": "scikit-learn",
    "PIL": "pillow",
}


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

    @property
    def traits(self) -> Stage:
        """An archive may come from a fork with further stages."""
        return STAGES.get(self.stage, Stage())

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


class Environment(NamedTuple):
    versions: dict[str, str]
    hardware: str


def environment() -> Environment:
    """The versions of the libraries that this process has loaded, and its hardware."""
    versions = {dist: version(dist) for name, dist in _PACKAGES.items() if name in sys.modules}
    hardware = f"{_processor()}, {os.cpu_count()} cores, {platform.system()}"
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        hardware += f", {torch.cuda.get_device_name()}"
    return Environment({"python": platform.python_version(), **versions}, hardware)


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()
