"""From a sheet to a `Reading`: which column is what."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from selgap.checks import Array
from selgap.predictions import NO_CLASS, Predictions
from selgap.readers.answers import generated, judging, responses
from selgap.readers.columns import classes, groups, joins, names, outputs, shapes, stated, votes
from selgap.readers.columns import features as feature_columns
from selgap.readers.columns.groups import selected
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.columns.shapes import Shape
from selgap.readers.columns.suggestions import working_flags
from selgap.readers.formats.sheet import Flags, Sheet, UnclearError, column_of
from selgap.readers.formats.sources import Source, sheet_of
from selgap.readers.reading import Reading

_OF_TRUTH = ("correct", "predicted", "outside", "cluster", "grade")


def read(source: Source, layout: Layout, labels: Source = None, features: bool = False) -> Reading:
    """Labelled predictions. Their `labels` may stand in a second source.

    With `features`, a column of that name becomes part of the `rows`, as the pipeline stores them.
    """
    sheet = selected(sheet_of(source, "data", layout.max_gb), layout.where)
    try:
        if labels is not None:
            sheet, layout = _with_labels(sheet, layout, labels)
        return _interpreted(sheet, layout, features)
    except UnclearError as error:
        error.flags = working_flags(sheet, layout, error.hints, lambda *s: _interpreted(*s).rows)
        error.flags = {k: v for k, v in error.flags.items() if v != getattr(layout, k)}
        raise


def _interpreted(sheet: Sheet, layout: Layout, features: bool = False) -> Reading:
    sheet, scored = generated.of_labelled(sheet, layout)
    reading = _of_columns(*judging.graded(sheet, scored), features)
    if scored == layout:
        return reading
    flags = {flag: getattr(scored, flag) for flag in ("confidence", "score", "judge")}
    return replace(reading, derived={flag: value for flag, value in flags.items() if value})


def _of_columns(sheet: Sheet, layout: Layout, features: bool) -> Reading:
    roles = Roles(replace(sheet, notes=list(sheet.notes)), layout)
    ids, group_columns, scores = joins.ids_of(roles), roles.groups(), roles.scores()
    loss, cluster = (name and roles.named(name) for name in (layout.loss, layout.cluster))
    references = shapes.references(roles)
    rivals = [] if layout.label else names.candidates("label", roles.free())
    # Beside a column such as `gold`, `label` may be the prediction. The data must show it.
    generic = [name for name in rivals if len(rivals) == 2 and names.plain(name) == "label"]
    label = None if references else roles.named(generic[0]) if generic else roles.find("label")
    truth: Flags = {key: getattr(layout, key) for key in _OF_TRUTH} | {"label": label}
    doubts: list[str] = []
    shown: Flags
    is_told = not (references or layout.label) and (
        layout.correct or names.candidates("correct", sheet.columns, 1)
    )
    if is_told and (layout.grade or (layout.judge and "agreement" in (layout.confidence, *scores))):
        shape, shown = shapes.labelled(roles, None), {}  # the judge only compares the samples
        label = truth["label"] = None
    elif layout.judge or references:
        shape, shown = _judged(roles, references or label)
        is_right = ~shape.fields["labels"]
        doubts = judging.other_judges(sheet, shown["Answer"], shown["References"], is_right)
        label, truth["judge"] = None, layout.judge or "exact"
    else:
        try:
            shape = shapes.labelled(roles, label)
        except UnclearError:
            if generic:
                Roles(sheet, layout).find("label")  # that doubt comes first
            raise
        shown = {"Question": roles.named("question")} if "question" in sheet.columns else {}
    shape.fields.update(_further_fields(roles, shape, group_columns, features))
    table = None if features else feature_columns.find(roles)
    reading = replace(_reading(roles, ids, shape, scores), features=table, warnings=doubts)

    is_guessed = label and not layout.label and not sheet.zero_based
    if is_guessed and (real := stated.true_label(roles, reading.rows, shape.classes, str(label))):
        swapped = _of_columns(sheet, replace(layout, label=real, predicted=label), features)
        warning = (
            f"`{label}` agrees with the model on every row, so it was read as the prediction, and "
            f"`{real}` as the true class. If that is wrong, give --label {label}."
        )
        return replace(swapped, warnings=[warning, *swapped.warnings])
    if generic and label:
        Roles(sheet, layout).find("label")  # which asks
    if column := stated.unnamed_prediction(roles, reading.rows, shape.classes):
        reading.warnings.append(
            f"`{column}` looks like the model's own prediction, but the likeliest class was used. "
            f"If it is, give --predicted {column}."
        )
    if label and shape.kind != "confidence":
        truth["label_base"] = classes.base_of(sheet, label, reading.rows.labels)
    return replace(
        reading,
        losses=_losses(sheet, loss) if loss else None,
        clusters=clusters_in(sheet, cluster) if cluster else None,
        shown={title: np.fromiter(sheet.cells(name), object) for title, name in shown.items()},
        truth={flag: value for flag, value in truth.items() if value not in (None, ())},
    )


def _judged(roles: Roles, references: str | None) -> tuple[Shape, dict[str, str]]:
    """Generated answers, and the columns to show beside a wrong one."""
    if not ((answer := roles.find("predicted")) and references):
        roles.sheet.fail(f"judging needs an `answer` and its `references`. {roles.listing()}")
    correct = judging.judge(roles.sheet, answer, references, roles.layout.judge or "exact")
    shape = Shape("confidence", [], shapes.flagged(roles, correct))
    return shape, {"Answer": answer, "References": references}


def _further_fields(roles: Roles, shape: Shape, group_columns: list[str], features: bool) -> Flags:
    sheet = roles.sheet
    fields: Flags = {
        "groups": {own.removeprefix("groups."): groups.members(sheet, own) for own in group_columns}
    }
    counts = roles.family("votes") if shape.kind != "confidence" else None
    if counts and not roles.is_lone(counts) and counts.columns[0].lower().startswith("vote"):
        fields["votes"] = votes.counts(roles, counts, shape.classes)
    if features and "features" in sheet.columns and sheet.holds_lists("features"):
        fields["features"] = sheet.table([roles.named("features")])
    return fields


def _losses(sheet: Sheet, column: str) -> Array:
    losses = sheet.numbers(column)
    sheet.refuse(np.isinf(losses), column, "a loss must be finite")
    return losses


def clusters_in(sheet: Sheet, column: str) -> Array:
    codes, texts = sheet.categories(column)
    return np.array(texts)[codes]


def read_unlabelled(sheet: Sheet, layout: Layout, kind: str, known: Sequence[str]) -> Reading:
    """New rows of a model whose audited file held this `kind` and these classes."""
    roles = Roles(generated.of_new_rows(sheet, layout) if kind == "confidence" else sheet, layout)
    sheet = roles.sheet
    ids, scores = joins.ids_of(roles), roles.scores()
    fields: Flags = {"labels": np.full(len(sheet), NO_CLASS)}
    own_classes = list(known)
    if kind == "confidence":
        fields |= {"confidence": shapes.confidence(roles), "predicted": np.zeros(len(sheet), int)}
        if known and (predicted := roles.find("predicted")):
            codes, texts = sheet.categories(predicted, classes.NO_ANSWER)
            own_classes += compress(texts, classes.places(texts, known) < 0)
            fields["predicted"] = classes.places(texts, own_classes)[codes]
        else:
            own_classes = []
        return _reading(roles, ids, Shape(kind, own_classes, fields), scores)
    family = shapes.named_after(roles, shapes.class_columns(roles, kind), own_classes)
    if family is None:
        sheet.fail(f"the policy needs {kind} by class. {roles.listing()}")
    given, logits = outputs.by_class(
        roles, family._replace(kind=family.kind.replace("scores", kind))
    )
    if given != kind:
        sheet.fail(f"it holds {given}, but the policy was certified on {kind}.")
    own = family.classes
    if len(own) == 1:
        place = classes.places(own, known)[0]
        is_unnamed = own[0].lower() in ("", "pos", "positive") or (layout.columns and place < 0)
        if logits.shape[1] == 2 and not is_unnamed and place != 1:
            sheet.fail(f"`{family.columns[0]}` is not of the policy's second class, {known[-1]}.")
        own = classes.numbered(logits.shape[1])
    fields["logits"] = logits[:, classes.order(sheet.name, own, known)]
    if layout.predicted and names.plain(layout.predicted) not in map(names.plain, sheet.columns):
        roles.layout = replace(layout, predicted=None)  # the policy knows whether it needs one
    fields["predicted"], base = stated.predictions(
        roles, fields["logits"], own_classes, layout.label_base
    )
    return _reading(roles, ids, Shape(kind, own_classes, fields, base), scores)


def _reading(roles: Roles, ids: joins.Ids | None, shape: Shape, scores: list[str]) -> Reading:
    sheet = roles.sheet
    stored = {name.removeprefix("scores."): sheet.numbers(name) for name in scores}
    are_distinct = ids and len(np.unique(ids.keys)) == len(sheet)
    numbers = ids.keys if ids and are_distinct else np.arange(1, len(sheet) + 1)
    rows = Predictions(numbers, scores=stored, **shape.fields)
    if unused := [f"`{name:.40}`" for name in sheet.columns if name not in roles.used]:
        sheet.notes.append(f"Not used: {', '.join(unused[:12])}{', ...' * (len(unused) > 12)}.")
    keys, written = ids or (None, None)
    return Reading(
        sheet.name, rows, shape.kind, shape.classes, sheet.notes, keys, written, shape.base
    )


def _with_labels(sheet: Sheet, layout: Layout, source: Source) -> tuple[Sheet, Layout]:
    other = Roles(sheet_of(source, "labels", layout.max_gb, "label"), layout)
    own = responses.unpacked(replace(sheet, notes=[]), layout)
    ours, theirs = (joins.ids_of(roles) for roles in (Roles(own, layout), other))
    keys = [ids.keys if ids else None for ids in (ours, theirs)]
    has_label = layout.label or names.candidates("label", other.sheet.columns)
    if not has_label and (references := other.find("references")):
        rows, note = joins.join(keys[0], len(sheet), keys[1], len(other.sheet), other.sheet.name)
        columns = sheet.columns | {"references": other.sheet.take(rows).columns[references]}
        return replace(sheet, columns=columns, notes=[*sheet.notes, note]), layout
    column = other.find("label") or other.sheet.fail(f"no column is `label`. {other.listing()}")
    codes, texts = other.sheet.categories(column)
    rows, note = joins.join(keys[0], len(sheet), keys[1], len(codes), other.sheet.name)
    name = f"{column} of {Path(other.sheet.name).name}"
    columns = sheet.columns | {name: column_of(np.array(texts)[codes[rows]])}
    return replace(sheet, columns=columns, notes=[*sheet.notes, note]), replace(layout, label=name)
