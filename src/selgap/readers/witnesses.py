"""Other models' predictions for the same rows, as opinions for a stack. They need no labels."""

from contextlib import suppress
from dataclasses import replace
from fnmatch import filter as matching
from functools import partial

import numpy as np

from selgap.analysis import stack
from selgap.analysis.scores import msp
from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import NO_CLASS
from selgap.readers.columns import classes, joins, names
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source, sheet_of
from selgap.readers.interpreting import read, read_unlabelled
from selgap.readers.reading import Reading, WitnessTable


def witness(audited: Reading, source: Source, layout: Layout, number: int) -> WitnessTable:
    sheet = sheet_of(source, f"witness {number}", layout.max_gb)
    layout = _applicable(layout, sheet)
    return joined(audited, _read(sheet, layout, audited), layout)


def joined(audited: Reading, other: Reading, layout: Layout) -> WitnessTable:
    """The opinion of `other` on the audited rows, in their order and with their classes."""
    rows, note = joins.join(audited.ids, len(audited.rows), other.ids, len(other.rows), other.name)
    labels = other.rows.labels[rows]
    if not audited.classes:
        table = _right_or_wrong(other)[rows]
    elif not other.classes:
        raise InputError(
            f"{other.name}: a witness must name a class for each row, as the audited file does. "
            "Give it logits, probabilities, or a column `predicted`."
        )
    else:
        table, places = _by_class(other, audited.classes)
        table = table[rows]
        are_known = (labels != NO_CLASS) & (audited.rows.labels != NO_CLASS)
        if (differs := are_known & (places[labels] != audited.rows.labels)).any():
            key, row_names = audited.row_names
            raise InputError(
                f"{other.name}: its labels differ from those of {audited.name}, as in {key} "
                f"{row_names[differs.argmax()]}. Give both the same rows and classes, and an `id`."
            )
    return WitnessTable(other.name, table, other.expectation(layout), note)


def opinions(reading: Reading) -> list[Array]:
    """The model's own table, and then its witnesses'.

    Without classes, the tables say whether the model is right, and a constant one sets their zero.
    """
    others = [witness.table for witness in reading.witnesses]
    if reading.classes:
        return [_by_class(reading, reading.classes)[0], *others]
    return [_right_or_wrong(reading), *others, np.tile([1.0, 0], (len(reading.rows), 1))]


def _by_class(reading: Reading, wanted: list[str]) -> tuple[Array, Array]:
    """Its table with the `wanted` columns, and the place among those of each of its classes."""
    rows = reading.rows
    if rows.logits is None:
        places = classes.places(reading.classes, wanted)
        count = max(len(wanted), 2)
        answers = places[rows.answers]
        return stack.of_confidence(msp(rows), answers, count, rows.has_probabilities), places
    order, logits = classes.order(reading.name, reading.classes, wanted), reading.floored.logits
    assert logits is not None
    return logits if (np.diff(order) > 0).all() else logits[:, order], np.argsort(order)


def _right_or_wrong(reading: Reading) -> Array:
    is_probability = reading.kind == "confidence" and reading.unit_scale
    return stack.of_confidence(msp(reading.rows), np.zeros(len(reading.rows)), 2, is_probability)


def _read(sheet: Sheet, layout: Layout, audited: Reading) -> Reading:
    roles = ("label", "correct", "references")
    if layout.label or layout.correct or any(names.candidates(r, sheet.columns, 2) for r in roles):
        return read(sheet, layout)
    unread = partial(read_unlabelled, layout=layout, known=audited.classes)
    for kind in ("probabilities", "logits", "confidence"):
        with suppress(InputError):
            return unread(replace(sheet, notes=[]), kind=kind)
    return unread(sheet, kind=audited.kind)  # which says what is wrong


def _applicable(layout: Layout, sheet: Sheet) -> Layout:
    """The audited file's flags, as far as this sheet has their columns."""
    present = {names.plain(name) for name in sheet.columns}
    named = {
        role: name
        for role in ("label", "predicted", "confidence", "correct", "id")
        if (name := getattr(layout, role)) and names.plain(name) in present
    }
    patterns = layout.columns.split(",") if layout.columns else []
    has_columns = all(matching(sheet.columns, pattern.strip()) for pattern in patterns)
    is_named = any((own := names.by_class(name)) and own[0] != "scores" for name in sheet.columns)
    return Layout(
        **named,
        columns=layout.columns if has_columns else None,
        kind=layout.kind if has_columns and not is_named else None,
        label_base=layout.label_base,
        outside=layout.outside,
        judge=layout.judge,
        max_gb=layout.max_gb,
    )
