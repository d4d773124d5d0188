"""The config as Snakemake builds it from the study's files, `--configfile` and `--config`."""

from collections.abc import Iterable
from pathlib import Path

from selgap.config.layers import own_keys, read_layer, study_layers
from selgap.config.locations import config_files, require_study
from selgap.config.schema import Config
from selgap.config.validation import validate
from selgap.errors import InputError
from selgap.files import Json


def read_config(files: Iterable[Path] = (), *overrides: Json) -> Config:
    from snakemake.utils import update_config

    require_study()
    raw: Json = {}
    given = [*map(read_layer, files), *overrides]
    for layer in (*map(read_layer, config_files()), *given):
        update_config(raw, layer)
    return validate(raw, own_keys([*study_layers(), *given]))


def merged_overrides(settings: list[str]) -> Json:
    """By Snakemake's own parser, or a command here would plan other addresses than the run."""
    if not settings:
        return {}
    from snakemake.cli import parse_config

    try:
        return parse_config(settings)
    except ValueError as error:
        raise InputError(f"--config takes KEY=VALUE, such as seeds=2. {error}") from None
