"""Make `files/` hold pretrained weights, so that later jobs need no network."""

from pathlib import Path

from selgap.errors import InputError
from selgap.files import Json, atomic
from selgap.pipeline.downloads import hub
from selgap.pipeline.downloads.sources import link
from selgap.pipeline.downloads.weights import (
    OTHERWISE,
    from_torchvision,
    in_cache,
    remembered,
    revision_of,
)
from selgap.pipeline.planning.settings import FetchWeights
from selgap.pipeline.store.job import Job


def run(job: Job[FetchWeights]) -> Json:
    target = job.folder / "files"
    if job.hints.path:
        return link(target, Path(job.hints.path))
    if cached := in_cache(job):
        link(target, cached)
        return remembered(job, cached.name)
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
    return remembered(job, commit)
