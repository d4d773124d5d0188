"""Changes to a training batch, after its crops and flips. They draw from torch's generator."""

from typing import NamedTuple

import torch
from torch import Tensor

from selgap.errors import NotApplicableError


class Batch(NamedTuple):
    """Row `i` of `inputs` holds `shares[k]` of the original row `i - k`, and so of its label.

    Images are floats from 0 to 1, of shape (rows, channels, height, width).
    """

    inputs: Tensor
    shares: Tensor


def unmixed(inputs: Tensor) -> Batch:
    return Batch(inputs, torch.eye(len(inputs), 1)[:, 0])


def mixup(batch: Batch, alpha: float) -> Batch:
    """Zhang et al. (2018): blend each row with its neighbour."""
    from torchvision.transforms import v2

    if batch.inputs.ndim == 3:
        raise NotApplicableError("It blends inputs, and texts cannot be blended.")
    inputs = batch.inputs if batch.inputs.ndim == 4 else batch.inputs[:, None, None]
    # torchvision mixes labels as it mixes rows, so in their place it keeps the shares for us.
    mixed, shares = v2.MixUp(alpha=alpha)(inputs, batch.shares[:, None])
    return Batch(mixed.reshape(batch.inputs.shape), shares[:, 0])


def cutmix(batch: Batch, alpha: float) -> Batch:
    """Yun et al. (2019): paste a rectangle of its neighbour into each image."""
    from torchvision.transforms import v2

    mixed, shares = v2.CutMix(alpha=alpha)(_images(batch), batch.shares[:, None])
    return Batch(mixed, shares[:, 0])


def rand_augment(batch: Batch, operations: int, magnitude: int) -> Batch:
    """Cubuk et al. (2020). Each image gets its own draw, on the CPU."""
    from torchvision.transforms import v2

    change, images = v2.RandAugment(operations, magnitude), _images(batch)
    pixels = (images * 255).round().byte().cpu().contiguous()
    changed = torch.stack([change(image) for image in pixels])
    return batch._replace(inputs=torch.empty_like(images).copy_(changed) / 255)


def _images(batch: Batch) -> Tensor:
    if batch.inputs.ndim != 4:
        raise NotApplicableError("It changes images, and this model is not trained on any.")
    return batch.inputs
