"""Datasets, models, objectives and scores are named in the config as `module:name`."""

from importlib import import_module
from typing import Any


def load(path: str) -> Any:
    module, name = path.split(":")
    return getattr(import_module(module), name)
