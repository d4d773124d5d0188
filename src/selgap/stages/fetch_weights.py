"""Make `files/` hold pretrained weights, so that later jobs need no network."""

import re
from pathlib import Path

from selgap.data import hub
from selgap.data.sources import link
from selgap.data.weights import from_torchvision
from selgap.errors import InputError
from selgap.files import Json, atomic, write_text
from selgap.planning.settings import FetchWeights
from selgap.store.job import Job

OTHERWISE = "Or give the model's `weights` a local `path`, or leave it out with `exclude`."


def run(job: Job[FetchWeights]) -> Json:
    target = job.folder / "files"
    if job.hints.path:
        return link(target, Path(job.hints.path))
    if cached := in_cache(job):
        link(target, cached)
        return _remembered(job, cached.name)
    if job.hints.offline:
        raise InputError(
            f"`offline` is set, and the weights are not in HF_HOME. Unset it. {OTHERWISE}"
        )
    if name := job.settings.torchvision:
        with atomic(target) as scratch:
            return from_torchvision(name, scratch)
    # The shards that have arrived outlast a failed job.
    name, arrived = str(job.settings.huggingface), job.folder / ".downloads"
    try:
        hub.fetch_model(name, commit := hub.commit_of(name, revision_of(job)), arrived)
    except hub.HubError as error:
        raise InputError(f"{error} {OTHERWISE}") from error
    if target.is_symlink():
        target.unlink()
    with atomic(target) as scratch:
        arrived.rename(scratch)
    return _remembered(job, commit)


def revision_of(job: Job[FetchWeights]) -> str:
    """Weights that were deleted come back as the same commit."""
    first = _commit_file(job)
    return first.read_text() if first.exists() else job.hints.commit or str(job.settings.revision)


def in_cache(job: Job[FetchWeights]) -> Path | None:
    """The cache may be behind on a branch, so it serves one only offline."""
    name, revision = job.settings.huggingface, revision_of(job)
    if name and (job.hints.offline or re.fullmatch("[0-9a-f]{40}", revision)):
        return hub.cached_model(name, revision)
    return None


def _remembered(job: Job[FetchWeights], commit: str) -> Json:
    write_text(_commit_file(job), commit)
    return {"origin": job.settings.huggingface, "revision": commit}


def _commit_file(job: Job[FetchWeights]) -> Path:
    return job.folder.with_name(f"{job.folder.name}.commit")
