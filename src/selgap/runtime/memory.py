"""What fits in the host's memory, and doing with a smaller batch where the GPU's runs out."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch

from selgap.errors import InputError

log = logging.getLogger(__name__)
Outcome = TypeVar("Outcome")
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def spare_host_bytes() -> float:
    """Half of a SLURM job's memory. Otherwise a quarter of the machine's, which jobs share."""
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):
        return megabytes * 2**20 / 2
    whole = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    return (whole if limit == "max" else min(whole, int(limit))) / 4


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
