"""The config as Snakemake builds it from the study's files, `--configfile` and `--config`."""

from collections.abc import Iterable
from pathlib import Path

import yaml

from selgap.config.locations import config_files, require_study
from selgap.config.schema import Config
from selgap.config.validation import validate
from selgap.errors import InputError
from selgap.files import Json


def read_config(files: Iterable[Path] = (), *overrides: Json) -> Config:
    from snakemake.utils import update_config

    require_study()
    raw: Json = {}
    for path in (*config_files(), *files):
        if not isinstance(content := _parse(path.read_bytes(), str(path)) or {}, dict):
            raise InputError(f"{path} must hold keys with values, such as `seeds: 2`.")
        update_config(raw, content)
    for override in overrides:
        update_config(raw, override)
    return validate(raw)


def merged_overrides(settings: list[str]) -> Json:
    """By Snakemake's own parser, or a command here would plan other addresses than the run."""
    if not settings:
        return {}
    from snakemake.cli import parse_config

    try:
        return parse_config(settings)
    except ValueError as error:
        raise InputError(f"--config takes KEY=VALUE, such as seeds=2. {error}") from None


def _parse(text: str | bytes, name: str) -> object:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from None
