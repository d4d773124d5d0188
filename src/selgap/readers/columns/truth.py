"""The labels of new rows, of which any or all may be missing."""

from dataclasses import replace

import numpy as np

from selgap.checks import Array
from selgap.predictions import NO_CLASS
from selgap.readers.answers import judging, responses
from selgap.readers.columns import classes, names
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import Flags, Sheet
from selgap.readers.reading import Reading

MISSING = -3
_BLANKS = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "?", "-")


def labels_of(sheet: Sheet, layout: Layout, reading: Reading) -> Array:
    """Each row's class, or `MISSING`. Where there are no classes, 0 stands for a right answer."""
    sheet = responses.unpacked(sheet, layout)
    present = {names.plain(column) for column in sheet.columns}
    absent = [role for role in ("label", "correct", "predicted") if getattr(layout, role)]
    absent = [role for role in absent if names.plain(getattr(layout, role)) not in present]
    unset: Flags = dict.fromkeys(absent)
    roles = Roles(replace(sheet, notes=[]), replace(layout, **unset))
    labels = np.full(len(sheet), MISSING)
    if layout.grade and names.plain(layout.grade) in present:
        grades = judging.grades(sheet, roles.named(layout.grade))
        labels = np.where(np.isnan(grades), MISSING, grades < judging.PASS_MARK)
    elif layout.judge:
        answer, column = roles.find("predicted"), roles.find("references") or roles.find("label")
        if answer and column and len(rows := np.flatnonzero(judging.has_text(sheet, column))):
            labels[rows] = ~judging.judge(roles.sheet.take(rows), answer, column, layout.judge)
    elif reading.classes:
        # Unless it is named, a column `answer` could well be the model's own.
        if roles.layout.label or names.candidates("label", roles.free(), 2):
            labels = _classes(sheet, str(roles.find("label")), layout, reading)
    elif column := roles.find("correct"):
        marks = optional_flags(sheet, column)
        labels = np.where(np.isnan(marks), MISSING, marks == 0)
    return labels


def optional_flags(sheet: Sheet, column: str) -> Array:
    """1 for true, 0 for false, and NaN for an empty cell."""
    codes, texts = sheet.categories(column, "")
    is_blank = np.array([text.lower() in _BLANKS for text in texts])[codes]
    return np.where(is_blank, np.nan, sheet.flags(column, skip=is_blank))


def has_gaps(sheet: Sheet, column: str) -> bool:
    return any(text.lower() in ("", "nan") for text in sheet.categories(column, "")[1])


def _classes(sheet: Sheet, column: str, layout: Layout, reading: Reading) -> Array:
    codes, texts = sheet.categories(column, "")
    places = classes.places(texts, reading.classes)
    is_blank = np.array([text.lower() in _BLANKS for text in texts]) & (places < 0)
    is_outside = np.array([text in layout.outside for text in texts])
    given = [text for text, skip in zip(texts, is_blank | is_outside, strict=True) if not skip]
    if all(classes.whole(text) is not None for text in given):
        are_named = (classes.places(given, reading.classes) >= 0).any()
        if layout.label_base is not None or not (are_named or reading.kind == "confidence"):
            places = classes.counted(texts, reading.classes, layout.label_base or 0)
    places[is_outside], places[is_blank] = NO_CLASS, MISSING
    is_unknown = (places == classes.UNKNOWN)[codes]
    # A bare confidence names only the classes that were seen, so a few labels may be new ones.
    if reading.kind != "confidence" or is_unknown.sum() > max(5, (~is_blank[codes]).sum() / 2):
        rule = f"the policy's classes are {classes.listed(reading.classes)}"
        sheet.refuse(is_unknown, column, f"{rule}. Leave a label that you do not know empty")
    return np.where(is_unknown, NO_CLASS, places[codes])
