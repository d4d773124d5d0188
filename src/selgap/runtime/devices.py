"""The device that a job asked for, the precision to use on it, and what fits in its memory."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch

from selgap.errors import InputError
from selgap.runtime.driver import gpu_fault

log = logging.getLogger(__name__)
Outcome = TypeVar("Outcome")
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require(name: str) -> torch.device:
    if name == "cuda":
        if fault := gpu_fault():
            raise InputError(f"This job needs a GPU. {fault}")
        torch.backends.cudnn.benchmark = True
    return torch.device(name)


def precision(device: torch.device, in_bfloat16: bool = False) -> torch.dtype:
    """A GPU uses half precision anyway. A CPU does so only `in_bfloat16`."""
    if device.type != "cuda":
        return torch.bfloat16 if in_bfloat16 else torch.float32
    # Older cards, such as the 2080 Ti, only emulate bfloat16, and slowly.
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


def autocast(device: torch.device, in_bfloat16: bool = False) -> torch.autocast:
    dtype = precision(device, in_bfloat16)
    if dtype == torch.float32:
        return torch.autocast(device.type, enabled=False)
    return torch.autocast(device.type, dtype)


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
