"""Downloading one file, so that a dropped connection loses nothing."""

import logging
import os
import time
from pathlib import Path
from urllib.parse import urlsplit

import requests
from huggingface_hub import get_token
from pooch import file_hash
from tqdm import tqdm

from selgap.errors import InputError

log = logging.getLogger(__name__)
_HUB = "https://huggingface.co"


def opened(url: str, headers: dict[str, str], timeout: float = 60) -> requests.Response:
    """A file on Hugging Face is asked of `HF_ENDPOINT`, which alone is shown the user's token."""
    headers = headers | {"Accept-Encoding": "identity"}  # so that a range counts the file's bytes
    if url.startswith(f"{_HUB}/"):
        url = os.environ.get("HF_ENDPOINT", _HUB).rstrip("/") + url.removeprefix(_HUB)
        headers |= {"Authorization": f"Bearer {token}"} if (token := get_token()) else {}
    return requests.get(url, headers=headers, stream=True, timeout=timeout)


def fetch(url: str, checksum: str | None, folder: Path, retries: int) -> Path:
    """What `folder` has of the file is kept. An attempt that gets further uses up no retry."""
    path = folder / (Path(urlsplit(url).path).name or "download")
    partial, failures, furthest = folder / ".partial", 0, 0
    folder.mkdir(parents=True, exist_ok=True)
    while not path.exists():
        try:
            _continue(url, partial)
        except OSError as error:
            if not isinstance(error, requests.RequestException):
                raise  # the disk's fault
            size = partial.stat().st_size if partial.exists() else 0
            failures, furthest = failures + (size <= furthest), max(size, furthest)
            if failures > retries:
                raise OSError(f"{path.name}: {brief(error)}") from error
            time.sleep(min(failures, 10))
            continue
        algorithm, _, expected = (checksum or "").partition(":")
        if checksum and file_hash(str(partial), algorithm) != expected:
            partial.unlink()
            if (failures := failures + 1) > retries:
                raise InputError(f"{path.name} fails its checksum {checksum}")
        else:
            partial.rename(path)
    return path


def _continue(url: str, partial: Path) -> None:
    version, had = partial.with_name(".version"), partial.stat().st_size if partial.exists() else 0
    known = version.read_text() if had and version.exists() else ""
    # Should the file have changed since, the server sends the whole of it.
    with opened(url, {"Range": f"bytes={had}-", "If-Range": known} if known else {}) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            partial.unlink()
            _continue(url, partial)
            return
        response.raise_for_status()
        had = had if response.status_code == requests.codes.partial else 0
        tag = response.headers.get("ETag", "W/")  # a weak one may not stand in If-Range
        log.info("Downloading %s%s", url, f" from byte {had:,}" if had else "")
        total = had + int(response.headers.get("Content-Length", 0))
        with (
            partial.open("ab" if had else "wb") as file,
            tqdm(total=total, initial=had, unit="B", unit_scale=True, leave=False) as bar,
        ):
            version.write_text(
                response.headers.get("Last-Modified", "") if tag[:2] == "W/" else tag
            )
            for chunk in response.iter_content(1 << 16):
                bar.update(file.write(chunk))


def brief(error: BaseException) -> str:
    """The root cause, without the layers that the HTTP libraries wrap it in."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(error)
