"""A classifier that the user trained elsewhere, read from its checkpoint."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from selgap.definitions import load
from selgap.errors import InputError
from selgap.files import followed
from selgap.runtime.devices import autocast
from selgap.runtime.records import Network, Scaling
from selgap.vision.classifier import Model, linear_map, place

_WRAPPERS = ("module.", "_orig_mod.", "model.")  # DataParallel, torch.compile, Lightning
_ENTRIES = ("state_dict", "model_state_dict", "model", "net")
_ALL = slice(None)


class Whole(Model):
    """It has its own head. Its features are the inputs of the last linear layer that runs."""

    def outputs(self, inputs: Tensor) -> tuple[Tensor | None, Tensor]:
        seen: dict[str, Any] = {}
        layers = [layer for layer in self.modules() if isinstance(layer, nn.Linear)]
        hooks = [
            layer.register_forward_pre_hook(
                lambda own, given: seen.update(layer=own, last=given[0])
            )
            for layer in layers
        ]
        logits = self(inputs)
        for hook in hooks:
            hook.remove()
        self.last = layers.index(seen["layer"]) if seen else None
        return (seen["last"].flatten(1).float() if seen else None), logits

    def last_layer(self, outputs: slice | list[int] = _ALL) -> tuple[Tensor, Tensor] | None:
        layers = [layer for layer in self.modules() if isinstance(layer, nn.Linear)]
        return None if self.last is None else linear_map(layers[self.last], outputs)


class OwnModel(Whole):
    mean: Tensor
    spread: Tensor

    def __init__(
        self, network: Network, scaling: Scaling, sample: Tensor, classes: int, file: Path
    ) -> None:
        super().__init__()
        self.classes = classes
        self.network = load(network.backbone)(tuple(sample.shape[1:]), **network.options)
        _load_into(self.network, followed(file))
        for name, values in (("mean", scaling.mean), ("spread", scaling.std)):
            if len(values) not in (1, sample.shape[1]):
                raise InputError(
                    f"The checkpoint's `mean` and `std` need 1 or {sample.shape[1]} numbers each."
                )
            self.register_buffer(name, torch.tensor(values).view(-1, *[1] * (sample.ndim - 2)))
        place(self.eval(), sample.device)
        if (shape := tuple(self(sample).shape)) != (len(sample), classes):
            raise InputError(
                f"{network.backbone} gives outputs of shape {shape[1:]} for a row, but the dataset "
                f"has {classes} classes. It must build the whole network, with its output layer."
            )

    def forward(self, inputs: Tensor) -> Tensor:
        with autocast(inputs.device):
            return self.network((inputs - self.mean) / self.spread).float()


def _load_into(network: nn.Module, file: Path) -> None:
    try:
        state: Any = (
            load_file(file)
            if file.suffix.lower() == ".safetensors"
            else torch.load(file, map_location="cpu", weights_only=True)
        )
    except (pickle.UnpicklingError, SafetensorError, RuntimeError, EOFError) as error:
        raise InputError(
            f"{file} is not a file of weights alone, and selgap runs no code from a checkpoint. "
            "Save it again with `torch.save(model.state_dict(), path)`."
        ) from error
    if not isinstance(state, Mapping):
        raise InputError(f"{file} holds no state dict. Save `model.state_dict()`.")
    state = next((state[key] for key in _ENTRIES if isinstance(state.get(key), Mapping)), state)
    for wrapper in _WRAPPERS:
        if state.keys() != network.state_dict().keys():
            state = {name.removeprefix(wrapper): value for name, value in state.items()}
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise InputError(
            f"{file} does not fit the model's `backbone` and `options`. {str(error)[:400]}"
        ) from error
