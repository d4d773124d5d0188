"""Downloading one file, so that a dropped connection loses nothing."""

import hashlib
import logging
import time
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from selgap.errors import InputError
from selgap.pipeline.downloads import hub

log = logging.getLogger(__name__)


def opened(
    url: str, headers: dict[str, str], timeout: float = 60, retries: int = 0
) -> requests.Response:
    """A busy server is asked again, after as long as its `Retry-After` says."""
    patience = Retry(
        retries,
        connect=0,
        read=0,
        status_forcelist=(429, 500, 502, 503, 504),
        backoff_factor=1,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=patience))
    # Zenodo refuses the default agent. Without compression, a range counts the file's bytes.
    ours = {"User-Agent": f"selgap/{version('selgap')}", "Accept-Encoding": "identity"}
    return session.get(url, headers=headers | ours, stream=True, timeout=timeout)


def fetch(url: str, checksum: str | None, folder: Path, retries: int) -> Path:
    """What `folder` has of the file is kept, unless it fails its checksum."""
    folder.mkdir(parents=True, exist_ok=True)
    for _ in range(retries + 1):
        path = hub.fetch(url, folder) if hub.serves(url) else _whole(url, folder, retries)
        if not checksum or checksum_of(path, checksum.partition(":")[0]) == checksum:
            return path
        path.unlink()
    raise InputError(f"{path.name} fails its checksum {checksum}")


def checksum_of(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return f"{algorithm}:{hashlib.file_digest(file, algorithm).hexdigest()}"


def _whole(url: str, folder: Path, retries: int) -> Path:
    """An attempt that gets further uses up no retry."""
    path = folder / (Path(urlsplit(url).path).name or "download")
    partial, failures, furthest = folder / ".partial", 0, 0
    while not path.exists():
        try:
            _continue(url, partial, retries)
            partial.rename(path)
        except requests.RequestException as error:
            size = partial.stat().st_size if partial.exists() else 0
            failures, furthest = failures + (size <= furthest), max(size, furthest)
            if failures > retries or isinstance(error, requests.HTTPError):
                raise OSError(f"{path.name}: {brief(error)}") from error
            time.sleep(min(failures, 10))
    return path


def _continue(url: str, partial: Path, retries: int) -> None:
    edition, had = partial.with_name(".version"), partial.stat().st_size if partial.exists() else 0
    known = edition.read_text() if had and edition.exists() else ""
    # Should the file have changed since, the server sends the whole of it.
    headers = {"Range": f"bytes={had}-", "If-Range": known} if known else {}
    with opened(url, headers, retries=retries) as response:
        if known and response.status_code in (400, 416):  # CodaLab answers any range with 400
            partial.unlink()
            _continue(url, partial, retries)
            return
        response.raise_for_status()
        had = had if response.status_code == requests.codes.partial else 0
        tag = response.headers.get("ETag", "W/")  # a weak one may not stand in If-Range
        log.info("Downloading %s%s", url, f" from byte {had:,}" if had else "")
        with partial.open("ab" if had else "wb") as file:
            edition.write_text(
                response.headers.get("Last-Modified", "") if tag[:2] == "W/" else tag
            )
            left, reported = int(response.headers.get("Content-Length", 0)), time.monotonic()
            total = f" of {(had + left) / 1e6:,.0f}" if left else ""
            for chunk in response.iter_content(1 << 16):
                file.write(chunk)
                if time.monotonic() - reported > 10:
                    reported = time.monotonic()
                    log.info("%s%s MB", f"{file.tell() / 1e6:,.0f}", total)


def brief(error: BaseException) -> str:
    """The root cause, without the layers that the HTTP libraries wrap it in."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error)
