"""Weight averaging. The average, with its batch statistics measured anew, is the final model."""

from typing import NamedTuple

from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn, get_swa_multi_avg_fn

from selgap.errors import InputError


class Average(NamedTuple):
    """`model` is updated after every step, once the share `start` of the steps is over."""

    model: AveragedModel
    start: float


def swa(model: nn.Module, start: float) -> Average:
    """Stochastic weight averaging (Izmailov et al., 2018): every step counts the same."""
    return Average(AveragedModel(model, multi_avg_fn=get_swa_multi_avg_fn()), _share(start))


def ema(model: nn.Module, start: float, decay: float) -> Average:
    """An exponential moving average.

    It is a form of iterate averaging (Polyak and Juditsky, 1992).
    """
    return Average(AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(decay)), _share(start))


def _share(start: float) -> float:
    if not 0 <= start < 1:
        raise InputError(f"`start` is {start}, but it is a share of the training, such as 0.75.")
    return start
