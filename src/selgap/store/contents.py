"""The identity of a user's own file or folder: a hash of its names and bytes."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from selgap.errors import InputError
from selgap.files import write_text
from selgap.store import receipts

# Spares reading a file again while its size and time stamps stay as they were.
_CACHE = Path(".snakemake/selgap-digests.json")


class Contents:
    def __init__(self) -> None:
        self._known: dict[str, list[int | str]] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(_CACHE.read_text())
        self._unsaved = False
        self._writes: list[Callable[[], None]] = []
        self._of_path = cache(self._digest)

    def digest(self, root: Path, stage: str, name: str) -> str:
        """Where the files are on another machine, the imported job of that name stands in."""
        if root.exists():
            return self._of_path(root)
        folders = Path("runs", stage).glob(f"{name}-*")
        imported = [
            receipt
            for folder in folders
            if (receipt := receipts.read(folder)) and receipt.name == name
            if receipt.facts.get("imported") and "contents" in receipt.settings
        ]
        if not imported:
            raise InputError(f"{root} does not exist. Correct its path in the config.")
        return max(imported, key=lambda receipt: receipt.finished).settings["contents"]

    def checksum(self, path: Path) -> str:
        stat = path.stat()
        state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        if self._known.get(str(path), [])[:-1] != state:
            self._known[str(path)] = [*state, receipts.checksum(path)[1]]
            self._unsaved = True
        return str(self._known[str(path)][-1])

    def when_saved(self, write: Callable[[], None]) -> None:
        """Planning alone writes nothing."""
        self._writes.append(write)

    def save(self) -> None:
        while self._writes:
            self._writes.pop()()
        if self._unsaved:
            write_text(_CACHE, json.dumps(self._known))
            self._unsaved = False

    def _digest(self, root: Path) -> str:
        files = visible_files(root)
        return digest_of(
            [(path.relative_to(root).as_posix(), self.checksum(path)) for path in files]
        )


def digest_of(listing: list[tuple[str, str]]) -> str:
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def visible_files(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield root
        return
    for path in sorted(path for path in root.iterdir() if not path.name.startswith(".")):
        yield from visible_files(path)
