"""A long table, which holds several models or tasks one below the other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selgap.readers.columns import classes
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import Sheet


def selected(sheet: Sheet, conditions: Sequence[str]) -> Sheet:
    """The rows that meet each `COLUMN=VALUE`."""
    for condition in conditions:
        name, equals, value = map(str.strip, condition.partition("="))
        if not equals:
            sheet.fail(f"--where is {condition!r}. Give a column and a value, as in task=mmlu.")
        column = Roles(sheet, Layout()).named(name)
        codes, texts = sheet.categories(column, "")
        if (place := classes.places([value], texts)[0]) < 0:
            sheet.fail(f"no row has {condition}. `{column}` holds {classes.listed(texts)}.")
        sheet = _part(sheet, codes == place)
        sheet.notes.append(f"Only the rows whose `{column}` is `{texts[place]}`.")
    return sheet


def by_model(sheet: Sheet, name: str) -> list[Sheet]:
    """A sheet for each value of this column, in the order of the file."""
    codes, texts = sheet.categories(Roles(sheet, Layout()).named(name))
    return [replace(_part(sheet, codes == place), name=text) for place, text in enumerate(texts)]


def _part(sheet: Sheet, is_kept: np.ndarray) -> Sheet:
    rows = np.flatnonzero(is_kept)
    lines = None if sheet.lines is None else sheet.lines[rows]
    return replace(sheet.take(rows), lines=lines, notes=list(sheet.notes))
