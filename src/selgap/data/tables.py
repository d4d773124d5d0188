"""A user's table, such as a CSV or Parquet file, as a dataset of vectors."""

import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from selgap.checks import Array
from selgap.data.copies import same_records
from selgap.data.dataset import Dataset, Split, row_ids, stratified
from selgap.data.sheets import checked_classes, named, sheets_by_split, values_of
from selgap.files import followed
from selgap.readers.columns.names import plain, spelling
from selgap.readers.formats.sheet import Sheet

log = logging.getLogger(__name__)
_ROW_NUMBERS = ("", "id", "index", "unnamed: 0", "__index_level_0__")  # they often follow the label
_MOST_CATEGORIES = 200
_NUMBER = re.compile(r"'?[^\w\s]{0,2}\s?\d[\d\s.,']*([eE][+-]?\d+)?\s?[^\w\s]?")
Encoder = Callable[[Sheet, str], Array]


def table(
    folder: Path,
    label: str = "label",
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    test_share: float = 0.2,
) -> Dataset:
    """One file that is split here, or a folder with a file `train` and one for each other split.

    Each column of numbers is scaled by its own mean and deviation in the training rows. An empty
    cell gets that mean, and a mark. A column of text gets one input for each of its values.
    """
    sheets = sheets_by_split(followed(folder))
    first = sheets["train"]
    labels = {split: values_of(sheet, named(sheet, label)) for split, sheet in sheets.items()}
    classes = checked_classes(first, label, np.concatenate(list(labels.values())))
    left_out = {named(first, name) for name in (label, *ignore)}
    if numbers := {name for name in first.columns if _numbers_rows(first, name)} - left_out:
        log.info("Not an input, since it numbers the rows: %s", ", ".join(map(repr, numbers)))
    as_text = {named(first, name) for name in categorical}
    is_numeric = {
        name: name not in as_text and _is_numeric(first, name)
        for name in first.columns
        if name not in left_out | numbers and not first.blanks(name).all()
    }
    if not is_numeric:
        first.fail(f"it has no column to predict `{label}` from.")
    copies = _copies(sheets, is_numeric)
    share = test_share if len(sheets) == 1 else 0
    test, fitted = stratified(labels["train"], share, copies["train"])
    encoders = {
        name: (_scaled if numeric else _one_hot)(first, name, fitted)
        for name, numeric in is_numeric.items()
    }
    splits = {}
    for split, sheet in sheets.items():
        inputs = [encode(sheet, named(sheet, name)) for name, encode in encoders.items()]
        ids = row_ids(split if len(sheets) > 1 else "row", len(sheet))
        places = classes.searchsorted(labels[split])
        splits[split] = Split(np.hstack(inputs), places, ids, copies=copies[split])
    if len(sheets) == 1:
        splits = {"train": splits["train"].take(fitted), "test": splits["train"].take(test)}
    return Dataset(classes.tolist(), splits)


def _copies(sheets: dict[str, Sheet], is_numeric: dict[str, bool]) -> dict[str, Array]:
    """By the columns that the model reads, across all the files."""
    columns = {
        name: np.concatenate(
            [(_numbers if numeric else _categories)(s, named(s, name)) for s in sheets.values()]
        )
        for name, numeric in is_numeric.items()
    }
    numbers = np.nan_to_num([values for name, values in columns.items() if is_numeric[name]]).T
    ends = np.cumsum([len(sheet) for sheet in sheets.values()])[:-1]
    copies = same_records(list(columns.values()), numbers)
    return dict(zip(sheets, np.split(copies, ends), strict=True))


def _numbers_rows(sheet: Sheet, column: str) -> bool:
    """Such as `PassengerId`, but not a `store_id` that repeats."""
    if column.casefold() in _ROW_NUMBERS:
        return True
    if plain(column).rpartition("_")[2] not in ("id", "idx", "no", "nr", "row"):
        return False
    texts = sheet.texts(column)
    return len(np.unique(texts)) == len(texts) and bool(np.strings.isdigit(texts).all())


def _is_numeric(sheet: Sheet, column: str) -> bool:
    """By the look of most cells, so that `1 200` is refused later, and never taken for a name."""
    cells = sheet.texts(column)[~sheet.blanks(column)][:1000]
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells) / 2


def _categories(sheet: Sheet, column: str) -> Array:
    """`Rye`, `rye` and `Rye.` are one. A single letter keeps its case, as in a code."""
    codes, texts = sheet.categories(column, "")
    return np.array([spelling(text) if len(text) > 1 else text for text in texts])[codes]


def _numbers(sheet: Sheet, column: str) -> Array:
    values = sheet.numbers(column, gaps=True).astype(float)
    rule = "it must be a plain, finite number. Mend it, or list the column in `categorical`"
    sheet.refuse(~np.isfinite(values) & ~sheet.blanks(column), column, rule)
    return values


def _scaled(train: Sheet, column: str, rows: Array) -> Encoder:
    known = np.ma.masked_invalid(_numbers(train, column)[rows])
    mean, spread, has_gaps = known.mean() or 0, known.std() or 1, known.count() < len(rows)

    def encode(sheet: Sheet, name: str) -> Array:
        scaled = (_numbers(sheet, name) - mean) / spread
        return np.column_stack([np.nan_to_num(scaled), *[np.isnan(scaled)] * int(has_gaps)])

    return encode


def _one_hot(train: Sheet, column: str, rows: Array) -> Encoder:
    values = np.unique(_categories(train, column)[rows])
    if len(values) > _MOST_CATEGORIES:
        train.fail(
            f"the column `{column}` has {len(values):,} different texts, and the limit is "
            f"{_MOST_CATEGORIES}. List it in the dataset's `options.ignore`, or group its values. "
            "To classify free text, use the loader selgap.data.texts:text_table."
        )
    return lambda sheet, name: (_categories(sheet, name)[:, None] == values).astype(np.float32)
