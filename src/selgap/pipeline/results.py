"""What finished jobs hold: a `Result` of metrics and curves, or predictions for each split."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from selgap.analysis.ensembles import ensemble
from selgap.errors import InputError, NotApplicableError
from selgap.files import Json, atomic, from_json, to_json
from selgap.pipeline.store.job import AnyJob
from selgap.predictions import NO_CLASS, Predictions

RESULT = "result.npz"
LAST_LAYER = "last_layer.npy"  # a row of weights for each class, and its bias last
_PARTS = ("metrics", "draws", "curves")


@dataclass(frozen=True, eq=False)
class Result:
    rows: int
    metrics: Mapping[str, float]
    draws: Mapping[str, Any] = field(default_factory=dict)
    curves: Mapping[str, Any] = field(default_factory=dict)
    not_run: str | None = None  # why the method does not apply, where there are no metrics
    chosen: int = 0  # the place of the value that a sweep kept
    notes: Sequence[str] = ()  # what a reader of these numbers must be told

    def save(self, folder: Path) -> None:
        arrays = {f"{part}.{k}": v for part in _PARTS for k, v in getattr(self, part).items()}
        header: Json = {"rows": self.rows, "not_run": self.not_run}
        header |= {"chosen": self.chosen, "notes": list(self.notes)}
        with atomic(folder / RESULT) as scratch, scratch.open("wb") as file:
            np.savez(file, header=to_json("result", header), **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / RESULT
        parts: dict[str, dict[str, Any]] = {part: {} for part in _PARTS}
        with np.load(path, allow_pickle=False) as stored:
            header = from_json("result", str(stored["header"]), path)
            for key in stored:
                part, _, name = key.partition(".")
                if part in parts:
                    parts[part][name] = stored[key][()]
        header |= parts
        return cls(**header)


def attempt(work: Callable[[AnyJob], Json | None], job: AnyJob) -> Json | None:
    """Do the job's work. If it does not apply, or that of an input did not, store the reason."""
    try:
        for folder in map(Path, job.inputs.values()):
            if (folder / RESULT).exists() and (reason := Result.load(folder).not_run):
                raise NotApplicableError(reason)
        return work(job)
    except NotApplicableError as error:
        Result(0, {}, not_run=str(error)).save(job.folder)
        return None


def split_file(folder: Path, split: str, epoch: int | None = None) -> Path:
    return folder / (f"{split}.npz" if epoch is None else f"{split}.epoch{epoch}.npz")


def split_names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("[!.]*.npz"))


def read_split(folder: Path, selector: str, epoch: int | None = None) -> Predictions:
    """A split by its name, or one group of it, as in `id_val:hospital=3`."""
    split, _, condition = selector.partition(":")
    if not (path := split_file(folder, split, epoch)).exists():
        raise InputError(f"There is no split `{split}` in {folder}, only {split_names(folder)}.")
    rows = Predictions.load(path)
    if not condition:
        return rows
    group, _, value = condition.partition("=")
    if group not in rows.groups or value not in rows.groups[group]:
        raise InputError(f"No row of `{split}` has {condition}. Its groups: {list(rows.groups)}.")
    return rows.take(np.flatnonzero(rows.groups[group] == value))


def read_members(folders: list[Path], split: str, epoch: int | None = None) -> Predictions:
    first, *others = (read_split(folder, split, epoch) for folder in folders)
    return ensemble([first, *(in_class_order(own, first) for own in others)]) if others else first


def classes_of(rows: Predictions) -> list[str]:
    """Their names, if the rows were imported."""
    facts = rows.provenance
    return facts.get("classes") or facts.get("members", [{}])[0].get("classes", [])


def in_class_order(rows: Predictions, like: Predictions) -> Predictions:
    """Imported files may list the same classes in other orders. Other names go by position."""
    own, wanted = classes_of(rows), classes_of(like)
    are_distinct = len(set(own)) == len(own) and len(set(wanted)) == len(wanted)
    if own == wanted or not (are_distinct and set(own) & set(wanted)):
        return rows
    if rows.logits is not None and sorted(own) != sorted(wanted):
        return rows
    place = {name: at for at, name in enumerate(dict.fromkeys([*wanted, *own]))}
    places = np.array([*map(place.get, own), NO_CLASS])
    return replace(
        rows,
        labels=places[rows.labels],
        predicted=None if rows.predicted is None else places[rows.predicted],
        logits=None if rows.logits is None else rows.logits[:, np.argsort(places[:-1])],
        provenance={**rows.provenance, "classes": list(place)},
    )
