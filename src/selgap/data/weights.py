"""Downloading torchvision's pretrained weights into a folder."""

import json
import re
from pathlib import Path

from selgap.files import Json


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
