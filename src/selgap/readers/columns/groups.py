"""Rows that belong together: by group, by model, or by a cell that they share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.columns import classes, names
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import Sheet, column_of

_EMPTY = "(empty)"


def members(sheet: Sheet, column: str) -> Array:
    codes, texts = classes.merged(sheet, column, empty=_EMPTY)
    return np.array(texts)[codes]


def combined(columns: Sequence[Array]) -> Array:
    return reduce(lambda left, right: np.strings.add(np.strings.add(left, " / "), right), columns)


def column_named(sheet: Sheet, name: str) -> str | None:
    wanted = (names.plain(name), names.plain(f"groups.{name}"))
    return next((column for column in sheet.columns if names.plain(column) in wanted), None)


def of_new_rows(sheet: Sheet, columns: Sequence[str], given: Any) -> tuple[list[str], Array]:
    """The distinct groups, and each row's place among them. `given` stands in for the columns."""
    if isinstance(given, str):
        return [given], np.zeros(len(sheet), int)
    if given is not None:
        cells = np.asarray(given) if np.ndim(given) else np.full(len(sheet), given)
        if cells.shape != (len(sheet),):
            raise InputError(f"group has {len(cells)} rows, but the predictions {len(sheet)}.")
        sheet, columns = Sheet("group", {"group": column_of(cells)}), ["group"]
    parts = []
    for name in columns:
        column = column_named(sheet, name) or sheet.fail(
            f"the policy has a rule for each `{name}`. Give that column too, or in Python `group=`."
        )
        parts.append(members(replace(sheet, notes=[]), column))
    distinct, codes = np.unique(combined(parts), return_inverse=True)
    return distinct.tolist(), codes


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
