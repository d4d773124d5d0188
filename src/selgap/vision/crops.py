"""Crops of a batch of stored images, as floats from 0 to 1 with their channels first.

A random crop takes its uniform draws from the caller, so that a resumed run can repeat it.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from selgap.runtime.records import Framing

_ATTEMPTS = 10  # as in torchvision
PADDED_DRAWS = 3  # down, across, and whether to flip
RESIZED_DRAWS = PADDED_DRAWS + 2 * _ATTEMPTS  # then each attempt's area and ratio


def centre(batch: Tensor, view: Framing) -> Tensor:
    if crop := view.crop:
        top, left = (batch.shape[1] - crop) // 2, (batch.shape[2] - crop) // 2
        batch = batch[:, top : top + crop, left : left + crop]
    return _floats(batch)


def padded(batch: Tensor, view: Framing, draws: Tensor) -> Tensor:
    count, height, width, channels = batch.shape
    framed = functional.pad(batch, (0, 0, *[view.padding] * 4))

    def window(side: int, draw: Tensor) -> Tensor:
        length = view.crop or side
        starts = (draw * (side + 2 * view.padding - length + 1)).long()
        return starts[:, None] + torch.arange(length, device=batch.device)

    down, across = window(height, draws[:, 0]), _flipped(window(width, draws[:, 1]), view, draws)
    lines = torch.arange(count, device=batch.device)[:, None] * framed.shape[1] + down
    pixels = lines[:, :, None] * framed.shape[2] + across[:, None, :]
    taken = framed.reshape(-1, channels).index_select(0, pixels.flatten())
    return _floats(taken.view(*pixels.shape, channels))


def resized(batch: Tensor, view: Framing, draws: Tensor) -> Tensor:
    """torchvision's `RandomResizedCrop` without antialiasing, with another box for each row."""
    assert view.crop
    height, width = batch.shape[1:3]
    top, left, tall, wide = boxes(height, width, view, draws)
    shares = (torch.arange(view.crop, device=batch.device) + 0.5) / view.crop

    def places(start: Tensor, length: Tensor, side: int) -> Tensor:
        inside = (shares * length[:, None]).clamp_min(0.5).minimum(length[:, None] - 0.5)
        return (start[:, None] + inside) / side * 2 - 1

    down, across = places(top, tall, height), _flipped(places(left, wide, width), view, draws)
    grid = torch.stack(torch.broadcast_tensors(across[:, None, :], down[:, :, None]), dim=3)
    images = functional.grid_sample(_floats(batch), grid, align_corners=False)
    return images.contiguous(memory_format=torch.channels_last)


def boxes(
    height: int, width: int, view: Framing, draws: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Top, left, height and width: of the first attempt that fits, or else of a central box."""
    assert view.scale
    assert view.ratio
    (smallest, largest), (narrowest, widest) = view.scale, view.ratio
    by_area, by_ratio = draws[:, PADDED_DRAWS:].split(_ATTEMPTS, dim=1)
    area = height * width * (smallest + by_area * (largest - smallest))
    ratio = narrowest * torch.exp(by_ratio * math.log(widest / narrowest))
    tall, wide = (area / ratio).sqrt().round(), (area * ratio).sqrt().round()
    fits = (tall > 0) & (tall <= height) & (wide > 0) & (wide <= width)
    first, found = fits.byte().argmax(dim=1, keepdim=True), fits.any(dim=1)
    tall = tall.gather(1, first)[:, 0].where(found, min(height, round(width / narrowest)))
    wide = wide.gather(1, first)[:, 0].where(found, min(width, round(height * widest)))
    top = torch.where(found, draws[:, 0] * (height - tall + 1), (height - tall) / 2).floor()
    left = torch.where(found, draws[:, 1] * (width - wide + 1), (width - wide) / 2).floor()
    return top, left, tall, wide


def _flipped(across: Tensor, view: Framing, draws: Tensor) -> Tensor:
    return torch.where(draws[:, 2:3] < 0.5, across.flip(1), across) if view.flip else across


def _floats(batch: Tensor) -> Tensor:
    return batch.permute(0, 3, 1, 2).float() / 255  # channels-last in memory
