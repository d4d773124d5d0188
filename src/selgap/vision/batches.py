"""Stored rows to model inputs, a whole batch at a time, on the device."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from selgap.data.dataset import Rows
from selgap.errors import InputError
from selgap.runtime.devices import spare_host_bytes
from selgap.runtime.pace import Pace
from selgap.runtime.records import Framing
from selgap.vision import crops

_RESIDENT_BYTES = 1 << 29
_READ_AHEAD = 4  # batches, each in a thread of its own, since a network disk is slow to answer


class Batches:
    """Small splits live on the device. Large ones are read ahead, a batch at a time."""

    def __init__(
        self, inputs: Rows, view: Framing | None, device: torch.device, pace: Pace | None = None
    ) -> None:
        view = view or Framing(crop=None, padding=0, flip=False, size=None)
        self.inputs, self.view, self.device, self.pace = inputs, view, device, pace or Pace()
        first = inputs[np.arange(1)]
        if first.ndim == 4 and (view.crop or 0) > min(first.shape[1:3]):
            raise InputError(f"`view.crop` is {view.crop}, but the images are {first.shape[1:3]}.")
        self._bytes = first.nbytes * len(inputs)
        small = self._bytes <= _RESIDENT_BYTES
        self.resident = self._read(torch.arange(len(inputs))).to(device) if small else None
        self.rows_device = device if small else torch.device("cpu")
        self.draws_per_row = crops.RESIZED_DRAWS if view.scale else crops.PADDED_DRAWS

    def __len__(self) -> int:
        return len(self.inputs)

    def keep_in_memory(self) -> None:
        """For a split that is read many times: copy it from the disk once, if it fits."""
        if self.resident is None and self._bytes <= spare_host_bytes():
            self.inputs = np.asarray(self.inputs[np.arange(len(self))])

    def get(self, rows: Tensor, draws: Tensor | None = None) -> Tensor:
        """The inputs of `rows`. With uniform `draws` for each, they are cropped at random."""
        if self.resident is None:
            return self._framed(self._read(rows), draws)
        return self._framed(self.resident[rows.to(self.device, non_blocking=True)], draws)

    def each(
        self, parts: Iterable[Tensor], draws: Tensor | None = None
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Each part's rows, on the device, and its inputs. `draws` are for the whole split."""
        started = time.monotonic()
        for rows, stored in self._stored(iter(parts)):
            waited, rows = time.monotonic() - started, rows.to(self.device, non_blocking=True)
            yield rows, self._framed(stored, None if draws is None else draws[rows])
            self.pace.count(len(rows), (ended := time.monotonic()) - started, waited)
            started = ended

    def _stored(self, parts: Iterator[Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
        if self.resident is not None:
            for rows in parts:
                yield rows, self.resident[rows.to(self.device, non_blocking=True)]
            return
        with ThreadPoolExecutor(_READ_AHEAD + 1) as readers:
            ahead: deque[tuple[Tensor, Future[Tensor]]] = deque()
            while True:
                further = islice(parts, _READ_AHEAD + 1 - len(ahead))
                ahead.extend((rows, readers.submit(self._pinned, rows)) for rows in further)
                if not ahead:
                    return
                rows, reading = ahead.popleft()
                yield rows, reading.result()

    def _read(self, rows: Tensor) -> Tensor:
        return torch.from_numpy(np.asarray(self.inputs[rows.numpy()]))

    def _pinned(self, rows: Tensor) -> Tensor:
        """Only from pinned memory can a batch be copied while the GPU works."""
        return self._read(rows).pin_memory() if self.device.type == "cuda" else self._read(rows)

    def _framed(self, batch: Tensor, draws: Tensor | None) -> Tensor:
        view, batch = self.view, batch.to(self.device, non_blocking=True)
        if batch.ndim < 4:
            return batch
        crop = crops.resized if view.scale else crops.padded
        images = crops.centre(batch, view) if draws is None else crop(batch, view, draws)
        if view.size and images.shape[2:] != (view.size,) * 2:
            shrinks = view.size < images.shape[-1]
            images = functional.interpolate(images, view.size, mode="bilinear", antialias=shrinks)
        return images
