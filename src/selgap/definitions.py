"""Datasets, models, objectives and scores are named in the config as `module:name`."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, Protocol


class Configured(Protocol):
    @property
    def definition(self) -> str: ...
    @property
    def options(self) -> dict[str, Any]: ...


def load(path: str) -> Any:
    module, name = path.split(":")
    return getattr(import_module(module), name)


def bound(piece: Configured) -> Callable[..., Any]:
    """The definition, with its options given."""
    return partial(load(piece.definition), **piece.options)
