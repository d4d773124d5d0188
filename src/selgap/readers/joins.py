"""Matching the rows of two files: by id, or by position where one has no ids."""

import numpy as np

from selgap.checks import Array
from selgap.predictions import locate
from selgap.readers import names
from selgap.readers.layout import Roles


def ids_of(roles: Roles, repeats: bool = False) -> Array | None:
    """A column that is only perhaps an id, such as `index`, is none if its values repeat."""
    sheet, column = roles.sheet, roles.find("id")
    if column is None:
        return None
    sure = roles.layout.id or names.plain(column) in names.ROLES["id"][0].split()
    codes, texts = sheet.categories(column, None if sure else "")
    if len(texts) < len(codes) and not repeats:
        if not sure:
            return None
        rule = "an earlier row has that id. Name a column of distinct ids with --id"
        sheet.refuse(codes != np.arange(len(codes)), column, rule)
    ids = np.array(texts)
    sheet.notes.append(f"`{column}`: the id.")
    # Numbers sort and join as numbers, unless that would turn 007 into 7.
    if np.strings.isdecimal(ids).all() and np.strings.str_len(ids).max() < 19:
        ids = numbers if ((numbers := ids.astype(np.int64)).astype(str) == ids).all() else ids
    return ids[codes]


def join(
    ids: Array | None, rows: int, other: Array | None, other_rows: int, name: str
) -> tuple[Array, str]:
    """For each of our rows, its place in the file called `name`; and a note on how."""
    if ids is not None and other is not None:
        found = locate(ids, other)
        if (found < 0).any():
            raise ValueError(
                f"{name}: it lacks the id {ids[found.argmin()]} ({(found < 0).sum():,} are "
                "missing). Give both files the same rows."
            )
        return found, f"{name}: joined by id."
    if rows != other_rows:
        raise ValueError(
            f"{name}: it has {other_rows:,} rows, and the predictions {rows:,}. Give both files "
            "the same rows, or a column `id`."
        )
    known = other if ids is None else ids
    if known is not None and known.dtype.kind == "i" and (np.diff(known) < 0).any():
        raise ValueError(
            f"{name}: only one of the two files has ids, and they are out of order, so rows could "
            "match by id or by position. Give both a column `id`, or sort the one that has it."
        )
    return np.arange(rows), f"{name}: joined by position, for want of ids in both files."
