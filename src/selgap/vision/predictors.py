"""Ways of predicting. Each turns one pass over a split into the passes whose softmax is averaged.

They nest, so `[adabn, tta10]` adapts a model and then shows it ten views. None sees a label.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.dropout import _DropoutNd

from selgap.errors import InputError, NotApplicableError
from selgap.vision.batches import Batches
from selgap.vision.classifier import Model


@dataclass(frozen=True)
class Pass:
    """A `model` in evaluation mode, and the `views` that change its inputs, in order.

    `history` holds the files of the run's earlier checkpoints.
    """

    model: Model
    batches: Batches
    history: tuple[Path, ...] = ()
    views: tuple[Callable[[Tensor], Tensor], ...] = ()
    is_adapted: bool = False

    def inputs(self, rows: Tensor) -> Tensor:
        return self.viewed(self.batches.get(rows))

    def viewed(self, inputs: Tensor) -> Tensor:
        for view in self.views:
            inputs = view(inputs)
        return inputs


def views(plain: Pass, passes: int, shift: float) -> Iterator[Pass]:
    """Test-time augmentation. Images move by multiples of `shift`, a share of their side.

    Each position is also mirrored, if the dataset's training mirrors its images.

    See Krizhevsky, Sutskever and Hinton (2012).
    """
    if (image := plain.inputs(torch.arange(1))).ndim != 4:
        raise NotApplicableError("It moves images, and this model reads none.")
    pixels = max(1, round(shift * image.shape[-1]))
    flips = (False, True) if plain.batches.view.flip else (False,)
    moves = (
        partial(_moved, down=down * pixels, across=across * pixels, flip=flip)
        for down, across in _positions()
        for flip in flips
    )
    for move in islice(moves, passes):
        yield replace(plain, views=(*plain.views, move))


def dropout(plain: Pass, passes: int) -> Iterator[Pass]:
    """Monte Carlo dropout (Gal and Ghahramani, 2016). Batch norm stays as it was trained."""
    model = deepcopy(plain.model)
    layers = [layer for layer in model.modules() if isinstance(layer, _DropoutNd) and layer.p]
    if not layers:
        raise NotApplicableError("It needs dropout layers, and this model has none.")
    for layer in layers:
        layer.train()
    yield from [replace(plain, model=model)] * passes


def checkpoints(plain: Pass) -> Iterator[Pass]:
    """The final model, and each checkpoint that its training kept.

    This is a checkpoint ensemble (Chen, Lundberg and Lee, 2017).
    """
    if not plain.history:
        raise NotApplicableError("It needs checkpoints, and `training.history` kept none.")
    if plain.is_adapted:
        raise InputError("Checkpoints would undo an adaptation. Name them first in `prediction`.")
    yield plain
    model = deepcopy(plain.model)
    for path in plain.history:
        model.restore(path)
        yield replace(plain, model=model)


def adabn(plain: Pass, batch_size: int) -> Iterator[Pass]:
    """Li et al. (2017): batch norm takes its statistics from the rows to be predicted."""
    model, layers = _in_batch_mode(plain.model)
    for layer in layers:
        layer.reset_running_stats()
        layer.momentum = None  # every batch counts the same
    for inputs in _shuffled(plain, batch_size):
        model(inputs)
    yield replace(plain, model=_with_modes_of(plain.model, model), is_adapted=True)


def tent(plain: Pass, batch_size: int, learning_rate: float) -> Iterator[Pass]:
    """Wang et al. (2021), offline: one epoch of lowering the entropy, then AdaBN.

    Only batch norm's scales and shifts are trained.
    """
    model, layers = _in_batch_mode(plain.model)
    model.requires_grad_(False)
    trained = [weight.requires_grad_() for layer in layers for weight in layer.parameters()]
    if not trained:
        raise NotApplicableError("It trains batch norm's scales, and this model's has none.")
    optimiser = torch.optim.Adam(trained, learning_rate)
    with torch.enable_grad():
        for inputs in _shuffled(plain, batch_size):
            logs = model(inputs)[:, : model.classes].log_softmax(dim=1)
            optimiser.zero_grad()
            (-logs.exp() * logs).sum(dim=1).mean().backward()
            optimiser.step()
    yield from adabn(replace(plain, model=_with_modes_of(plain.model, model)), batch_size)


def _positions() -> Iterator[tuple[int, int]]:
    """The centre, and then rings of eight around it, each with its corners first."""
    yield 0, 0
    for ring in count(1):
        yield from ((down, across) for down in (-ring, ring) for across in (-ring, ring))
        yield from ((0, -ring), (0, ring), (-ring, 0), (ring, 0))


def _moved(images: Tensor, down: int, across: int, flip: bool) -> Tensor:
    """What moves in is black, as in the padded crops of training."""
    moved = functional.pad(images, (across, -across, down, -down))
    return (moved.flip(3) if flip else moved).contiguous(memory_format=torch.channels_last)


def _in_batch_mode(original: Model) -> tuple[Model, list[_BatchNorm]]:
    model = deepcopy(original).eval()
    layers = [layer.train() for layer in model.modules() if isinstance(layer, _BatchNorm)]
    if not layers:
        raise NotApplicableError("It adapts batch norm, and this model has none.")
    return model, layers


def _with_modes_of(original: Model, model: Model) -> Model:
    for before, layer in zip(original.modules(), model.modules(), strict=True):
        layer.training = before.training
    return model


def _shuffled(plain: Pass, batch_size: int) -> Iterator[Tensor]:
    """In a seeded order: a batch of one class, as in a sorted file, has the wrong statistics."""
    rows = torch.randperm(len(plain.batches))
    parts = rows.tensor_split(max(1, len(rows) // batch_size))
    return (plain.viewed(inputs) for _, inputs in plain.batches.each(parts))
