"""Files and models on Hugging Face, through its own client, which reads HF_TOKEN and HF_HOME."""

import errno
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import HfApi, hf_hub_url
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
)

from selgap.errors import InputError

_FILE = re.compile(r"https://huggingface\.co/datasets/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")
_MODEL_FILES = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]


class HubError(OSError):
    """A refusal or a failed connection. The message names the cause and the remedy."""


def serves(url: str) -> bool:
    return bool(_FILE.fullmatch(url))


def fetch(url: str, folder: Path) -> Path:
    name, revision, file = _parts(url)
    with _asking(name) as api:
        where = {"repo_type": "dataset", "revision": revision, "local_dir": folder}
        return Path(api.hf_hub_download(name, file, **where))  # type: ignore[call-overload]


def fetch_dataset(name: str, revision: str, folder: Path) -> list[Path]:
    with _asking(name) as api:
        api.snapshot_download(name, repo_type="dataset", revision=revision, local_dir=folder)
    return sorted(path for path in folder.rglob("*") if path.is_file())


def commit_of(name: str, revision: str, kind: str = "model") -> str:
    with _asking(name) as api:
        return str(api.repo_info(name, revision=revision, repo_type=kind, timeout=30).sha)


def fetch_model(name: str, commit: str, folder: Path) -> None:
    """The files that `folder` already has are kept."""
    with _asking(name) as api:
        api.snapshot_download(name, revision=commit, local_dir=folder, allow_patterns=_MODEL_FILES)
    if not _is_whole(folder):
        raise InputError(f"{name} has no safetensors weights. Choose a copy that has.")


def cached_model(name: str, revision: str) -> Path | None:
    """Its folder in the user's cache, whose name is the commit, if all the weights are there."""
    try:
        folder = HfApi().snapshot_download(
            name, revision=revision, allow_patterns=_MODEL_FILES, local_files_only=True
        )
    except LocalEntryNotFoundError as error:  # a model that was used often lacks a spare file
        folder = getattr(error, "snapshot_path", "")
    return Path(folder) if folder and _is_whole(Path(folder)) else None


def check_file(url: str) -> None:
    """Raise as fetching it would."""
    name, revision, file = _parts(url)
    _check(name, revision, file, "dataset")


def check_model(name: str, revision: str) -> None:
    _check(name, revision, "config.json", "model")


def _check(name: str, revision: str, file: str, kind: str) -> None:
    with _asking(name) as api:
        url = hf_hub_url(name, file, repo_type=kind, revision=revision, endpoint=api.endpoint)
        api.get_hf_file_metadata(url=url, timeout=8)


def _parts(url: str) -> tuple[str, ...]:
    parts = _FILE.fullmatch(url)
    assert parts
    return parts.groups()


def _is_whole(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ()
    return any(folder.glob("*.safetensors")) and all((folder / own).exists() for own in shards)


@contextmanager
def _asking(name: str) -> Iterator[HfApi]:
    try:
        yield HfApi(endpoint=os.environ.get("HF_ENDPOINT", "").rstrip("/") or None)
    except Exception as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise HubError(_fault(name, error)) from error


def _fault(name: str, raised: BaseException) -> str:
    """The client wraps a refusal in an error about the connection, so look at the causes."""
    error, kind = raised, type(raised).__name__
    while error.__cause__ and not isinstance(error, HfHubHTTPError):
        error = error.__cause__
    if not isinstance(error, HfHubHTTPError):
        return f"Hugging Face did not serve {name} ({kind}). Check the network, or set HF_ENDPOINT."
    if isinstance(error, GatedRepoError):
        return f"{name} is gated. Accept its terms on huggingface.co, and set HF_TOKEN."
    if (status := error.response.status_code) == 403:
        return (
            f"Hugging Face refuses access to {name} (403). If it is fine-grained, your HF_TOKEN "
            "needs the permission to read public gated repositories."
        )
    if isinstance(error, RepositoryNotFoundError) or status in (401, 404):
        return (
            f"Hugging Face shows no {name} with that revision and file ({status}). Check the "
            "name, and that HF_TOKEN is valid."
        )
    return f"Hugging Face answered {status} for {name}. Try again later."
