"""Telling whether an earlier release split a user's table or images wrongly.

It let copies of a row into several splits, and took the folders `train` and `val` for classes.
Only the studies that this concerns are run again.
"""

import ast
import hashlib
from collections.abc import Iterator
from math import prod
from pathlib import Path

from selgap.files import read_json
from selgap.store import receipts

LOADERS = ("selgap.data.tables:table", "selgap.data.images:image_folder")
SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("val", "valid", "validation", "dev"),
    "test": ("test", "testing", "eval"),
}


def was_split_wrongly(prepared: Path, source: Path) -> bool:
    receipt = receipts.read(prepared)
    if not receipt or "copies" in receipt.facts or not (prepared / "data").is_dir():
        return False
    words = {word for each in SPLIT_WORDS.values() for word in each}
    named = {own.name for own in source.glob("*/") if own.name.casefold() in words}
    if len(named) > 1 and named != {"train", "test"}:
        return True
    splits = read_json("dataset", prepared / "data/dataset.json")["splits"]
    rows = {name: list(_rows(prepared / f"data/{name}.inputs.npy")) for name in splits}
    distinct = [*set(rows.pop("train")), *(row for own in rows.values() for row in own)]
    return len(set(distinct)) < len(distinct)


def _rows(path: Path) -> Iterator[bytes]:
    """A hash of each row of an array's file. Planning imports no numpy."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(10)[8:], "little")
        header = ast.literal_eval(file.read(length).decode("latin1"))
        size = prod(header["shape"][1:]) * int(header["descr"][2:])
        while row := file.read(size):
            yield hashlib.sha256(row).digest()
