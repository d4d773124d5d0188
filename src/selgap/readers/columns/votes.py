"""Annotators' votes: counts by class, or one row an annotation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selgap.checks import Array
from selgap.readers.columns import classes, joins, outputs
from selgap.readers.columns.layout import Family, Layout, Roles
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source, sheet_of


def read(
    source: Source, layout: Layout, ids: Array | None, rows: int, names: Sequence[str]
) -> tuple[Array, str]:
    """Counts for our `rows` and class `names`, and a note on how they were matched."""
    sheet = sheet_of(source, "votes", layout.max_gb, "votes")
    if not names:
        sheet.fail("votes need predictions that name a class, not only whether they were right.")
    roles = Roles(sheet, Layout(id=layout.id if layout.id in sheet.columns else None))
    family = roles.family("votes", "scores")
    lone = family.columns[0] if family and roles.is_lone(family) else None
    if family is None or lone:
        column_places = zip(sheet.columns, classes.places(list(sheet.columns), names), strict=True)
        own = [column for column, place in column_places if place >= 0]
        family = Family("votes", own, own) if len(own) > 1 else None
    if family:
        given, table = joins.ids_of(roles), counts(roles, family, names)
        own_ids = given.keys if given else None
    else:
        voters, column = joins.ids_of(roles, repeats=True), roles.find("vote")
        if voters is None or column is None or ids is None:
            sheet.ask(
                "votes are counts, with a column for each class; or one row an annotation, with "
                "`label` and an `id` that the predictions have too."
            )
        own_ids, row = np.unique(voters.keys, return_inverse=True)
        table = np.zeros((len(own_ids), len(names)), int)
        chosen = classes.labels(sheet, column, names, True, replace(layout, outside=()))
        sheet.notes.append(f"`{column}`: one vote a row.")
        weights = np.ones(len(sheet), int)
        if lone not in (None, column):
            weights = _whole(sheet, [str(lone)])[:, 0]
            sheet.notes[-1] = f"`{column}`: the vote. `{lone}`: how many gave it."
        np.add.at(table, (row, chosen), weights)
    places, note = joins.join(ids, rows, own_ids, len(table), sheet.name)
    return table[places], " ".join([note, *sheet.notes[1:]])


def counts(roles: Roles, family: Family, names: Sequence[str]) -> Array:
    sheet, columns = roles.sheet, family.columns
    roles.used.update(columns)
    table = _whole(sheet, columns)
    sheet.notes.append(f"`{columns[0]}`{' and so on' * (len(columns) > 1)}: counts of votes.")
    if not (voted := table.any(axis=1)).all():
        sheet.fail(f"{sheet.place(int(voted.argmin()))} has no votes. Each row needs one.")
    own = family.classes if len(columns) > 1 else classes.numbered(table.shape[1])
    return table[:, classes.order(sheet.name, own, names)]


def _whole(sheet: Sheet, columns: list[str]) -> Array:
    table = sheet.table(columns)
    bad = (table < 0) | (table != np.floor(table)) | (table > 1e9)
    outputs.refuse(sheet, columns, bad, "votes are whole counts: shares hide how many voted")
    return table.astype(np.int64)
