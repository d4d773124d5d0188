"""Pretrained weights: which commit a job means, the user's cache, and torchvision's."""

import json
import re
from pathlib import Path

from selgap.files import Json, write_text
from selgap.pipeline.downloads import hub
from selgap.pipeline.planning.settings import FetchWeights
from selgap.pipeline.store.job import Job

OTHERWISE = "Or give the model's `weights` a local `path`, or leave it out with `exclude`."


def from_torchvision(name: str, folder: Path) -> Json:
    import torch
    from torchvision.models import get_model_weights

    architecture, _, variant = name.partition(".")
    weights = get_model_weights(architecture)[variant or "DEFAULT"]
    folder.mkdir()
    checksum = torch.hub.HASH_REGEX.search(weights.url.rpartition("/")[2])
    torch.hub.download_url_to_file(
        weights.url, str(folder / "weights.pth"), checksum and checksum[1]
    )
    if architecture.startswith("densenet"):  # its files predate a change of names
        state = torch.load(folder / "weights.pth", weights_only=True)
        renamed = {re.sub(r"(norm|relu|conv)\.([12])\.", r"\1\2.", k): v for k, v in state.items()}
        torch.save(renamed, folder / "weights.pth")
    transforms = weights.transforms()
    inception = architecture in ("googlenet", "inception_v3")
    arguments = {"transform_input": True, "init_weights": False} if inception else {}
    settings = {"name": architecture, "arguments": arguments}
    statistics = {"mean": transforms.mean, "std": transforms.std}
    (folder / "torchvision.json").write_text(json.dumps(settings | statistics))
    return {"origin": architecture, "revision": weights.name}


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


def remembered(job: Job[FetchWeights], commit: str) -> Json:
    write_text(_commit_file(job), commit)
    return {"origin": job.settings.huggingface, "revision": commit}


def _commit_file(job: Job[FetchWeights]) -> Path:
    return job.folder.with_name(f"{job.folder.name}.commit")
