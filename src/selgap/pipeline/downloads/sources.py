"""Getting a source's files: a verified local copy, or else the first origin that works."""

import errno
import logging
import re
import shutil
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from selgap.definitions import load
from selgap.errors import InputError
from selgap.files import Json, atomic
from selgap.pipeline.config.schema import OriginConfig
from selgap.pipeline.downloads import hub
from selgap.pipeline.downloads.fetching import checksum_of, fetch

log = logging.getLogger(__name__)
Files = Mapping[str, str | None]


def local_copy(
    name: str, files: Files, folders: list[str], lookalikes: Mapping[str, Files] | None = None
) -> Path | None:
    """The first complete copy in `folders`. One that is complete but wrong is an error.

    `lookalikes` are other sources with the same file names. A copy of one of them is passed over.
    """
    for folder in (Path(folder).expanduser().resolve() for folder in folders):
        if not folder.is_dir():
            raise InputError(f"The data folder {folder} does not exist. Correct SELGAP_DATA.")
        for root in (folder / name, folder):
            missing = [file for file in files if not (root / file).exists()]
            if not missing:
                if others := [own for own, sums in (lookalikes or {}).items() if _is(root, sums)]:
                    log.warning("%s holds the source `%s`, so it is not used.", root, others[0])
                    continue
                try:
                    verify(root, files)
                except ValueError as error:
                    raise InputError(f"In {root}, {error}. Replace or remove it.") from error
                return root
            if len(missing) < len(files):
                log.warning("%s is not a whole copy: it lacks %s.", root, ", ".join(missing))
    return None


def _is(root: Path, files: Files) -> bool:
    try:
        verify(root, files)
    except InputError:
        return False
    return True


def link(target: Path, folder: Path) -> Json:
    if not folder.exists():
        raise InputError(f"{folder} does not exist. Correct its path in the config.")
    if target.is_symlink():
        target.unlink()
    if not target.exists():
        target.symlink_to(folder)
    return {"origin": "a local copy"}


def verify(root: Path, files: Files) -> None:
    for file, checksum in files.items():
        if not (root / file).exists():
            raise InputError(f"{file} is missing")
        if checksum and (found := checksum_of(root / file, checksum.split(":")[0])) != checksum:
            raise InputError(f"{file} fails its checksum ({found}, not {checksum})")


def download(
    files: Files, origins: Iterable[OriginConfig], target: Path, retries: int
) -> list[str]:
    """Fill `target` from the first origin that yields verified files, and return its URLs."""
    problems = []
    for origin in origins:
        places = list(origin.downloads) or [origin.repository or ""]
        # Beside the target, so that what has arrived outlasts a failed job.
        kept = target.with_name(".downloads") / sha256(repr(origin).encode()).hexdigest()[:12]
        try:
            fetched = [
                fetch(url, checksum, kept / str(number), retries)
                for number, (url, checksum) in enumerate(expand(origin.downloads))
            ]
            if repository := origin.repository:
                fetched += hub.fetch_dataset(repository, origin.revision, kept)
            with atomic(target) as scratch:
                scratch.mkdir()
                if origin.unpack:
                    load(origin.unpack)(fetched, scratch)
                else:
                    for path, name in zip(fetched, files, strict=True):
                        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                        shutil.copyfile(path, scratch / name)
                verify(scratch, files)
            shutil.rmtree(kept.parent)
            return places
        except (OSError, ValueError) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise
            if isinstance(error, ValueError):  # the files themselves are at fault
                shutil.rmtree(kept, ignore_errors=True)
            problems.append(f"{urlsplit(places[0]).netloc or places[0]}: {error}")
            log.debug("An origin failed: %s", problems[-1])
    raise InputError(f"No origin worked ({'; '.join(problems) or 'it has none'}).")


def by_hand(name: str, subfolder: str, files: Files) -> str:
    return (
        f"Put {next(iter(files))} and the rest of `sources.{name}.files` into DIR/{subfolder}/ and "
        f"set SELGAP_DATA=DIR, or leave this source out with `--config exclude=[{name}]`."
    )


def expand(downloads: Files) -> list[tuple[str, str | None]]:
    """Write out a range of shards, such as `train-{00000..00013}.parquet`."""
    urls = []
    for url, checksum in downloads.items():
        if shards := re.search(r"\{(\d+)\.\.(\d+)\}", url):
            for number in range(int(shards[1]), int(shards[2]) + 1):
                urls.append((url.replace(shards[0], str(number).zfill(len(shards[1]))), checksum))
        else:
            urls.append((url, checksum))
    return urls
