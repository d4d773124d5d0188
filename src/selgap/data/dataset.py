"""A dataset as arrays, and its prepared form on disk, which is read in bounded memory."""

import hashlib
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np

from selgap.checks import Array, same_rows
from selgap.errors import InputError
from selgap.files import atomic, read_json, write_json
from selgap.predictions import NO_CLASS

log = logging.getLogger(__name__)
_CHUNK_ROWS = 512
_SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("val", "valid", "validation", "dev"),
    "test": ("test", "testing", "eval"),
}


class Rows(Protocol):
    """An array, or anything that builds rows on demand from an array of row numbers."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: Any, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Split:
    """`inputs` are uint8 images (rows, height, width, channels) or vectors (rows, features).

    Texts are stored as their UTF-8 bytes, in the shape (rows, 1, bytes).

    Rows with the same number in `copies`, in any split, are copies of each other.
    """

    inputs: Rows
    labels: Array
    ids: Array
    posterior: Array | None = None
    groups: dict[str, Array] = field(default_factory=dict)
    copies: Array | None = None

    def digest(self) -> str:
        """Tells these rows from others, as far as their ids and labels can."""
        return hashlib.sha256(repr((self.ids.tolist(), self.labels.tolist())).encode()).hexdigest()

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            inputs=_Subset(self.inputs, rows),
            labels=self.labels[rows],
            ids=self.ids[rows],
            posterior=None if self.posterior is None else self.posterior[rows],
            groups={name: values[rows] for name, values in self.groups.items()},
            copies=None if self.copies is None else self.copies[rows],
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    classes: list[str]
    splits: dict[str, Split]

    def without(self, left_out: list[str]) -> Self:
        """Nothing is trained or fitted on these classes, and elsewhere their rows have none."""
        kept = [name for name in self.classes if name not in left_out]
        if set(left_out) - set(self.classes) or len(kept) < 2:
            raise InputError(f"`leave_out` must name some of {self.classes}, and leave two.")
        places = np.array([kept.index(name) if name in kept else NO_CLASS for name in self.classes])
        splits = {}
        for name, split in self.splits.items():
            split = replace(split, labels=np.append(places, NO_CLASS)[split.labels], posterior=None)
            seen = name in ("train", "validation")
            splits[name] = split.take(np.flatnonzero(split.labels != NO_CLASS)) if seen else split
        return replace(self, classes=kept, splits=splits)

    def save(self, folder: Path) -> None:
        for name, split in self.splits.items():
            if not len(split.labels):
                raise InputError(f"The split `{name}` has no rows. The dataset needs more data.")
            same_rows(labels=split.labels, ids=split.ids, inputs=np.empty(len(split.inputs)))
            lowest = 0 if name == "train" else NO_CLASS
            if split.labels.min() < lowest or split.labels.max() >= len(self.classes):
                raise InputError(f"Labels in `{name}` must lie from 0 to {len(self.classes) - 1}.")
        with atomic(folder / "data") as scratch:
            scratch.mkdir()
            for name, split in self.splits.items():
                _write_rows(scratch / f"{name}.inputs.npy", split.inputs)
                columns = {"labels": split.labels.astype(np.int64), "ids": split.ids}
                columns |= {} if split.posterior is None else {"posterior": split.posterior}
                columns |= {f"groups.{key}": values for key, values in split.groups.items()}
                np.savez(scratch / f"{name}.npz", allow_pickle=False, **columns)
            header = {"classes": self.classes, "splits": list(self.splits)}
            write_json("dataset", scratch / "dataset.json", header)

    @classmethod
    def load(cls, folder: Path) -> Self:
        header = read_json("dataset", folder / "data/dataset.json")
        splits = {}
        for name in header["splits"]:
            with np.load(folder / f"data/{name}.npz", allow_pickle=False) as stored:
                groups = {k.partition(".")[2]: stored[k] for k in stored if k.startswith("groups.")}
                inputs = np.load(folder / f"data/{name}.inputs.npy", mmap_mode="r")
                columns = stored["labels"], stored["ids"], stored.get("posterior")
                splits[name] = Split(inputs, *columns, groups)
        return cls(header["classes"], splits)


def numbered_split(name: str, inputs: Rows, labels: Array) -> Split:
    """A split whose ids are its name and the row number, such as `test/00042`."""
    return Split(inputs, labels, row_ids(name, len(labels)))


def row_ids(name: str, count: int) -> Array:
    return np.array([f"{name}/{row:05d}" for row in range(count)])


def by_split(paths: dict[str, Path]) -> dict[str, Path]:
    """Those that are named like a split. Without a test split, the validation split is that."""
    splits: dict[str, Path] = {}
    for split, words in _SPLIT_WORDS.items():
        if len(named := [name for name in paths if name.casefold() in words]) > 1:
            raise InputError(f"`{named[0]}` and `{named[1]}` both mean `{split}`. Rename one.")
        if named:
            splits[split] = paths[named[0]]
    if "validation" in splits and "test" not in splits:
        splits["test"] = splits.pop("validation")
    return splits


def spread(count: int, most: int | None) -> Array:
    """At most so many of the rows, in runs of 16 from the first row to the last."""
    if most is None or count <= most:
        return np.arange(count)
    runs = np.arange(most) // 16
    return np.arange(most) + runs * (count - most) // max(runs[-1], 1)


def stratified(labels: Array, share: float, copies: Array | None = None) -> tuple[Array, Array]:
    """The rows of a fixed draw of `share` of each class, and the other rows.

    Rows with the same number in `copies` are drawn together.
    """
    if copies is not None:
        firsts = np.sort(np.unique(copies, return_index=True)[1])
        is_drawn = np.isin(copies, copies[firsts[stratified(labels[firsts], share)[0]]])
        return np.flatnonzero(is_drawn), np.flatnonzero(~is_drawn)
    shuffled = np.random.default_rng(0).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    # Evenly spaced through the classes in turn: each is off by less than one row.
    quota = np.floor(np.arange(len(labels) + 1) * share + 0.5)
    chosen = np.diff(quota) > 0
    return np.sort(by_class[chosen]), np.sort(by_class[~chosen])


@dataclass(frozen=True, eq=False)
class _Subset:
    inputs: Rows
    rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Array) -> Array:
        return self.inputs[self.rows[rows]]


def _write_rows(path: Path, inputs: Rows) -> None:
    count = len(inputs)
    with path.open("wb") as file:
        for number, start in enumerate(range(0, count, _CHUNK_ROWS), 1):
            chunk = np.asarray(inputs[np.arange(start, min(start + _CHUNK_ROWS, count))])
            if chunk.ndim == 2:
                chunk = chunk.astype(np.float32)
            elif chunk.dtype != np.uint8 or not (chunk.ndim == 4 or chunk.shape[1:-1] == (1,)):
                raise InputError(
                    "Inputs must be uint8 images (rows, height, width, channels), vectors (rows, "
                    f"features) or encoded texts, but they are {chunk.dtype} of shape "
                    f"{chunk.shape}."
                )
            if start == 0:
                shape = (count, *chunk.shape[1:])
                header = {"descr": chunk.dtype.str, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(chunk.tobytes())
            if number % 40 == 0:
                log.info("%s: %d of %d rows", path.name, start + len(chunk), count)
