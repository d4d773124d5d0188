"""Why torch cannot use a GPU, and what would mend that."""

import shutil
import subprocess

import torch

from selgap.errors import FaultError

_LEAST_DRIVER = {"12": 525, "13": 580}  # by major version of CUDA
_LEAST_CAPABILITY = {"13": 7.5}
_FOR_CUDA_12 = (
    "pip install --force-reinstall 'torch<2.15' torchvision "
    "--index-url https://download.pytorch.org/whl/cu126"
)


def gpu_fault() -> FaultError | None:
    """None if torch can use the GPU."""
    driver, capability = _card() or (None, None)
    cuda = (torch.version.cuda or "").partition(".")[0]
    if capability and capability < _LEAST_CAPABILITY.get(cuda, 0):
        return FaultError(
            f"This torch is built for CUDA {cuda}, which has dropped cards of compute capability "
            f"{capability}.",
            f"Install its build for CUDA 12: {_FOR_CUDA_12}",
        )
    if torch.cuda.is_available():
        return None
    if not driver:
        return FaultError(
            "Neither torch nor nvidia-smi finds a GPU.",
            "Run it on a machine with one, or add `--config device=cpu` to use the CPU on purpose.",
        )
    if driver < _LEAST_DRIVER["12"]:
        cause = f"The NVIDIA driver is {driver}, and torch needs 525 or later."
        return FaultError(cause, "Ask for an upgrade.")
    if not cuda:
        newest = "pip install --force-reinstall torch torchvision"
        command = _FOR_CUDA_12 if driver < _LEAST_DRIVER["13"] else newest
        return FaultError(
            "There is a GPU, but this torch is built without CUDA.", f"Run: {command}"
        )
    if driver < (least := _LEAST_DRIVER.get(cuda, 0)):
        return FaultError(
            f"The NVIDIA driver is {driver}, but this torch is built for CUDA {cuda}, which needs "
            f"{least} or later.",
            f"Install its build for CUDA 12: {_FOR_CUDA_12}",
        )
    return FaultError(
        f"The NVIDIA driver, {driver}, is new enough, but torch is shown no GPU.",
        "Check CUDA_VISIBLE_DEVICES, and on a cluster the `gres` in site.yaml.",
    )


def _card() -> tuple[int, float | None] | None:
    """The driver's major version, and the compute capability, which older drivers do not tell."""
    driver, capability = (_query(field) for field in ("driver_version", "compute_cap"))
    return (int(driver), capability) if driver else None


def _query(field: str) -> float | None:
    if not (program := shutil.which("nvidia-smi")):
        return None
    command = [program, f"--query-gpu={field}", "--format=csv,noheader"]
    said = subprocess.run(command, capture_output=True, text=True).stdout
    try:
        return float(".".join(said.split()[0].split(".")[:2]))
    except (IndexError, ValueError):
        return None
