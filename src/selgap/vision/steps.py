"""Training steps. Each leaves the gradient for the optimiser in the model, and returns the loss.

`backward()` computes the batch's loss and its gradient at the model's present weights.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def plain(model: nn.Module, backward: Callable[[], Tensor]) -> Tensor:
    return backward()


def sam(model: nn.Module, backward: Callable[[], Tensor], radius: float) -> Tensor:
    """Sharpness-aware minimisation (Foret et al., 2021): the gradient at `radius` uphill."""
    loss = backward()
    slopes = [(weight, weight.grad) for weight in model.parameters() if weight.grad is not None]
    # Buffers too: batch statistics and an objective's targets must move only once a step.
    state = [*(weight for weight, _ in slopes), *model.buffers()]
    with torch.no_grad():
        saved = [tensor.clone() for tensor in state]
        length = nn.utils.get_total_norm([slope for _, slope in slopes]).clamp_min(1e-12)
        for weight, slope in slopes:
            weight.add_(slope * (radius / length))
    backward()
    with torch.no_grad():
        for tensor, value in zip(state, saved, strict=True):
            tensor.copy_(value)
    return loss
