"""Make `files/` hold pretrained weights, so that later jobs need no network."""

from pathlib import Path

from selgap.data.sources import link
from selgap.data.weights import from_huggingface, from_torchvision
from selgap.errors import InputError
from selgap.files import Json, atomic, write_text
from selgap.planning.settings import FetchWeights
from selgap.store.job import Job


def run(job: Job[FetchWeights]) -> Json:
    target = job.folder / "files"
    if job.hints.path:
        return link(target, Path(job.hints.path))
    if job.hints.offline:
        raise InputError("`offline` is set: give the model's `weights` a local `path`.")
    with atomic(target) as scratch:
        if name := job.settings.torchvision:
            return from_torchvision(name, scratch)
        # Beside the folder, so that weights which were deleted come back as the same commit.
        first = job.folder.with_name(f"{job.folder.name}.commit")
        revision = first.read_text() if first.exists() else job.settings.revision
        facts = from_huggingface(str(job.settings.huggingface), str(revision), scratch)
        write_text(first, facts["revision"])
        return facts
