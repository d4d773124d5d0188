"""Stored rows to model inputs, a whole batch at a time, on the device."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from selgap.data.dataset import Rows
from selgap.errors import InputError
from selgap.planning.settings import Framing

_RESIDENT_BYTES = 1 << 29


class Batches:
    """Small splits live on the device. Large ones are read from disk a batch at a time."""

    def __init__(self, inputs: Rows, view: Framing | None, device: torch.device) -> None:
        view = view or Framing(crop=None, padding=0, flip=False, size=None)
        self.inputs, self.view, self.device = inputs, view, device
        first = inputs[np.arange(1)]
        if first.ndim == 4 and (view.crop or 0) > min(first.shape[1:3]):
            raise InputError(f"`view.crop` is {view.crop}, but the images are {first.shape[1:3]}.")
        small = first.nbytes * len(inputs) <= _RESIDENT_BYTES
        self.resident = self._read(np.arange(len(inputs))) if small else None
        self.rows_device = device if small else torch.device("cpu")

    def __len__(self) -> int:
        return len(self.inputs)

    def get(self, rows: Tensor, draws: Tensor | None = None) -> Tensor:
        """The inputs of `rows`. Three uniform `draws` a row crop and flip it."""
        if self.resident is None:
            batch = self._read(rows.numpy())
        else:
            batch = self.resident[rows.to(self.device, non_blocking=True)]
        if batch.ndim == 2:
            return batch
        batch = self._centre(batch) if draws is None else self._augment(batch, draws)
        images = batch.permute(0, 3, 1, 2).float() / 255  # channels-last in memory
        if self.view.size and images.shape[2:] != (self.view.size,) * 2:
            shrinks = self.view.size < images.shape[-1]
            images = functional.interpolate(
                images, self.view.size, mode="bilinear", antialias=shrinks
            )
        return images

    def _read(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(np.asarray(self.inputs[rows])).to(self.device, non_blocking=True)

    def _centre(self, batch: Tensor) -> Tensor:
        if not (crop := self.view.crop):
            return batch
        top, left = (batch.shape[1] - crop) // 2, (batch.shape[2] - crop) // 2
        return batch[:, top : top + crop, left : left + crop]

    def _augment(self, batch: Tensor, draws: Tensor) -> Tensor:
        count, height, width, channels = batch.shape
        padded = functional.pad(batch, (0, 0, *[self.view.padding] * 4))

        def window(side: int, draw: Tensor) -> Tensor:
            length = self.view.crop or side
            starts = (draw * (side + 2 * self.view.padding - length + 1)).long()
            return starts[:, None] + torch.arange(length, device=self.device)

        down, across = window(height, draws[:, 0]), window(width, draws[:, 1])
        if self.view.flip:
            across = torch.where(draws[:, 2:] < 0.5, across.flip(1), across)
        lines = torch.arange(count, device=self.device)[:, None] * padded.shape[1] + down
        pixels = lines[:, :, None] * padded.shape[2] + across[:, None, :]
        taken = padded.reshape(-1, channels).index_select(0, pixels.flatten())
        return taken.view(*pixels.shape, channels)
