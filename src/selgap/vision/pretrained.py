"""Pretrained backbones, read from the folder of `weights` that an earlier job fetched."""

import json
from pathlib import Path

import torch
from torch import Tensor, nn

from selgap.errors import InputError
from selgap.files import Json
from selgap.vision.models import Shape


class HuggingFace(nn.Module):
    """Any image model of transformers. Its features are the pooled output, or the first token."""

    def __init__(self, shape: Shape, weights: Path) -> None:
        from inspect import signature

        from transformers import AutoConfig, AutoModel

        super().__init__()
        # ViT's pooler is absent from classification checkpoints, and would be left random.
        kind = AutoModel._model_mapping[type(AutoConfig.from_pretrained(weights))]
        has_pooler = isinstance(kind, type) and "add_pooling_layer" in signature(kind).parameters
        model, loading = AutoModel.from_pretrained(
            weights,
            dtype=torch.float32,
            output_loading_info=True,
            **({"add_pooling_layer": False} if has_pooler else {}),
        )
        if missing := sorted(loading["missing_keys"]):
            raise InputError(f"The checkpoint in {weights} lacks weights, such as {missing[0]}.")
        self.model = getattr(model, "vision_model", model)
        resizable = "interpolate_pos_encoding" in signature(self.model.forward).parameters
        self.arguments = {"interpolate_pos_encoding": True} if resizable else {}
        settings = json.loads((weights / "preprocessor_config.json").read_text())
        self.input_statistics = settings["image_mean"], settings["image_std"]

    def forward(self, images: Tensor) -> Tensor:
        output = self.model(pixel_values=images, **self.arguments)
        if (pooled := getattr(output, "pooler_output", None)) is not None:
            return pooled.flatten(1)
        hidden = output.last_hidden_state
        if hidden.ndim == 4:
            return hidden.mean(dim=(2, 3))
        has_class_token = hasattr(getattr(self.model, "embeddings", None), "cls_token")
        return hidden[:, 0] if has_class_token else hidden.mean(dim=1)


class Torchvision(nn.Module):
    """Any classification model of torchvision, without its last layer."""

    def __init__(self, shape: Shape, weights: Path) -> None:
        from torchvision.models import get_model

        super().__init__()
        settings = json.loads((weights / "torchvision.json").read_text())
        self.model = get_model(settings["name"], weights=None, **settings["arguments"])
        state = torch.load(weights / "weights.pth", weights_only=True)
        self.model.load_state_dict(state)
        if getattr(self.model, "aux_logits", False):
            self.model.aux_logits = False
            for name in {"AuxLogits", "aux1", "aux2"} & set(dict(self.model.named_children())):
                setattr(self.model, name, None)
        layers = [n for n, m in self.model.named_modules() if isinstance(m, nn.Linear | nn.Conv2d)]
        self.model.set_submodule(layers[-1], nn.Identity())
        self.input_statistics = settings["mean"], settings["std"]

    def forward(self, images: Tensor) -> Tensor:
        return self.model(images)


class Timm(nn.Module):
    """Any model of timm without its last layer: with its `weights`, or untrained by its `name`."""

    def __init__(
        self,
        shape: Shape,
        weights: Path | None = None,
        name: str | None = None,
        arguments: Json | None = None,
    ) -> None:
        import timm

        super().__init__()
        if bool(weights) == bool(name) or (name and not timm.is_model(name)):
            raise InputError(
                "A timm model needs either `weights`, or in its `options` a `name` that "
                "`timm.list_models()` lists."
            )
        given = {"num_classes": 0, "in_chans": shape[0], **(arguments or {})}
        self.model = timm.create_model(name or f"local-dir:{weights}", bool(weights), **given)
        if weights:
            settings = timm.data.resolve_model_data_config(self.model)
            self.input_statistics = settings["mean"][: shape[0]], settings["std"][: shape[0]]

    def forward(self, images: Tensor) -> Tensor:
        return self.model(images)
