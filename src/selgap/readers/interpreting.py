"""From a sheet to a `Reading`: which column is what. Flags and names decide, never the values."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

import numpy as np

from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import Predictions
from selgap.readers import objections
from selgap.readers.answers import generated, judging
from selgap.readers.columns import classes, groups, joins, names, shapes, stems, truth, votes
from selgap.readers.columns import features as feature_columns
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.columns.shapes import Shape
from selgap.readers.formats.sheet import Flags, Sheet, UnclearError
from selgap.readers.formats.sources import Source, sheet_of
from selgap.readers.reading import Reading

_OF_TRUTH = ("correct", "predicted", "outside", "grade", "judge_cut_off")


def read(source: Source, layout: Layout, labels: Source = None, features: bool = False) -> Reading:
    """Labelled predictions. Their `labels` may stand in a second source.

    With `features`, a column of that name becomes part of the `rows`, as the pipeline stores them.
    """
    sheet = groups.selected(sheet_of(source, "data", layout.max_gb), layout.where)
    if not layout.trust_reading:
        groups.refuse_training_rows(sheet)
    if (is_marked := groups.marked(sheet)) is not None and not is_marked.all():
        # Reviewers label every deferred row too, and among those no miss can show.
        if not is_marked.any():
            sheet.fail(f"only the rows that `{groups.MARK}` marks count, and it marks none.")
        sheet = sheet.take(np.flatnonzero(is_marked))
        sheet.notes.append(f"Only the random sample that `{groups.MARK}` marks counts.")
    flagged = layout.label
    if labels is not None:
        sheet, layout = truth.with_labels(sheet, layout, labels)
    try:
        reading = _interpreted(sheet, layout, features)
    except UnclearError as error:
        truth.refuse_other_tasks(Roles(sheet, layout))
        error.offers = [own for own in error.offers if _works(sheet, replace(layout, **own))]
        raise
    if labels is not None and not layout.trust_reading:
        objections.check_labels(reading)
    if labels is not None and reading.truth.pop("label", None) and flagged:
        reading.truth["label"] = flagged  # as new rows will call it
    return reading


def _works(sheet: Sheet, layout: Layout) -> bool:
    with suppress(InputError):
        return bool(_interpreted(sheet, layout, False))
    return False


def _interpreted(sheet: Sheet, given: Layout, features: bool) -> Reading:
    sheet, layout = generated.of_labelled(sheet, given)
    layout = replace(layout, **stems.paired(sheet, layout))
    sheet, layout = judging.graded(sheet, layout)
    roles = Roles(replace(sheet, notes=list(sheet.notes)), layout)
    ids, group_columns, scores = joins.ids_of(roles), roles.groups(), roles.scores()
    loss = layout.loss and roles.named(layout.loss)
    cluster, clusters = groups.clusters(sheet, layout) or (None, None)
    if cluster:
        roles.used.add(cluster)
        roles.sheet.notes.append(
            f"`{cluster}`: rows that share a value form a cluster, and are not taken as "
            "independent." + ("" if layout.cluster else " To turn that off, give --cluster none.")
        )
    shape, label, shown = _shape(roles, scores)
    shape.fields.update(_further_fields(roles, shape, group_columns, features))
    table = None if features else feature_columns.find(roles)
    reading = built(roles, ids, shape, scores, _failures(roles, shape))
    objections.check(roles, reading, label, bool(given.label))
    if differing := reading.unlikely().sum():
        reading.notes.append(f"In {differing:,} rows the prediction is not the likeliest class.")

    of_truth: Flags = {key: getattr(layout, key) for key in _OF_TRUTH}
    of_truth |= {"label": label, "cluster": cluster or layout.cluster}
    doubts: list[str] = []
    if "References" in shown:
        of_truth["judge"] = layout.judge or judging.DEFAULT
        doubts = judging.other_judges(
            sheet, shown["Answer"], shown["References"], of_truth["judge"]
        )
    elif label and shape.kind != "confidence":
        of_truth["label_base"] = classes.base_of(sheet, label, reading.rows.labels)
    found = roles.layout
    if shape.column and shape.kind != "confidence" and not _names_its_class(shape):
        found = replace(found, columns=shape.column)
    flags = ("columns", "confidence", "uncertainty", "predicted", "score", "judge", "top_tokens")
    return replace(
        reading,
        features=table,
        warnings=doubts,
        losses=_losses(sheet, loss) if loss else None,
        clusters=clusters,
        shown={title: np.fromiter(sheet.cells(name), object) for title, name in shown.items()},
        truth={
            key: value
            for key, value in of_truth.items()
            if value not in (None, ()) and value is not False
        },
        derived={flag: getattr(found, flag) for flag in flags if getattr(found, flag)},
    )


def _names_its_class(shape: Shape) -> bool:
    """Otherwise new rows must have the very same column."""
    own = names.by_class(shape.column or "")
    return own is not None and (not own[1] or classes.places([own[1]], shape.classes)[0] == 1)


def _shape(roles: Roles, scores: list[str]) -> tuple[Shape, str | None, dict[str, str]]:
    """And the column of the labels, and those to show beside an error."""
    sheet, layout = roles.sheet, roles.layout
    references = shapes.references(roles)
    label = None if references else roles.find("label")
    is_told = not (references or layout.label) and roles.has("correct", depth=1)
    if is_told and (layout.grade or (layout.judge and "agreement" in (layout.confidence, *scores))):
        return shapes.labelled(roles, None), None, {}  # the judge only compares the samples
    if not (layout.judge or references):
        if label and sheet.holds_lists(label):
            truth.refuse_other_tasks(Roles(sheet, layout))
        shown = {"Question": roles.named("question")} if "question" in sheet.columns else {}
        return shapes.labelled(roles, label), label, shown
    if not ((answer := roles.find("predicted")) and (references := references or label)):
        sheet.ask("judging needs an answer and its references. Give --predicted and --label.")
    correct = judging.judge(sheet, answer, references, layout.judge or judging.DEFAULT)
    objections.check_answers(roles, correct, answer, references)
    return (
        shapes.flagged(correct, *shapes.confidence(roles)),
        None,
        {"Answer": answer, "References": references},
    )


def _failures(roles: Roles, shape: Shape) -> Array | None:
    """An empty, failed or cut-off answer is wrong, whatever a judge or a column says of it."""
    if shape.kind != "confidence":
        return None
    sheet, fields = roles.sheet, shape.fields
    reasons = judging.failures(sheet, roles.layout)
    if (is_cut := reasons == judging.CUT_OFF).mean() > 0.5:
        sheet.fail(
            f"{is_cut.sum():,} of its {len(sheet):,} answers were cut off by the limit on tokens, "
            "and would count as wrong. If that limit was meant, give --judge-cut-off."
        )
    if not shape.classes:
        fields["labels"] = fields["labels"] | (reasons != "")
    elif reasons.any():
        shape.classes.extend({classes.NO_ANSWER} - {*shape.classes})
        fields["predicted"][reasons != ""] = shape.classes.index(classes.NO_ANSWER)
    for reason, count in Counter(filter(None, reasons)).items():
        sheet.notes.append(f"{count:,} rows have {reason}. They count as wrong, and rank last.")
    if count := (np.isnan(fields["confidence"]) & (reasons == "")).sum():
        sheet.notes.append(f"{count:,} rows have no confidence. They rank last.")
    return reasons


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


def built(
    roles: Roles, ids: joins.Ids | None, shape: Shape, scores: list[str], faults: Array | None
) -> Reading:
    """Rows with `faults`, or without a confidence, get the lowest value of every score."""
    sheet, fields = roles.sheet, shape.fields
    faults = np.full(len(sheet), "", object) if faults is None else faults
    if (values := fields.get("confidence")) is not None:
        faults[np.isnan(values) & (faults == "")] = f"no number in {shape.column}"
        is_unit = not (roles.layout.uncertainty or ((values < 0) | (values > 1)).any())
        fields["confidence"] = np.where(faults == "", values, 0 if is_unit else -np.inf)
    stored = {}
    for name in scores:
        if (is_missing := np.isnan(values := sheet.numbers(name, gaps=True))).any():
            sheet.refuse(is_missing & ~sheet.blanks(name), name, "it must be a number")
        stored[name.removeprefix("scores.")] = np.where(
            is_missing | (faults != ""), -np.inf, values
        )
    are_distinct = ids and len(np.unique(ids.keys)) == len(sheet)
    numbers = ids.keys if ids and are_distinct else np.arange(1, len(sheet) + 1)
    rows = Predictions(numbers, scores=stored, **fields)
    if unused := [f"`{name:.40}`" for name in sheet.columns if name not in roles.used]:
        sheet.notes.append(f"Not used: {', '.join(unused[:12])}{', ...' * (len(unused) > 12)}.")
    keys, written = ids or (None, None)
    reading = Reading(sheet.name, rows, shape.kind, shape.classes, sheet.notes, keys, written)
    return replace(
        reading, base=shape.base, column=shape.column, faults=faults if faults.any() else None
    )
