"""A backbone and an objective's output layer, with the normalisation of their inputs."""

from pathlib import Path

import torch
from torch import Tensor, nn

from selgap.definitions import load
from selgap.errors import InputError
from selgap.files import atomic
from selgap.runtime.devices import autocast
from selgap.runtime.records import Network, Objective


class Encoder(nn.Module):
    """Inputs to float32 features. A `sample` of the training inputs sets the normalisation."""

    mean: Tensor
    spread: Tensor
    in_bfloat16 = False  # on a CPU

    def __init__(self, model: Network, sample: Tensor, weights: Path | None) -> None:
        super().__init__()
        options = model.options | ({"weights": weights} if weights else {})
        build = load(model.backbone)
        self.reads_text = getattr(build, "reads_text", False)
        if self.reads_text != (sample.ndim == 3):
            reads, holds = ("text", "none") if self.reads_text else ("no text", "text")
            raise InputError(
                f"{model.backbone} reads {reads}, and the dataset holds {holds}. The backbone for "
                "text is selgap.vision.texts:Encoder."
            )
        self.backbone = build(tuple(sample.shape[1:]), **options)
        if self.reads_text:
            mean, spread = torch.zeros(1), torch.ones(1)
        elif given := getattr(self.backbone, "input_statistics", None):
            mean, spread = (torch.tensor(values).view(-1, 1, 1) for values in given)
        elif sample.ndim == 4:
            spread, mean = (v.view(-1, 1, 1) for v in torch.std_mean(sample, dim=(0, 2, 3)))
        else:  # one spread for all, so that a nearly constant feature is not blown up
            mean, spread = sample.mean(dim=0), sample.var(dim=0, correction=0).mean().sqrt()
        self.register_buffer("mean", mean.cpu())
        self.register_buffer("spread", spread.cpu().clamp_min(1e-6))

    def forward(self, inputs: Tensor) -> Tensor:
        with autocast(inputs.device, self.in_bfloat16):
            scaled = inputs if self.reads_text else (inputs - self.mean) / self.spread
            return self.backbone(scaled).float()


class Model(nn.Module):
    """What prediction needs of a network. Its first `classes` outputs are the logits."""

    classes: int

    def outputs(self, inputs: Tensor) -> tuple[Tensor | None, Tensor]:
        """The features, where it has any, and the outputs."""
        return None, self(inputs)

    def scores(self, outputs: Tensor) -> dict[str, Tensor]:
        return {}

    def last_layer(self) -> tuple[Tensor, Tensor] | None:
        """The weights and the bias that turn its features into its logits, where one layer does."""
        return None

    def save(self, path: Path) -> None:
        from safetensors.torch import save  # here, so that the loop can be timed with torch alone

        state = {name: value.cpu().contiguous() for name, value in self.state_dict().items()}
        with atomic(path) as scratch:
            scratch.write_bytes(save(state))

    def restore(self, path: Path) -> None:
        from safetensors.torch import load_file

        self.load_state_dict(load_file(path))


class Classifier(Model):
    """The output layer runs in float32, since half precision would tie many logits."""

    def __init__(
        self,
        network: Network,
        objective: Objective,
        sample: Tensor,
        classes: int,
        rows: int,
        weights: Path | None,
    ) -> None:
        super().__init__()
        self.classes = classes
        self.encoder = Encoder(network, sample, weights)
        with torch.no_grad():
            features = self.encoder.eval()(sample[:1].cpu())
        if features.ndim != 2:
            raise InputError("A backbone must return one vector a row: end it with nn.Flatten().")
        build = load(objective.definition)
        self.objective = build(features.shape[1], classes, rows, **objective.options)
        place(self, sample.device)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.objective(self.encoder(inputs))

    def outputs(self, inputs: Tensor) -> tuple[Tensor | None, Tensor]:
        features = self.encoder(inputs)
        are_pixels = inputs.ndim != 2 and not any(True for _ in self.encoder.parameters())
        return (None if are_pixels else features), self.objective(features)

    def scores(self, outputs: Tensor) -> dict[str, Tensor]:
        return self.objective.scores(outputs)

    def last_layer(self) -> tuple[Tensor, Tensor] | None:
        layer = next((own for own in self.objective.modules() if isinstance(own, nn.Linear)), None)
        return None if layer is None else linear_map(layer, slice(self.classes))


def linear_map(layer: nn.Linear, outputs: slice | list[int]) -> tuple[Tensor, Tensor]:
    bias = layer.weight.new_zeros(layer.out_features) if layer.bias is None else layer.bias
    return layer.weight[outputs], bias[outputs]


def place(model: nn.Module, device: torch.device) -> None:
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def weights_file(folder: Path, epoch: int | None = None) -> Path:
    return folder / ("weights.safetensors" if epoch is None else f"epoch{epoch}.safetensors")


def history_file(folder: Path, number: int) -> Path:
    return folder / f"history{number}.safetensors"
