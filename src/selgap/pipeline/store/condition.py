"""Whether a finished job's files are still there and whole."""

import json
import zipfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from selgap.pipeline.store import receipts
from selgap.pipeline.store.earlier import expected_files
from selgap.pipeline.store.job import Part
from selgap.pipeline.store.receipts import ELSEWHERE, RECEIPT, SPARE, Receipt

_PARTS: dict[str, Part] = {"history*.safetensors": "history", "epoch*.safetensors": "snapshots"}
_QUICK_BYTES = 1 << 18  # a larger file is judged by its size, until a job fails to read it


@dataclass(frozen=True)
class Condition:
    """A job that never finished has neither a `receipt` nor a `fault`."""

    receipt: Receipt | None = None
    fault: str | None = None
    lacks: frozenset[Part] = frozenset()
    elsewhere: bool = False

    @property
    def is_whole(self) -> bool:
        return bool(self.receipt) and not (self.fault or self.elsewhere)


def inspect(folder: Path, own_path: str | None = None, thorough: bool = False) -> Condition:
    """`own_path` is where the job's link must lead, if it stands for a folder of the user's."""
    if not folder.is_dir():
        return Condition()
    if not (receipt := receipts.read(folder, RECEIPT, SPARE)):
        if (folder / RECEIPT).exists():
            return Condition(fault=f"{RECEIPT} is damaged")
        receipt = receipts.read(folder, ELSEWHERE)
        return Condition(receipt, elsewhere=bool(receipt))
    if receipt.traits.is_fetched:
        link = folder / "files"
        moved = own_path and link.is_symlink() and str(link.readlink()) != own_path
        return Condition(receipt, "its files have moved" if moved or not link.exists() else None)
    lacks: set[Part] = {"features"} if receipt.without_features else set()
    if receipt.facts.get("without_history"):
        lacks.add("history")
    for name, fault in _faults(folder, receipt, thorough).items():
        parts = {part for pattern, part in _PARTS.items() if fnmatchcase(name, pattern)}
        if not parts:
            return Condition(receipt, f"{name} is {fault}")
        lacks |= parts
    return Condition(receipt, lacks=frozenset(lacks))


def _faults(folder: Path, receipt: Receipt, thorough: bool) -> dict[str, str]:
    if receipt.files is None:
        held, expected = list(receipts.products(folder)), expected_files(receipt)
        missing = [name for name in expected if not any(fnmatchcase(own, name) for own in held)]
        damaged = [name for name in held if not _looks_whole(folder / name, thorough)]
    else:
        missing = [name for name in receipt.files if not (folder / name).is_file()]
        damaged = [
            name
            for name, (size, digest) in receipt.files.items()
            if name not in missing and not _matches(folder / name, size, digest, thorough)
        ]
    return dict.fromkeys(missing, "missing") | dict.fromkeys(damaged, "damaged")


def _matches(path: Path, size: int, digest: str, thorough: bool) -> bool:
    if path.stat().st_size != size:
        return False
    skipped = size > _QUICK_BYTES or path.suffix == ".safetensors"
    return (skipped and not thorough) or receipts.checksum(path)[1] == digest


def _looks_whole(path: Path, thorough: bool) -> bool:
    """As far as the file's own format can tell."""
    size = path.stat().st_size
    try:
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                return (size > _QUICK_BYTES and not thorough) or archive.testzip() is None
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            with path.open("rb") as file:
                header = json.loads(file.read(min(size, int.from_bytes(file.read(8), "little"))))
                ends = [tensor.get("data_offsets", [0])[-1] for tensor in header.values()]
                return file.tell() + max(ends) == size
    except (ValueError, zipfile.BadZipFile):
        return False
    return size > 0
