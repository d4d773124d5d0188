"""Turn raw settings into a `Config`, or into one message that says what to mend."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from selgap.study.config import Config, Preset, Section, Selection
from selgap.study.workflow import config_files, require_study

BUILT_IN_TABLES = {
    "claims": "The paper's claims, tested on this preset's runs.",
    "comparison": (
        "Each number of Rabanser and Papernot (2025) beside ours, where this preset ran that "
        "cell by the paper's recipe."
    ),
    "results": "Every cell of this preset. The CSV holds each metric for each seed.",
}


def read_config(files: list[Path], overrides: list[str]) -> Config:
    """The config as Snakemake builds it from `--configfile` and `--config`."""
    from snakemake.utils import update_config

    require_study()
    raw: dict[str, Any] = {}
    try:
        for path in (*config_files(), *files):
            update_config(raw, yaml.safe_load(path.read_text(encoding="utf-8")) or {})
        for key, _, value in (override.partition("=") for override in overrides):
            update_config(raw, {key: yaml.safe_load(value)})
    except yaml.YAMLError as error:
        raise ValueError(f"The config is not valid YAML: {' '.join(str(error).split())}") from None
    return validate(raw)


def validate(raw: Mapping[str, Any]) -> Config:
    try:
        config = Config.model_validate(raw)
    except ValidationError as error:
        # A misspelt key also makes the right one missing: name the cause first.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        where = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            hint = _suggestion(str(first["loc"][-1]), _keys(Section)) or "Remove it."
            raise ValueError(f"Unknown config key `{where}`. {hint}") from None
        raise ValueError(f"Config key `{where}`: {first['msg']}.") from None
    for where, kind, names, known in _references(config):
        for name in names:
            if name is not None and name not in known:
                hint = _suggestion(name, known) or "Define it in the config."
                raise ValueError(
                    f"Unknown {kind} `{name}` in `{where}`. {hint} Known: {', '.join(known)}."
                )
    _check_alternatives(config)
    return config


def _references(config: Config) -> Iterator[tuple[str, str, Iterable[str | None], list[str]]]:
    """Each use of a name: where it stands, its kind, the names used, and those defined."""
    imported = [name for model in config.imported_models.values() for name in model.files]
    datasets = list(dict.fromkeys([*config.datasets, *config.questions, *imported]))
    models, language_models = list(config.all_models), list(config.language_models)
    methods = list(config.methods)
    objectives, test_sets = list(config.objectives), [*config.shifts, *config.annotations]
    yield "preset", "preset", [config.preset], list(config.presets)
    everything = list(dict.fromkeys([*datasets, *test_sets, *config.sources, *models, *methods]))
    yield "exclude", "name", config.exclude, everything
    for section in ("datasets", "questions", "shifts", "annotations"):
        for name, loaded in getattr(config, section).items():
            yield f"{section}.{name}", "source", [loaded.source], list(config.sources)
    for name, model in config.models.items():
        yield f"models.{name}.training_on", "dataset", model.training_on, datasets
    for name, questions in config.questions.items():
        yield f"questions.{name}", "model", questions.leave_out_overlong_for, language_models
    for name, annotation in config.annotations.items():
        yield f"annotations.{name}", "model", annotation.judges, language_models
    for name, method in config.methods.items():
        yield f"methods.{name}", "objective", [method.objective], objectives
    for name, claim in config.claims.items():
        yield f"claims.{name}", "method", [m for pair in claim.pairs for m in pair], methods
    for name, preset in config.presets.items():
        yield f"presets.{name}.claims", "claim", preset.claims, list(config.claims)
        yield f"presets.{name}.fewer_seeds", "objective", preset.fewer_seeds, objectives
        yield (
            f"presets.{name}.tables",
            "method",
            [t.against for t in preset.tables.values()],
            methods,
        )
        for place, selection in _selections(preset):
            where = f"presets.{name}.{place}"
            yield where, "dataset", selection.datasets, datasets
            yield where, "model", selection.models, models
            yield where, "method", selection.methods, methods
            yield where, "method", [m for p in getattr(selection, "pairs", []) for m in p], methods
            yield where, "shift or annotation", [selection.evaluate_on], test_sets


def _selections(preset: Preset) -> Iterator[tuple[str, Selection]]:
    for name, figure in preset.figures.items():
        yield from ((f"figures.{name}", panel) for row in figure.rows for panel in row)
    for name, table in preset.tables.items():
        yield from ((f"tables.{name}", selection) for selection in table.select)
    for name, evidence in preset.claims.items():
        yield from ((f"claims.{name}", selection) for selection in evidence)


def _check_alternatives(config: Config) -> None:
    for name, source in config.sources.items():
        if bool(source.path) == bool(source.files):
            raise ValueError(f"`sources.{name}` needs either `path` or `files`.")
    for name, model in config.all_models.items():
        weights = getattr(model, "weights", None)
        if (
            weights
            and sum(map(bool, (weights.huggingface, weights.torchvision, weights.path))) != 1
        ):
            raise ValueError(
                f"The `weights` of `{name}` need one of `huggingface`, `torchvision` and `path`."
            )
        if getattr(model, "frozen", False) and not weights:
            raise ValueError(f"`models.{name}` is frozen, so it needs pretrained `weights`.")
    for name in config.imported_models.keys() & {*config.models, *config.language_models}:
        raise ValueError(f"`imported_models.{name}` has the name of another model. Rename it.")
    for name, method in config.methods.items():
        if method.fit and (method.calibrator or "score" in method.model_fields_set):
            raise ValueError(
                f"`methods.{name}` has a `fit`, so remove its `score` or `calibrator`."
            )
    for name, preset in config.presets.items():
        if name == "reference":
            raise ValueError("No run writes results/reference: give the preset another name.")
        for table in set(preset.tables) & set(BUILT_IN_TABLES):
            raise ValueError(f"`presets.{name}.tables.{table}` is built in: use another name.")


def _keys(section: type[Section]) -> set[str]:
    return set(section.model_fields).union(*map(_keys, section.__subclasses__()))


def _suggestion(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name, sorted(set(known) - {name}), n=1)
    return f"Did you mean `{close[0]}`?" if close else ""
