"""Matching the rows of two files: by id, or by position where one has no ids."""

from typing import NamedTuple

import numpy as np

from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import locate
from selgap.readers.columns import names
from selgap.readers.columns.layout import Roles


class Ids(NamedTuple):
    """`keys` join files, so 2.0 is 2. `written` is what the file holds, where that differs."""

    keys: Array
    written: Array | None


def ids_of(roles: Roles, repeats: bool = False, gaps: bool = False) -> Ids | None:
    """A column that is only perhaps an id, such as `index`, is none if its values repeat."""
    sheet, column = roles.sheet, roles.find("id")
    if column is None:
        return None
    sure = roles.layout.id or names.plain(column) in names.ROLES["id"][0].split()
    codes, texts = sheet.categories(column, None if sure and not gaps else "")
    if len(texts) < len(codes) and not (sure or repeats):
        return None
    sheet.notes.append(f"`{column}`: the id.")
    keys, written = np.array(texts), sheet.texts(column)
    if (keys[codes] == written).all():
        return Ids(_as_numbers(keys)[codes], None)
    return Ids(
        written if len(np.unique(written)) > len(keys) else _as_numbers(keys)[codes], written
    )


def _as_numbers(ids: Array) -> Array:
    """Numbers sort and join as numbers, unless that would turn 007 into 7."""
    if np.strings.isdecimal(ids).all() and np.strings.str_len(ids).max() < 19:
        return numbers if ((numbers := ids.astype(np.int64)).astype(str) == ids).all() else ids
    return ids


def join(
    ids: Array | None, rows: int, other: Array | None, other_rows: int, name: str
) -> tuple[Array, str]:
    """For each of our rows, its place in the file called `name`; and a note on how."""
    if ids is not None and other is not None:
        distinct, sizes = np.unique(other, return_counts=True)
        if len(distinct) < len(other):
            if np.array_equal(ids, other):
                return np.arange(rows), f"{name}: joined by position, with the same ids."
            raise InputError(
                f"{name}: the id {distinct[sizes.argmax()]} stands in several rows, so they cannot "
                "be matched. Give both files the same order, or name distinct ids with --id."
            )
        places = locate(ids, other)
        if (places < 0).any():
            raise InputError(
                f"{name}: it lacks the id {ids[places.argmin()]} ({(places < 0).sum():,} are "
                "missing). Give both files the same rows."
            )
        return places, f"{name}: joined by id."
    if rows != other_rows:
        raise InputError(
            f"{name}: it has {other_rows:,} rows, and the predictions {rows:,}. Give both files "
            "the same rows, or a column `id`."
        )
    known = other if ids is None else ids
    if known is not None and known.dtype.kind == "i" and (np.diff(known) < 0).any():
        raise InputError(
            f"{name}: only one of the two files has ids, and they are out of order, so rows could "
            "match by id or by position. Give both a column `id`, or sort the one that has it."
        )
    return np.arange(rows), f"{name}: joined by position, for want of ids in both files."
