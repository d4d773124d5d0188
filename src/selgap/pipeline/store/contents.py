"""The identity of a user's own files, and noticing an edit to a local copy of a public source."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from selgap.errors import InputError
from selgap.files import write_text
from selgap.pipeline.store import receipts
from selgap.pipeline.store.earlier import is_stored

# Spares reading a file again while its size and time stamps stay as they were.
_CACHE = Path(".snakemake/selgap-digests.json")
_OF_WINDOWS = ("thumbs.db", "desktop.ini")
_MOST_FILES = 20_000  # more would make every plan wait for a cluster's file system


class Contents:
    def __init__(self) -> None:
        self._known: dict[str, list[int | str]] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(_CACHE.read_text())
        self._unsaved = False
        self._writes: list[Callable[[], None]] = []
        self._of_path = cache(self._digest)

    def digest(self, root: Path, stage: str, name: str, key: str = "contents") -> str:
        """Where the files are on another machine, the imported job of that name stands in."""
        if root.exists():
            own, whole = self._of_path(root)
            return whole if own != whole and is_stored(stage, name, key, whole) else own
        folders = Path("runs", stage).glob(f"{name}-*")
        imported = [
            receipt
            for folder in folders
            if (receipt := receipts.read(folder)) and receipt.name == name
            if receipt.facts.get("imported") and receipt.settings.get(key)
        ]
        if not imported:
            raise InputError(f"{root} does not exist. Correct its path in the config.")
        return max(imported, key=lambda receipt: receipt.finished).settings[key]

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

    def _digest(self, root: Path) -> tuple[str, str]:
        """Without the files that Windows adds by itself, and with them."""
        files = visible_files(root)
        whole = [(path.relative_to(root).as_posix(), self.checksum(path)) for path in files]
        return digest_of([entry for entry in whole if _is_users(entry[0])]), digest_of(whole)


def _is_users(file: str | Path) -> bool:
    return Path(file).name.lower() not in _OF_WINDOWS


def digest_of(listing: list[tuple[str, str]]) -> str:
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def visible_files(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield root
        return
    for path in sorted(path for path in root.iterdir() if not path.name.startswith(".")):
        yield from visible_files(path)


def remember(folder: Path, names: Iterable[str], contents: Contents) -> None:
    """Record the copy that this download job links to, unless an earlier record stands."""
    if not (record := _record(folder)).exists():
        root = (folder / "files").resolve()
        tops = {root / Path(name).parts[0] for name in names}  # a loader may read what lies beside
        write_text(record, json.dumps(_listing(root, tops, contents)))


def edited(folder: Path, names: Iterable[str], contents: Contents) -> str | None:
    """A hash of the linked copy, if a file has changed since that record."""
    if not ((link := folder / "files").is_symlink() and link.exists()):
        return None
    if not (record := _record(folder)).exists():  # an earlier release made the link
        contents.when_saved(lambda: remember(folder, names, contents))
        return None
    root, first = link.resolve(), json.loads(record.read_bytes())
    present = _listing(root, {root / name for name in (*names, *first)}, contents)
    return None if present == first else digest_of(sorted(present.items()))


def _listing(root: Path, places: set[Path], contents: Contents) -> dict[str, str]:
    """Of a folder with too many files, only those at its top are read."""
    paths: set[Path] = set()
    for place in filter(Path.exists, places):
        files = list(islice(visible_files(place), _MOST_FILES + 1))
        paths.update(files if len(files) <= _MOST_FILES else filter(Path.is_file, place.iterdir()))
    files = list(filter(_is_users, paths))
    return {path.relative_to(root).as_posix(): contents.checksum(path) for path in files}


def _record(folder: Path) -> Path:
    """Beside the folder, so that it outlasts a new link."""
    return folder.with_name(f"{folder.name}.contents")
