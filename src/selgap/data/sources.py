"""Getting a source's files: a verified local copy, or else the first origin that works."""

import logging
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pooch
from pooch.core import stream_download

from selgap.definitions import load
from selgap.files import atomic

log = logging.getLogger(__name__)
Files = Mapping[str, str | None]


def local_copy(name: str, files: Files, folders: list[str]) -> Path | None:
    """The first complete copy in `folders`. One that is complete but wrong is an error."""
    for folder in (Path(folder).expanduser().resolve() for folder in folders):
        if not folder.is_dir():
            raise ValueError(f"The data folder {folder} does not exist. Correct SELGAP_DATA.")
        for root in (folder / name, folder):
            missing = [file for file in files if not (root / file).exists()]
            if not missing:
                try:
                    verify(root, files)
                except ValueError as error:
                    raise ValueError(f"In {root}, {error}. Replace or remove it.") from error
                return root
            if len(missing) < len(files):
                log.warning("%s is not a whole copy: it lacks %s.", root, ", ".join(missing))
    return None


def link(target: Path, folder: Path) -> dict[str, Any]:
    if target.is_symlink():
        target.unlink()
    if not target.exists():
        target.symlink_to(folder)
    return {"origin": "a local copy"}


def verify(root: Path, files: Files) -> None:
    for file, checksum in files.items():
        if not (root / file).exists():
            raise ValueError(f"{file} is missing")
        if checksum:
            algorithm, expected = checksum.split(":")
            if (found := pooch.file_hash(str(root / file), algorithm)) != expected:
                raise ValueError(f"{file} fails its checksum ({algorithm} {found}, not {expected})")


def download(files: Files, origins: list[dict[str, Any]], target: Path, retries: int) -> list[str]:
    """Fill `target` from the first origin that yields verified files, and return its URLs."""
    problems = []
    for origin in origins:
        places = list(origin["downloads"]) or [origin["repository"]]
        try:
            with atomic(target) as scratch:
                fetched = [
                    _fetch(url, checksum, scratch / ".downloads" / str(number), retries)
                    for number, (url, checksum) in enumerate(_expand(origin["downloads"]))
                ]
                if repository := origin.get("repository"):
                    fetched += _fetch_repository(repository, scratch / ".downloads")
                load(origin["unpack"])(fetched, scratch)
                shutil.rmtree(scratch / ".downloads")
                verify(scratch, files)
            return places
        except (OSError, ValueError) as error:
            problems.append(f"{urlsplit(places[0]).netloc or places[0]}: {error}")
            log.debug("An origin failed: %s", problems[-1])
    raise ValueError(f"No origin worked ({'; '.join(problems) or 'it has none'}).")


def _expand(downloads: Files) -> list[tuple[str, str | None]]:
    """Write out a range of shards, such as `train-{00000..00013}.parquet`."""
    urls = []
    for url, checksum in downloads.items():
        if shards := re.search(r"\{(\d+)\.\.(\d+)\}", url):
            for number in range(int(shards[1]), int(shards[2]) + 1):
                urls.append((url.replace(shards[0], str(number).zfill(len(shards[1]))), checksum))
        else:
            urls.append((url, checksum))
    return urls


def _fetch(url: str, checksum: str | None, folder: Path, retries: int) -> Path:
    path = folder / Path(urlsplit(url).path).name
    log.info("Downloading %s", url)
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 20, timeout=60)
    try:
        stream_download(url, path, checksum, downloader, retry_if_failed=retries)
    except ValueError as error:
        raise ValueError(f"{path.name} fails its checksum {checksum}") from error
    except OSError as error:
        raise OSError(f"{path.name}: {_brief(error)}") from error
    return path


def _fetch_repository(name: str, folder: Path) -> list[Path]:
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(name, repo_type="dataset", local_dir=folder)
    except Exception as error:
        raise OSError(f"it cannot be fetched ({type(error).__name__})") from error
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _brief(error: BaseException) -> str:
    """The root cause, without the layers that the HTTP libraries wrap it in."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error)
