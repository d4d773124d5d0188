"""Which settings are the user's own, once all config files have been merged into one."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from selgap.config.locations import CONFIGS, FOLDER, config_files
from selgap.errors import InputError
from selgap.files import Json

Key = tuple[str, ...]
_ONLY_IN_A_COPY = {"ece_bins", "loss_predictor", "training", "datasets", "models", "claims"}


def read_layer(path: Path) -> Json:
    try:
        content = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys with values, such as `seeds: 2`.")
    return content


def study_layers() -> list[Json]:
    """The study's own files. In a clone, they are the shipped ones."""
    return [read_layer(path) for path in config_files() if path.parent != FOLDER]


def own_keys(layers: Iterable[Json]) -> set[Key]:
    """The keys of recipes that the user's `layers` set.

    Where a layer is a copy of the shipped config, only the values that differ count.
    """
    keys = set()
    for layer in layers:
        is_copy = layer.keys() >= _ONLY_IN_A_COPY
        shipped = dict(_leaves(read_layer(FOLDER / CONFIGS[0]))) if is_copy else {}
        keys |= {key for key, value in _leaves(layer) if shipped.get(key) != value}
    return {key for key in keys if {"training", "training_on"} & set(key)}


def _leaves(settings: Json, within: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*within, name))
        else:
            yield (*within, name), value
