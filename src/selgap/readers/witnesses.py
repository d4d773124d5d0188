"""Other models' predictions for the same rows, as opinions for a stack. They need no labels."""

from contextlib import suppress
from dataclasses import replace
from fnmatch import filter as matching
from functools import partial

import numpy as np

from selgap.analysis import stack
from selgap.analysis.fitted import places_of
from selgap.analysis.scores import msp
from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import NO_CLASS
from selgap.readers import objections
from selgap.readers.columns import classes, joins, names
from selgap.readers.columns.groups import NO_CLUSTER
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import Flags, Sheet
from selgap.readers.formats.sources import Source, sheet_of
from selgap.readers.interpreting import read
from selgap.readers.reading import Reading, WitnessTable
from selgap.readers.unlabelled import read_unlabelled


def witness(audited: Reading, source: Source, layout: Layout, number: int) -> WitnessTable:
    sheet = sheet_of(source, f"witness {number}", layout.max_gb)
    layout = replace(layout, columns=audited.derived.get("columns"), cluster=NO_CLUSTER, loss=None)
    layout = applicable(replace(layout, group=(), score=(), where=(), classes=()), sheet)
    other = _read(sheet, layout, audited)
    if other.kind != "confidence" and other.faults is not None:
        row = int((other.faults != "").argmax())
        sheet.fail(f"{sheet.place(row)} has {other.faults[row]}. A witness needs them all.")
    return joined(audited, other, layout)


def joined(
    audited: Reading, other: Reading, layout: Layout, agreement: float | None = None
) -> WitnessTable:
    """The opinion of `other` on the audited rows, in their order and with their classes.

    For new rows, `agreement` is the correlation with the model that the audit saw.
    """
    rows, note = joins.join(audited.ids, len(audited.rows), other.ids, len(other.rows), other.name)
    labels, correct = other.rows.labels[rows], None
    if not audited.classes:
        table = _right_or_wrong(other)[rows]
        correct = None if (labels == NO_CLASS).all() else other.rows.correct[rows]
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
    seen = 0.0
    if audited.classes and not layout.trust_reading:
        sides = objections.opinion(audited.rows, table.shape[1]), objections.shares(table)
        seen = objections.check_joined(other.name, *sides, audited.classes, agreement)
    elif not layout.trust_reading:  # two models are sure, and right, on much the same rows
        ours, theirs = (
            places_of(own) / len(own) for own in (msp(audited.rows), table[:, 0] - table[:, 1])
        )
        if correct is not None:
            ours, theirs = ours + audited.rows.correct, theirs + correct
        sides = np.column_stack([ours, -ours]), np.column_stack([theirs, -theirs])
        seen = objections.check_joined(other.name, *sides, [], agreement)
        seen = seen if correct is None else seen / 2  # new rows show only the confidences
    expected = other.expectation(layout) | {"agreement": round(seen, 3)}
    return WitnessTable(other.name, table, expected, note, correct)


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
    if Roles(sheet, layout).has("label", "correct", "references", depth=2):
        return read(sheet, layout)
    unread = partial(read_unlabelled, layout=layout, known=audited.classes)
    for kind in ("probabilities", "logits", "confidence"):
        with suppress(InputError):
            return unread(replace(sheet, notes=[]), kind=kind)
    return unread(sheet, kind=audited.kind)  # which says what is wrong


def applicable(layout: Layout, sheet: Sheet) -> Layout:
    """Flags that were given for several files, as far as this one has their columns."""
    present = {names.plain(name) for name in sheet.columns}
    absent: Flags = {
        role: None
        for role in ("label", "predicted", "confidence", "uncertainty", "correct", "id", "grade")
        if names.plain(getattr(layout, role) or "") not in present
    }
    patterns = layout.columns.split(",") if layout.columns else []
    has_columns = all(matching(sheet.columns, pattern.strip()) for pattern in patterns)
    is_named = any((own := names.by_class(name)) and own[0] != "scores" for name in sheet.columns)
    absent |= {} if has_columns else {"columns": None}
    return replace(layout, **absent, kind=layout.kind if has_columns and not is_named else None)
