"""Labelled texts as a dataset: a user's table, and CLINC150."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from selgap.checks import Array
from selgap.data.dataset import Dataset, Rows, Split, row_ids, stratified
from selgap.data.sheets import checked_classes, named, sheets_by_split, values_of
from selgap.files import followed
from selgap.readers.formats.sheet import Sheet

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Texts:
    """Each as so many `bytes` of UTF-8, so that texts are stored and batched as images are."""

    texts: Sequence[str]
    bytes: int

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: Array) -> Array:
        encoded = np.array([self.texts[row].encode() for row in rows], f"S{self.bytes}")
        return encoded.view(np.uint8).reshape(len(rows), 1, self.bytes)


def decoded(inputs: Array) -> list[str]:
    """The cut may have gone through a text's last letter."""
    return [row.tobytes().rstrip(b"\0").decode(errors="ignore") for row in inputs]


def text_table(
    folder: Path,
    text: str = "text",
    label: str = "label",
    test_share: float = 0.2,
    most_bytes: int = 2000,
) -> Dataset:
    """One file that is split here, or a folder with a file `train` and one for each other split."""
    sheets = sheets_by_split(followed(folder))
    labels = {split: values_of(sheet, named(sheet, label)) for split, sheet in sheets.items()}
    classes = checked_classes(sheets["train"], label, np.concatenate(list(labels.values())))
    splits = {}
    for split, sheet in sheets.items():
        texts = _texts(sheet, named(sheet, text), classes)
        ids = row_ids(split if len(sheets) > 1 else "row", len(sheet))
        rows = _split(texts, classes.searchsorted(labels[split]), ids, most_bytes)
        splits[split] = rows.take(np.flatnonzero(list(map(bool, texts))))
    if len(sheets) == 1:
        test, train = stratified((rows := splits["train"]).labels, test_share, rows.copies)
        splits = {"train": rows.take(train), "test": rows.take(test)}
    return Dataset(classes.tolist(), splits)


def clinc150(folder: Path) -> Dataset:
    """Larson et al. (2019). The last class, `oos`, holds the queries that are out of scope."""
    parts = json.loads((folder / "data_full.json").read_bytes())
    classes, splits = [*sorted({intent for _, intent in parts["train"]}), "oos"], {}
    for split, part in {"train": "train", "validation": "val", "test": "test"}.items():
        texts, intents = zip(*parts[part], *parts[f"oos_{part}"], strict=True)
        labels = np.array(list(map(classes.index, intents)))
        scope = np.where(np.array(intents) == "oos", "outside", "inside")
        rows = _split(texts, labels, row_ids(split, len(texts)), 256)
        splits[split] = replace(rows, groups={"scope": scope})
    return Dataset(classes, splits)


def same_texts(texts: Rows) -> Array:
    """A number for each, which texts share if they differ only in case and spacing."""
    chunks = np.array_split(np.arange(len(texts)), -(-len(texts) // 512))
    plain = (" ".join(own.casefold().split()) for rows in chunks for own in decoded(texts[rows]))
    return np.array([int.from_bytes(hashlib.sha256(own.encode()).digest()[:7]) for own in plain])


def _split(texts: Sequence[str], labels: Array, ids: Array, most_bytes: int) -> Split:
    return Split(inputs := Texts(texts, most_bytes), labels, ids, copies=same_texts(inputs))


def _texts(sheet: Sheet, column: str, classes: Array) -> list[str]:
    texts, known = list(map(str, sheet.cells(column))), set(classes.tolist())
    if (empty := texts.count("")) > len(texts) / 2:
        sheet.fail(f"`{column}` is mostly empty. Name the column of text in `options.text`.")
    if empty:
        log.warning("%s: %d rows are left out, since they have no text.", sheet.name, empty)
    holds_rows = [
        sum("\t" in line and not known.isdisjoint(line.split("\t")) for line in own.splitlines())
        > 1
        for own in texts
    ]
    rule = "it seems to hold further rows of the file. Remove the stray quote at its start"
    sheet.refuse(holds_rows, column, rule)
    return texts
