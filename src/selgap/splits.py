"""Reading the folder of a predict or calibrate job, which holds one file a split."""

from pathlib import Path

import numpy as np

from selgap.analysis.ensembles import ensemble
from selgap.errors import InputError
from selgap.predictions import Predictions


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
    members = [read_split(folder, split, epoch) for folder in folders]
    return members[0] if len(members) == 1 else ensemble(members)
