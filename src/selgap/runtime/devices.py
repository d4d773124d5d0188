"""The device that a job asked for, and the precision to use on it."""

import torch


def require(name: str) -> torch.device:
    if name == "cuda":
        if not torch.cuda.is_available():
            raise ValueError(
                "This job needs a GPU, and torch finds none. Run it on a machine with one, or "
                "add `--config device=cpu` to use the CPU on purpose."
            )
        torch.backends.cudnn.benchmark = True
    return torch.device(name)


def precision(device: torch.device) -> torch.dtype:
    if device.type != "cuda":
        return torch.float32
    # Older cards, such as the 2080 Ti, only emulate bfloat16, and slowly.
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


def autocast(device: torch.device) -> torch.autocast:
    dtype = precision(device)
    if dtype == torch.float32:
        return torch.autocast(device.type, enabled=False)
    return torch.autocast(device.type, dtype)
