"""Refusing a metric or a split that no job would give, before anything is trained."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import product
from pathlib import Path

from selgap.analysis.metrics import measured_by, metric, resampled_by
from selgap.errors import InputError
from selgap.pipeline.config.schema import (
    Config,
    LoadedConfig,
    PresetConfig,
    SelectionConfig,
    TableConfig,
)
from selgap.pipeline.config.validation import suggestion
from selgap.pipeline.planning.eligibility import data_of
from selgap.pipeline.planning.outputs import Cell, Measure
from selgap.pipeline.store.earlier import LOADERS

Rows = tuple[str, str | None, str]  # a dataset, what it is evaluated on, and a split
_FURTHER_COLUMNS = ("size", "seeds", "cost", "rank")


def check_table(config: Config, name: str, table: TableConfig) -> None:
    place, own = f"the table `{name}`", _configured(config, table.of)
    _require(table.metrics, [*measured_by(table.of), *own], place)
    if table.against:
        _require(table.changes, [*resampled_by(table.of), *own], f"the `changes` of {place}")
    columns = [*table.metrics, *(f"{change}_change" for change in table.changes), *_FURTHER_COLUMNS]
    for column in (column for column in table.drop if column not in columns):
        raise InputError(f"`drop` names `{column}`, but {place} has only: {', '.join(columns)}.")
    titles = ["Data", "Rows", "Model", "Method", "Size", "Seeds", "Cost"]
    for key in dict.fromkeys([*table.metrics, *(table.changes if table.against else ())]):
        if (title := (config.metrics.get(key) or metric(key)).title) in titles:
            raise InputError(f"In {place}, two columns are called `{title}`. Retitle `{key}`.")
        titles.append(title)
    if not set(table.metrics) - set(table.drop):
        raise InputError(f"`drop` leaves {place} without a metric. Keep one.")


def check_claim(config: Config, name: str) -> None:
    known = [*resampled_by("decompose"), "advantage", *config.metrics]
    _require([config.claims[name].metric], known, f"the claim `{name}`")


def _configured(config: Config, of: Measure) -> list[str]:
    return list(config.metrics) if of in ("decompose", "witness") else []


def _require(wanted: list[str], known: list[str], place: str) -> None:
    for name in (name for name in wanted if name not in known):
        stages = [own for own in ("witness", "shift", "predict_loss") if name in measured_by(own)]
        hint = suggestion(name, known)
        if stages and name not in measured_by("decompose"):
            hint = f"It needs `of: {stages[0]}`."
        elif name in measured_by("decompose"):
            hint = "It is not measured here, or its change has no paired interval."
        raise InputError(f"Unknown metric `{name}` in {place}. {hint} Known: {', '.join(known)}.")


def wanted_metrics(config: Config, preset: PresetConfig) -> dict[Rows, set[str]]:
    """The config's metrics are measured only on the rows for which something shows them."""
    uses: list[tuple[SelectionConfig, list[str]]] = [
        (part, [*table.metrics, *table.changes])
        for table in preset.tables.values()
        for part in table.select
    ]
    uses += [
        (own, [config.claims[name].metric]) for name, of in preset.claims.items() for own in of
    ]
    wanted: dict[Rows, set[str]] = defaultdict(set)
    for part, names in uses:
        for dataset, split in product(part.datasets, part.splits):
            wanted[dataset, part.derived, split] |= config.metrics.keys() & names
    return wanted


def check_split(config: Config, cell: Cell) -> None:
    """What a loader of the user's own returns is checked when it has run."""
    split, known = cell.split.partition(":")[0], _possible_splits(config, cell)
    if known is not None:
        require_splits(cell.evaluate_on or cell.dataset, [split], known)


def require_splits(dataset: str, wanted: Iterable[str], known: Collection[str]) -> None:
    for split in sorted(set(wanted) - set(known)):
        hint = suggestion(split, known) or f"It has: {', '.join(sorted(known))}."
        raise InputError(f"`{dataset}` has no split `{split}`. {hint}")


def _possible_splits(config: Config, cell: Cell) -> set[str] | None:
    imported = [model.files.get(cell.dataset, {}) for model in config.imported_models.values()]
    known = {"train", "test", *(split for files in imported for split in files)}
    if not (data := data_of(config, cell)):
        return known
    spec = data[-1]
    if not spec.loader.startswith("selgap."):
        return None
    if getattr(spec, "validation", True) or config.methods[cell.method].sweep:
        known.add("validation")
    if spec.loader in (*LOADERS, "selgap.data.texts:text_table"):
        path = spec.source and config.sources[spec.source].path
        if not (path and (folder := Path(path).expanduser()).exists()):
            return None
        folders = {re.sub(r"\W+", "_", own.name.casefold()) for own in folder.glob("*/")}
        return known | folders | {own.name.partition(".")[0].casefold() for own in folder.glob("*")}
    return known | {name for entry in _relatives(config, spec) for name in entry.split_titles}


def _relatives(config: Config, spec: LoadedConfig) -> list[LoadedConfig]:
    """The shipped config gives a title to every further split that a module's loaders return."""
    sections = config.datasets, config.questions, config.shifts, config.annotations
    alike = next(section for section in sections if any(own is spec for own in section.values()))
    module = spec.loader.partition(":")[0]
    return [entry for entry in alike.values() if entry.loader.partition(":")[0] == module]
