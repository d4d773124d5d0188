"""The files of a user's table, one for each split, and its column of labels."""

from pathlib import Path

import numpy as np

from selgap.checks import Array
from selgap.data.dataset import by_split
from selgap.errors import InputError
from selgap.readers.columns.names import spelling
from selgap.readers.formats.opening import open_sheet
from selgap.readers.formats.sheet import Sheet


def sheets_by_split(path: Path) -> dict[str, Sheet]:
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    paths = {file.name.partition(".")[0].casefold(): file for file in files}
    if len(files) == 1:
        paths = {"train": files[0]}
    elif not {"train", "test"} <= paths.keys():
        alike = by_split(paths)
        paths = alike | {name: file for name, file in paths.items() if file not in alike.values()}
    if len(files) > 1 and not ({"train", "test"} <= paths.keys() and len(paths) == len(files)):
        raise InputError(
            f"{path} must hold one table, or one for each split, such as train.csv and test.csv."
        )
    return {split: open_sheet(file) for split, file in paths.items()}


def checked_classes(sheet: Sheet, label: str, labels: Array) -> Array:
    classes = np.unique(labels)
    if not 2 <= len(classes) <= len(labels) / 2:
        sheet.fail(
            f"`{label}` has {len(classes)} different values. A classifier needs 2 or more classes "
            "of several rows each. Check the dataset's `options.label`."
        )
    seen: dict[str, str] = {}
    for name in classes:
        if len(name) > 1 and (other := seen.setdefault(spelling(name), name)) != name:
            sheet.fail(f"`{label}` has both `{other}` and `{name}`. Spell each class in one way.")
    return classes


def named(sheet: Sheet, wanted: str) -> str:
    """As it is written, or else in any letter case."""
    alike = [name for name in sheet.columns if spelling(name) == spelling(wanted)]
    if wanted not in alike and len(alike) != 1:
        sheet.fail(
            f"there is no one column `{wanted}`, among {', '.join(list(sheet.columns)[:30])}. "
            "Check the dataset's `options`."
        )
    return wanted if wanted in alike else alike[0]


def values_of(sheet: Sheet, column: str) -> Array:
    codes, texts = sheet.categories(column)
    return np.array(texts)[codes]
