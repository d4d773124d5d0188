"""Downloading pretrained weights into a folder. Each function returns where they came from."""

import json
import re
from pathlib import Path

from selgap.errors import InputError
from selgap.files import Json


def from_huggingface(name: str, revision: str, folder: Path) -> Json:
    from huggingface_hub import model_info, snapshot_download
    from huggingface_hub.errors import GatedRepoError

    try:
        commit = model_info(name, revision=revision).sha
        patterns = ["*.json", "*.safetensors", "*.model", "*.txt", "*.jinja"]
        snapshot_download(name, revision=commit, local_dir=folder, allow_patterns=patterns)
    except GatedRepoError as error:
        raise InputError(
            f"{name} is gated. Accept its terms on huggingface.co and set HF_TOKEN, or leave the "
            "model out with `exclude`."
        ) from error
    except Exception as error:
        raise InputError(
            f"Cannot fetch {name} ({type(error).__name__}). Check the name and the network, give "
            "its `weights` a local `path`, or leave the model out with `exclude`."
        ) from error
    if not any(folder.glob("*.safetensors")):
        raise InputError(f"{name} has no safetensors weights. Choose a copy that has.")
    return {"origin": name, "revision": commit}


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
