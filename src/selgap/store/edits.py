"""Noticing that a local copy of a public source was edited, where no checksum would tell."""

import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from selgap.files import write_text
from selgap.store.contents import Contents, digest_of, visible_files

_MOST_FILES = 20_000  # more would make every plan wait for a cluster's file system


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
    return {path.relative_to(root).as_posix(): contents.checksum(path) for path in paths}


def _record(folder: Path) -> Path:
    """Beside the folder, so that it outlasts a new link."""
    return folder.with_name(f"{folder.name}.contents")
