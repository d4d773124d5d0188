"""The config as Snakemake merges it, and which of its settings are the user's own."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from selgap.errors import InputError
from selgap.files import Json
from selgap.pipeline.config.locations import CONFIGS, FOLDER, config_files, require_study
from selgap.pipeline.config.schema import Config
from selgap.pipeline.config.validation import validate

Key = tuple[str, ...]
_ONLY_IN_A_COPY = {"ece_bins", "loss_predictor", "training", "datasets", "models", "claims"}


def read_config(files: Iterable[Path] = (), *overrides: Json) -> Config:
    from snakemake.utils import update_config

    require_study()
    raw: Json = {}
    given = [*map(read_layer, files), *overrides]
    # Snakemake too starts from what it is given, and the order of the keys is that of the outputs.
    for layer in (*given, *map(read_layer, config_files()), *given):
        update_config(raw, layer)
    return validate(raw, own_keys([*study_layers(), *given]))


def merged_overrides(settings: list[str]) -> Json:
    """By Snakemake's own parser, or a command here would plan other addresses than the run."""
    if not settings:
        return {}
    from selgap.pipeline.internals import parsed_config

    try:
        return parsed_config(settings)
    except ValueError as error:
        raise InputError(f"--config takes KEY=VALUE, such as seeds=2. {error}") from None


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
