"""Doing with a smaller batch where the GPU's memory runs out."""

import logging
from collections.abc import Callable
from typing import TypeVar

import torch

from selgap.errors import InputError

log = logging.getLogger(__name__)
Outcome = TypeVar("Outcome")


def halving(work: Callable[[int], Outcome], size: int) -> tuple[Outcome, int]:
    """`work(size)` at the first size that fits, and that size. Its result must not depend on it."""
    while True:
        try:
            return work(size), size
        except torch.OutOfMemoryError:
            if size == 1:
                raise InputError(
                    "The GPU lacks the memory for even one row. Use a larger card: see `gpus` in "
                    "site.example.yaml."
                ) from None
        size //= 2  # outside the handler, whose traceback would keep the failed batch's tensors
        torch.cuda.empty_cache()
        log.warning("The GPU's memory ran out. Trying again with half the batch.")
