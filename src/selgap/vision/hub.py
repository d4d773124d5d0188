"""A published classifier as it is, with its own head and preprocessing: of timm or transformers."""

import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from selgap.errors import InputError
from selgap.readers.columns.classes import listed
from selgap.readers.columns.names import spelling
from selgap.runtime.devices import autocast
from selgap.vision.own_model import Whole
from selgap.vision.texts import Tokens

# The network, what runs it on a batch, and each output's names.
Loaded = tuple[nn.Module, Callable[[Any, Tensor], Tensor], list[list[str]]]


class HubClassifier(Whole):
    """Only the outputs of the dataset's classes count. Those of one class pool their probability.

    `class_names` gives, for a class of the dataset, the names or numbers of its outputs.
    """

    def __init__(
        self,
        sample: Tensor,
        classes: list[str],
        weights: Path,
        class_names: dict[str, Any] | None = None,
        max_tokens: int = 512,
    ) -> None:
        super().__init__()
        if sample.ndim == 2:
            raise InputError("A model that is used as it is reads images or text, and no vectors.")
        is_timm = "pretrained_cfg" in json.loads((weights / "config.json").read_bytes())
        if sample.ndim == 3:
            self.network, self.run, names = _of_texts(weights, max_tokens)
        else:
            self.network, self.run, names = (_of_timm if is_timm else _of_images)(weights)
        given = {str(name): own for name, own in (class_names or {}).items()}
        self.classes, self.members = len(classes), matched(classes, names, given)
        self.eval().to(sample.device)

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.ndim == 4:
            inputs = (inputs.expand(-1, 3, -1, -1) * 255).round().byte().contiguous()
        with autocast(inputs.device):
            logits = self.run(self.network, inputs).float()
        return torch.stack([logits[:, own].logsumexp(dim=1) for own in self.members], dim=1)

    def last_layer(self, outputs: Any = None) -> tuple[Tensor, Tensor] | None:
        return super().last_layer([own[0] for own in self.members])


def matched(classes: list[str], names: list[list[str]], given: dict[str, Any]) -> list[list[int]]:
    """Each class's outputs. An output's whole name counts before a synonym within it."""
    if spare := sorted(map(str, given.keys() - {*classes})):
        raise InputError(f"`class_names` has `{spare[0]}`, but the classes are {listed(classes)}.")
    whole, synonyms = defaultdict(set), defaultdict(set)
    for output, own in enumerate(names):
        for name in own:
            whole[spelling(name)].add(output)
            for synonym in name.split(","):
                synonyms[spelling(synonym)].add(output)

    def output_of(name: str | int) -> int:
        found = whole.get(spelling(str(name))) or synonyms.get(spelling(str(name)), set())
        found = {name} & set(range(len(names))) if isinstance(name, int) else found
        if len(found) != 1:
            have = f"the outputs {sorted(found)} are all" if found else "no output is"
            some = "; ".join(own[-1] for own in names[:3])
            raise InputError(
                f"Of the model, {have} called `{name}`. They start with: {some}. Give each such "
                "class its outputs, by name or number, in the model's `options.class_names`."
            )
        return min(found)

    wanted = [given.get(name, name) for name in classes]
    members = [list(map(output_of, own if isinstance(own, list) else [own])) for own in wanted]
    outputs = [output for own in members for output in own]
    if not all(members) or len(set(outputs)) < len(outputs):
        raise InputError("Each class needs outputs of its own. Correct `options.class_names`.")
    return members


def _of_timm(weights: Path) -> Loaded:
    import timm

    network: Any = timm.create_model(f"local-dir:{weights}", pretrained=True)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    if labels := network.pretrained_cfg.get("label_names"):
        described = network.pretrained_cfg.get("label_descriptions") or {}
        names = [[name, described.get(name, name)] for name in labels]
    elif subset := timm.data.infer_imagenet_subset(network):
        known = timm.data.ImageNetInfo(subset)
        names = [
            [known.index_to_label_name(at), known.index_to_description(at)]
            for at in range(known.num_classes())
        ]
    else:
        names = [[str(at)] for at in range(network.num_classes)]
    return network, lambda own, images: own(transform(images.float() / 255)), names


def _of_images(weights: Path) -> Loaded:
    from transformers import AutoImageProcessor, AutoModelForImageClassification

    network, names = _with_head(AutoModelForImageClassification, weights)
    processor = AutoImageProcessor.from_pretrained(weights)
    return network, lambda own, images: own(**processor(images, return_tensors="pt")).logits, names


def _of_texts(weights: Path, max_tokens: int) -> Loaded:
    from transformers import AutoModelForSequenceClassification

    network, names = _with_head(AutoModelForSequenceClassification, weights)
    tokens = Tokens(weights, max_tokens)
    return network, lambda own, texts: own(**tokens(texts)).logits, names


def _with_head(kind: Any, weights: Path) -> tuple[nn.Module, list[list[str]]]:
    try:
        network, loading = kind.from_pretrained(
            weights, dtype=torch.float32, output_loading_info=True
        )
    except ValueError as error:
        raise InputError(f"{weights} holds no classifier of this dataset's inputs.") from error
    if missing := sorted(loading["missing_keys"]):
        raise InputError(
            f"The checkpoint in {weights} lacks {missing[0]}, so it is no whole classifier. Give "
            "the model a `backbone` in place of `as_is`, and selgap trains a head for it."
        )
    labels = network.config.id2label
    return network, [[labels[at]] for at in range(len(labels))]
