"""Make `files/` hold pretrained weights, so that later jobs need no network."""

import json
import re
from pathlib import Path
from typing import Any

from selgap.files import atomic, write_text
from selgap.stages.download import link
from selgap.study.job import Job


def run(job: Job) -> dict[str, Any]:
    target = job.folder / "files"
    if "path" in job.hints:
        return link(target, Path(job.hints["path"]))
    if job.hints["offline"]:
        raise ValueError("`offline` is set: give the model's `weights` a local `path`.")
    with atomic(target) as scratch:
        if name := job.settings.get("torchvision"):
            return _torchvision(name, scratch)
        # Beside the folder, so that weights which were deleted come back as the same commit.
        first = job.folder.with_name(f"{job.folder.name}.commit")
        revision = first.read_text() if first.exists() else job.settings["revision"]
        facts = _huggingface(job.settings["huggingface"], revision, scratch)
        write_text(first, facts["revision"])
        return facts


def _huggingface(name: str, revision: str, folder: Path) -> dict[str, Any]:
    from huggingface_hub import model_info, snapshot_download
    from huggingface_hub.errors import GatedRepoError

    try:
        commit = model_info(name, revision=revision).sha
        patterns = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]
        snapshot_download(name, revision=commit, local_dir=folder, allow_patterns=patterns)
    except GatedRepoError as error:
        raise ValueError(
            f"{name} is gated. Accept its terms on huggingface.co and set HF_TOKEN, or leave the "
            "model out with `exclude`."
        ) from error
    except Exception as error:
        raise ValueError(
            f"Cannot fetch {name} ({type(error).__name__}). Check the name and the network, give "
            "its `weights` a local `path`, or leave the model out with `exclude`."
        ) from error
    if not any(folder.glob("*.safetensors")):
        raise ValueError(f"{name} has no safetensors weights. Choose a copy that has.")
    return {"origin": name, "revision": commit}


def _torchvision(name: str, folder: Path) -> dict[str, Any]:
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
