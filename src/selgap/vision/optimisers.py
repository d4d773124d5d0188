"""Optimisers, and the schedules of their learning rate."""

import math

import torch
from torch import nn

from selgap.runtime.records import Recipe


def sgd(model: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    """With Nesterov momentum.

    See Sutskever et al. (2013).
    """
    optimiser = torch.optim.SGD(
        model.parameters(),
        recipe.learning_rate,
        recipe.momentum,
        weight_decay=recipe.weight_decay,
        nesterov=True,
        fused=True,  # which also spares the loss scaler a wait for the device
    )
    for parameter in model.parameters():  # a first step that the scaler skips would leave garbage
        optimiser.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    return optimiser


def adamw(model: nn.Module, recipe: Recipe, beta2: float = 0.999) -> torch.optim.Optimizer:
    """Loshchilov and Hutter (2019). The recipe's `momentum` is the first beta."""
    return torch.optim.AdamW(
        model.parameters(),
        recipe.learning_rate,
        (recipe.momentum, beta2),
        weight_decay=recipe.weight_decay,
    )


# A schedule gives the share of the learning rate at a step. It keeps no state, so it resumes as is.


def cosine(step: int, steps: int) -> float:
    """Cosine annealing (Loshchilov and Hutter, 2017), without restarts."""
    return (1 + math.cos(math.pi * step / steps)) / 2


def constant(step: int, steps: int) -> float:
    return 1.0


def plateau(step: int, steps: int, start: float, level: float) -> float:
    """A cosine down to `level`, which holds from `start` on: averaged weights must keep moving."""
    return level + (1 - level) * (1 + math.cos(math.pi * min(step / (start * steps), 1))) / 2
