"""The software and hardware that a receipt records."""

import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

_PACKAGES = {
    **{name: name for name in ("selgap", "snakemake", "numpy", "scipy", "matplotlib")},
    **{name: name for name in ("torch", "torchvision", "transformers", "peft", "wilds")},
    "sklearn": "scikit-learn",
    "PIL": "pillow",
}


class Environment(NamedTuple):
    versions: dict[str, str]
    hardware: str


def environment() -> Environment:
    """The versions of the libraries that this process has loaded, and its hardware."""
    versions = {dist: version(dist) for name, dist in _PACKAGES.items() if name in sys.modules}
    hardware = f"{_processor()}, {os.cpu_count()} cores, {platform.system()}"
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        hardware += f", {torch.cuda.get_device_name()}"
    return Environment({"python": platform.python_version(), **versions}, hardware)


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()
