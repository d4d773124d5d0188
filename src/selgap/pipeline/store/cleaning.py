"""Finding and removing the stored runs that no preset uses. Only our own folders are touched."""

import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from selgap.pipeline.store import receipts
from selgap.pipeline.store.receipts import LOCK, RECEIPT, SPARE

ADDRESS = re.compile(r"runs/[a-z_]+/\w[\w.-]*-[0-9a-f]{12}")


@dataclass(frozen=True)
class Unused:
    """`seconds` is the work that removing it would lose."""

    folder: Path
    size: int
    seconds: float


def unused(in_use: Container[str]) -> list[Unused]:
    folders = sorted(filter(is_ours, Path("runs").glob("*/*")))
    return [
        Unused(folder, disk_bytes(folder), _seconds(folder))
        for folder in folders
        if folder.as_posix() not in in_use and not receipts.is_running(folder)
    ]


def is_ours(folder: Path) -> bool:
    if not ADDRESS.fullmatch(folder.as_posix()) or is_linked(folder):
        return False
    return (folder / LOCK).is_file() or receipts.read(folder) is not None


def is_linked(folder: Path) -> bool:
    """`runs` itself may be a link, as to a cluster's scratch disk."""
    return folder.is_symlink() or folder.parent.is_symlink()


def remove(folder: Path) -> None:
    if not receipts.is_running(folder):  # it may have started since it was listed
        (folder / LOCK).touch()  # a half-removed folder is still known as ours
        receipts.empty(folder)
        (folder / LOCK).unlink()
        folder.rmdir()


def disk_bytes(folder: Path) -> int:
    """Links, such as those to a user's own data, are not followed."""
    return sum(
        disk_bytes(path) if path.is_dir() else path.stat().st_size
        for path in folder.iterdir()
        if not path.is_symlink()
    )


def _seconds(folder: Path) -> float:
    receipt = receipts.read(folder, RECEIPT, SPARE)
    return receipt.seconds if receipt else receipts.earlier_seconds(folder)
