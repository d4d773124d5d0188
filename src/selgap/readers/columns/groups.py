"""The group of each row. Several columns give one group for each combination of their values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.columns import classes, names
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
