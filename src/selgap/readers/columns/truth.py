"""The labels: from a second file, of new rows that may lack them, or of a task that is not ours."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from selgap.checks import Array
from selgap.predictions import NO_CLASS, locate
from selgap.readers.answers import judging, responses
from selgap.readers.columns import classes, joins, names, stems
from selgap.readers.columns.groups import column_named
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import BLANKS, Flags, Sheet, column_of
from selgap.readers.formats.sources import Source, sheet_of
from selgap.readers.reading import Reading

MISSING = -3
WRONG = -4  # the prediction is wrong, and the true class is not given
SHARED = ("label", "references")  # these hold for every model, and `correct` only for one
_OF_MODEL = ("confidence", "logprobs", "samples", "correct")
_MULTI_LABEL = (
    "several labels a row (multi-label, or one-hot). selgap needs one class a row: give that, or "
    "audit each label on its own, with --label and --columns."
)


def with_labels(sheet: Sheet, layout: Layout, source: Source) -> tuple[Sheet, Layout]:
    other = Roles(sheet_of(source, "labels", layout.max_gb, "label"), layout)
    own = responses.unpacked(replace(sheet, notes=[]), layout)
    ours, theirs = (joins.ids_of(roles) for roles in (Roles(own, layout), other))
    keys = [ids.keys if ids else None for ids in (ours, theirs)]
    references = None if other.has("label", depth=2) else other.find("references")
    if not (references or has_truth(other.sheet, layout, *SHARED)) and other.has(*_OF_MODEL):
        other.sheet.ask("it holds a model's answers. Name the true labels with --label.")
    if not (column := references or other.find("label")):
        first = other.sheet.take(np.arange(min(len(other.sheet), 1000)))
        ones = [
            first.numbers(name, gaps=True) for name in other.free() if first.holds_numbers(name)
        ]
        ones = [own for own in ones if np.isin(own, (0, 1)).all()]
        doubt = f" It seems to hold {_MULTI_LABEL}" if np.sum(ones, axis=0).max() > 1 else ""
        other.sheet.ask(f"no column holds the true labels. Name it with --label.{doubt}")
    if not references and isinstance(other.sheet.columns[column], np.ndarray):
        other.sheet.fail(f"it holds {_MULTI_LABEL}")
    rows, note = joins.join(keys[0], len(sheet), keys[1], len(other.sheet), other.sheet.name)
    notes = [*sheet.notes, note]
    if keys[0] is not None and (spare := len(other.sheet) - len(np.unique(rows))):
        if "custom_id" in sheet.columns and not (layout.trust_reading or layout.where):
            sheet.fail(
                f"it lacks {spare:,} of the labelled requests. Failed requests count as wrong, so "
                "append the batch's error file. If they were never sent, give --trust-reading."
            )
        notes.append(f"{spare:,} of the labels have no prediction, and are left out.")
    is_text = references and (other.sheet.holds_lists(column) or not _has_classes(own, layout))
    name = "references" if is_text else f"{column} of {Path(other.sheet.name).name}"
    columns = sheet.columns | {name: other.sheet.take(rows).columns[column]}
    joined = replace(sheet, columns=columns, notes=notes)
    return joined, layout if is_text else replace(layout, label=name)


def has_truth(sheet: Sheet, layout: Layout, *roles: str) -> bool:
    """Beside a column of predictions, `answer` is the true one. Otherwise it is the model's."""
    named = Roles(sheet, replace(layout, **stems.paired(sheet, layout)))
    is_answered = named.has("predicted", depth=2) or _has_classes(sheet, layout)
    return named.has(*roles or (*SHARED, "correct", "grade"), depth=None if is_answered else 2)


def _has_classes(sheet: Sheet, layout: Layout) -> bool:
    family = Roles(sheet, layout).family("logits", "probabilities")
    return family is not None and len(family.columns) > 1


