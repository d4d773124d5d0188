"""Refusing a metric or a split that no job would give, before anything is trained."""

from collections.abc import Collection, Iterable
from pathlib import Path

from selgap.analysis.metrics import measured_by
from selgap.errors import InputError
from selgap.pipeline.config.schema import Config, LoadedConfig
from selgap.pipeline.config.validation import suggestion
from selgap.pipeline.planning.eligibility import data_of
from selgap.pipeline.planning.outputs import Cell, Measure
from selgap.pipeline.store.earlier import LOADERS


def check_metrics(table: str, wanted: list[str], of: Measure) -> None:
    known = measured_by(of)
    for name in (name for name in wanted if name not in known):
        stages = [own for own in ("witness", "shift", "predict_loss") if name in measured_by(own)]
        hint = f"It needs `of: {stages[0]}`." if stages else suggestion(name, known)
        raise InputError(
            f"Unknown metric `{name}` in the table `{table}`. {hint} Known: {', '.join(known)}."
        )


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
    if spec.loader in LOADERS:
        path = spec.source and config.sources[spec.source].path
        if not (path and (folder := Path(path).expanduser()).exists()):
            return None
        return known | {own.name.partition(".")[0].casefold() for own in folder.glob("*")}
    return known | {name for entry in _relatives(config, spec) for name in entry.split_titles}


def _relatives(config: Config, spec: LoadedConfig) -> list[LoadedConfig]:
    """The shipped config gives a title to every further split that a module's loaders return."""
    sections = config.datasets, config.questions, config.shifts, config.annotations
    alike = next(section for section in sections if any(own is spec for own in section.values()))
    module = spec.loader.partition(":")[0]
    return [entry for entry in alike.values() if entry.loader.partition(":")[0] == module]
