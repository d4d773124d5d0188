"""The one record that the stages exchange."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from selgap import checks
from selgap.checks import Array
from selgap.errors import InputError, NotApplicableError
from selgap.files import atomic, from_json, to_json

_ARRAYS = ("ids", "labels", "logits", "predicted", "confidence", "posterior", "votes", "features")
_MAPPINGS = ("groups", "scores")
NO_CLASS = -1  # the label of a row from outside the classes, which no prediction gets right


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's outputs on labelled rows: `logits`, or a bare `predicted` and `confidence`.

    Beside `logits`, `predicted` holds the model's own choice, where that is not always the
    likeliest class.

    Rows that derive from one source row, such as an image and its corruption, share an id
    across records. Within a record, ids are unique.
    """

    ids: Array
    labels: Array
    logits: Array | None = None
    predicted: Array | None = None
    confidence: Array | None = None
    posterior: Array | None = None
    votes: Array | None = None
    features: Array | None = None
    groups: Mapping[str, Array] = field(default_factory=dict)
    scores: Mapping[str, Array] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        is_bare = self.logits is None
        if (self.confidence is not None) != is_bare or (is_bare and self.predicted is None):
            raise InputError("Give either logits, or both predicted and confidence.")
        checked: dict[str, Any] = {"ids": _ids(self.ids)}
        tables = {"logits": checks.logits, "posterior": checks.posterior, "votes": checks.votes}
        for name, check in tables.items():
            if getattr(self, name) is not None:
                checked[name] = check(getattr(self, name))
        widths = {name: checked[name].shape[1] for name in tables if name in checked}
        if len(set(widths.values())) > 1:
            raise InputError(f"The numbers of classes differ: {widths}.")
        count = next(iter(widths.values()), None)
        checked["labels"] = checks.classes(self.labels, "labels", count, NO_CLASS)
        if self.predicted is not None:
            checked["predicted"] = checks.classes(self.predicted, "predicted", count)
        if self.confidence is not None:
            checked["confidence"] = checks.numbers(self.confidence, "confidence").astype(float)
        if self.features is not None:
            checked["features"] = checks.numbers(self.features, "features", 2)
        groups = {k: checks.array(v, k).astype(str) for k, v in self.groups.items()}
        scores = {k: checks.numbers(v, k) for k, v in self.scores.items()}
        checks.same_rows(**checked)
        checks.same_rows(**{"ids": checked["ids"], **groups, **scores})
        for name, value in {**checked, "groups": groups, "scores": scores}.items():
            object.__setattr__(self, name, value)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def answers(self) -> Array:
        """The predicted class of each row."""
        return self.derived(_likeliest) if self.predicted is None else self.predicted

    @property
    def correct(self) -> Array:
        return self.answers == self.labels

    @property
    def has_probabilities(self) -> bool:
        """A bare confidence on another scale still ranks, but has no calibration."""
        return self.confidence is None or 0 <= self.confidence.min() <= self.confidence.max() <= 1

    def inside(self) -> Self:
        """The rows that have one of the classes."""
        outside = self.labels == NO_CLASS
        return self.take(np.flatnonzero(~outside)) if outside.any() else self

    def need_features(self) -> Array:
        if self.features is None:
            raise NotApplicableError("It needs features, and the predictions have none.")
        return self.features

    def need_logits(self) -> Array:
        if self.logits is None:
            raise NotApplicableError("It needs logits, and the predictions hold only a confidence.")
        return self.logits

    def derived(self, compute: Callable[["Predictions"], Array]) -> Array:
        """`compute(self)`, which must treat each row alone and read no label.

        It is kept, also in what is taken from these rows, so that folds need not repeat it.
        """
        known = self.__dict__.setdefault("_derived", {})
        if compute not in known:
            known[compute] = compute(self)
        return known[compute].copy()

    def take(self, rows: Array) -> Self:
        changes: dict[str, Any] = {k: v[rows] for k, v in self._arrays().items()}
        for kind in _MAPPINGS:
            changes[kind] = {k: v[rows] for k, v in getattr(self, kind).items()}
        taken = replace(self, **changes)
        known = self.__dict__.get("_derived", {})
        taken.__dict__["_derived"] = {compute: own[rows] for compute, own in known.items()}
        return taken

    def with_ids(self, ids: Array) -> Self:
        """The rows with these ids, in this order."""
        rows = locate(ids, self.ids)
        checks.refuse(rows < 0, ids, "ids", "the predictions lack that id")
        return self.take(rows)

    def save(self, path: Path, compressed: bool = False) -> None:
        arrays: dict[str, Any] = self._arrays()
        for kind in _MAPPINGS:
            arrays |= {f"{kind}.{k}": v for k, v in getattr(self, kind).items()}
        header = to_json("predictions", {"provenance": dict(self.provenance)})
        with atomic(path) as scratch, scratch.open("wb") as file:
            (np.savez_compressed if compressed else np.savez)(file, header=header, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as stored:
            header = str(stored["header"]) if "header" in stored else "{}"
            fields = from_json("predictions", header, path)
            fields |= {name: stored[name] for name in _ARRAYS if name in stored}
            for kind in _MAPPINGS:
                keys = [key for key in stored if key.startswith(f"{kind}.")]
                fields[kind] = {key.partition(".")[2]: stored[key] for key in keys}
        return cls(**fields)

    def _arrays(self) -> dict[str, Array]:
        return {k: getattr(self, k) for k in _ARRAYS if getattr(self, k) is not None}


def _likeliest(rows: Predictions) -> Array:
    return rows.need_logits().argmax(axis=1)


def locate(wanted: Array, ids: Array) -> Array:
    """The place of each `wanted` id among `ids`, or -1."""
    if wanted.dtype.kind != ids.dtype.kind:
        wanted, ids = wanted.astype(str), ids.astype(str)
    order = np.argsort(ids)
    rows = order.take(ids[order].searchsorted(wanted), mode="clip")
    return np.where(ids[rows] == wanted, rows, -1)


def _ids(values: Array) -> Array:
    ids = checks.array(values, "ids")
    ids = ids if ids.dtype.kind in "iu" else ids.astype(str)
    repeated = np.ones(len(ids), bool)
    repeated[np.unique(ids, return_index=True)[1]] = False
    checks.refuse(repeated, ids, "ids", "an earlier row has that id")
    return ids
