"""Labelled texts as a dataset: a user's table, and CLINC150."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from selgap.checks import Array
from selgap.data.dataset import Dataset, Split, row_ids, stratified
from selgap.data.sheets import checked_classes, named, sheets_by_split, values_of
from selgap.files import followed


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
        ids = row_ids(split if len(sheets) > 1 else "row", len(sheet))
        texts = list(map(str, sheet.cells(named(sheet, text))))
        splits[split] = _split(texts, classes.searchsorted(labels[split]), ids, most_bytes)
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


def _split(texts: Sequence[str], labels: Array, ids: Array, most_bytes: int) -> Split:
    """Texts that differ only in case and spacing are copies."""
    plain = (" ".join(text.casefold().split()).encode()[:most_bytes] for text in texts)
    copies = np.array([int.from_bytes(hashlib.sha256(text).digest()[:7]) for text in plain])
    return Split(Texts(texts, most_bytes), labels, ids, copies=copies)
