"""The identity of a user's own file or folder: a hash of its names and bytes."""

import hashlib
import json
from functools import cache
from pathlib import Path

from selgap.files import write_text

# Spares reading a file again while its size and time stamps stay as they were.
_CACHE = Path(".snakemake/selgap-digests.json")


@cache
def content_digest(location: str) -> str:
    root = Path(location).expanduser().resolve()
    if not root.exists():
        raise ValueError(f"{root} does not exist. Correct its path in the config.")
    known = json.loads(_CACHE.read_text()) if _CACHE.exists() else {}
    fresh, listing = {}, []
    for path in _files(root):
        stat = path.stat()
        state = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        *recorded, digest = known.get(str(path), [None])
        if recorded != state:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            fresh[str(path)] = [*state, digest]
        listing.append((path.relative_to(root).as_posix(), digest))
    if fresh:
        write_text(_CACHE, json.dumps(known | fresh))
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def _files(root: Path) -> list[Path]:
    if not root.is_dir():
        return [root]
    visible = sorted(path for path in root.iterdir() if not path.name.startswith("."))
    return [file for path in visible for file in _files(path)]
