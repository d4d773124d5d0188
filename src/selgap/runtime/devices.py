"""The device that a job asked for, and the precision to use on it."""

import torch

from selgap.errors import InputError
from selgap.runtime.driver import gpu_fault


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