def with_shared_columns(sheets: Sequence[Sheet], layout: Layout) -> list[Sheet]:
    """Several models' sheets, where any one of them may give the clusters and the random sample."""

    def has(sheet: Sheet, role: str) -> bool:
        flagged = getattr(layout, role, None)
        return bool(
            column_named(sheet, flagged) if flagged else names.candidates(role, sheet.columns)
        )

    found = list(sheets)
    for role in ("cluster", "mark"):
        if owners := [sheet for sheet in sheets if has(sheet, role)]:
            found = [s if has(s, role) else with_known(s, layout, owners[0], [role]) for s in found]
    return found


def with_known(sheet: Sheet, layout: Layout, other: Sheet, roles: Sequence[str]) -> Sheet:
    """With the `other`'s columns of these roles. A row that it lacks stays as it was, or blank."""
    theirs = Roles(other, replace(layout, id=column_named(other, layout.id or "")))
    named = [column_named(other, getattr(layout, role, None) or "") for role in roles]
    found = [
        own or next(iter(names.candidates(r, theirs.free(), 2)), None)
        for r, own in zip(roles, named, strict=True)
    ]
    if not (columns := list(filter(None, found))):
        return sheet
    own = replace(responses.unpacked(sheet, layout), notes=[])
    ours = joins.ids_of(
        Roles(own, replace(layout, id=column_named(own, layout.id or ""))), gaps=True
    )
    ids = joins.ids_of(theirs)
    if ours and ids and len(np.unique(ids.keys)) == len(other):
        rows = locate(ours.keys, ids.keys)
    else:
        keys = [side.keys if side else None for side in (ours, ids)]
        rows = joins.join(keys[0], len(sheet), keys[1], len(other), other.name)[0]
    added = {}
    for name in columns:
        cells, earlier = other.cells(name), sheet.cells(name) if name in sheet.columns else None
        added[name] = column_of(
            [cells[row] if row >= 0 else earlier and earlier[at] for at, row in enumerate(rows)]
        )
    return replace(sheet, columns=sheet.columns | added)


def refuse_other_tasks(roles: Roles) -> None:
    """Where a file could not be read because it is no classifier's, say so."""
    sheet, layout = roles.sheet, roles.layout
    label, predicted = (
        next(
            iter(
                {getattr(layout, role)} & {*sheet.columns} or names.candidates(role, roles.free())
            ),
            "",
        )
        for role in ("label", "predicted")
    )
    if label and sheet.holds_lists(label):
        sheet.ask(f"`{label}` holds {_MULTI_LABEL} For reference answers, give --judge normalised.")
    for column in (label, predicted):
        if column and sheet.holds_numbers(column):
            values = sheet.numbers(column, gaps=True)
            if len(np.unique(values[np.isfinite(values) & (values != values.round())])) > 10:
                span = f"from {np.nanmin(values):.3g} to {np.nanmax(values):.3g}"
                remedy = "That looks like regression, and selgap audits only classification."
                if column != label and (label or np.nanmax(abs(values)) <= 1):
                    remedy = f"If it is the probability of a class, give --columns {column}."
                sheet.ask(f"`{column}` holds numbers {span}, and no classes. {remedy}")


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
    elif reading.classes and roles.has("label", depth=2):  # `answer` could be the model's own
        labels = _classes(sheet, str(roles.find("label")), layout, reading)
    elif reading.classes and (column := roles.find("references")):
        labels = _classes(sheet, column, layout, reading)
    if column := roles.find("correct"):
        is_blank, answers = sheet.blanks(column), reading.rows.answers
        wrong = 1 - answers if len(reading.classes) in (0, 2) else WRONG
        told = np.where(sheet.flags(column, skip=is_blank), answers, wrong)
        labels = np.where((labels == MISSING) & ~is_blank, told, labels)
    return labels


def _classes(sheet: Sheet, column: str, layout: Layout, reading: Reading) -> Array:
    codes, texts = sheet.categories(column, "")
    places = classes.places(texts, reading.classes)
    is_blank = np.array([text.lower() in BLANKS for text in texts]) & (places < 0)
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
