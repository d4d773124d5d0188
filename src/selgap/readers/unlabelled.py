"""New rows of a model whose audited file is known. One that cannot be scored gets a fault."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from selgap.checks import Array
from selgap.predictions import NO_CLASS
from selgap.readers.answers import generated, judging, responses
from selgap.readers.columns import classes, joins, names, outputs, shapes, stems
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.columns.shapes import Shape
from selgap.readers.formats.sheet import Sheet, column_of
from selgap.readers.interpreting import built
from selgap.readers.reading import Reading

UNSEEN = "a class that the audit never saw"


def read_unlabelled(
    sheet: Sheet, layout: Layout, kind: str, known: Sequence[str], strict: bool = False
) -> Reading:
    """The audited file held this `kind` and these classes. `strict` is as for `classes.order`."""
    if kind == "confidence":
        sheet = generated.of_new_rows(sheet, layout)
    present = {names.plain(name) for name in sheet.columns}
    own_id, predicted = (  # the policy knows whether it needs a prediction
        name if name and names.plain(name) in present else None
        for name in (layout.id, layout.predicted)
    )
    layout = replace(layout, id=own_id, predicted=predicted)
    roles = Roles(sheet, layout)
    ids, scores = joins.ids_of(roles, gaps=True), roles.scores()
    if kind == "confidence":
        shape, faults = _bare(roles, list(known)), judging.failures(sheet, layout)
    else:
        shape, faults = _by_class(roles, kind, list(known), strict)
    for name in scores:
        faults[np.isnan(sheet.numbers(name, gaps=True)) & (faults == "")] = f"no number in {name}"
    shape.fields["labels"] = np.full(len(sheet), NO_CLASS)
    return built(roles, ids, shape, scores, faults)


def _bare(roles: Roles, known: list[str]) -> Shape:
    """Predictions that are none of the `known` classes are added to them."""
    column, values = shapes.confidence(roles, gaps=True)
    fields = {"confidence": values, "predicted": np.zeros(len(values), int)}
    if not (known and (predicted := roles.find("predicted"))):
        return Shape("confidence", [], fields, column=column)
    codes, texts = roles.sheet.categories(predicted, classes.NO_ANSWER)
    known = [*known, *compress(texts, classes.places(texts, known) < 0)]
    fields["predicted"] = classes.places(texts, known)[codes]
    return Shape("confidence", known, fields, column=column)


def _by_class(roles: Roles, kind: str, known: list[str], strict: bool) -> tuple[Shape, Array]:
    sheet, layout = roles.sheet, roles.layout
    family = shapes.class_columns(roles, kind)
    if (family := family if layout.classes else shapes.named_after(roles, family, known)) is None:
        sheet.ask(f"the policy needs {kind} by class. Name their columns with --columns.")
    family = family._replace(kind=family.kind.replace("scores", kind))
    given, logits, is_missing = outputs.by_class(roles, family, gaps=True)
    if given != kind:
        sheet.fail(f"it holds {given}, but the policy was certified on {kind}.")
    own, column = family.classes, family.columns[0] if roles.is_lone(family) else None
    if is_missing.all():
        own, column, logits = known, None, np.zeros((len(sheet), len(known)))
    elif layout.classes:
        own = shapes.flagged_classes(roles, logits.shape[1])
    elif column and len(known) == 2:
        place = classes.places(own, known)[0]
        is_unnamed = own[0].lower() in ("", "pos", "positive") or (layout.columns and place < 0)
        if not is_unnamed and place != 1:
            sheet.fail(f"`{column}` is not of the policy's second class, {known[-1]}.")
        own = known
    elif len(own) == 1:
        own = classes.numbered(logits.shape[1])
    logits = logits[:, classes.order(sheet.name, own, known, strict)]
    predicted, base = shapes.stated(roles, known, layout.label_base, is_audited=False)
    faults = np.full(len(sheet), "", object)
    if predicted is not None:
        faults[predicted < 0] = UNSEEN
        predicted = np.where(predicted < 0, logits.argmax(axis=1), predicted)
    faults[is_missing] = f"no number among the {kind}"
    return Shape(kind, known, {"logits": logits, "predicted": predicted}, base, column), faults


def stand_in(sheet: Sheet, layout: Layout, known: Sequence[str] = ()) -> Sheet:
    """A model's own answers as a sheet of labels, or of references if they are free text."""
    sheet = responses.unpacked(replace(sheet, notes=[]), layout)
    roles = Roles(sheet, replace(layout, **stems.paired(sheet, layout)))
    ids, column = joins.ids_of(roles), roles.find("predicted")
    columns = {"id": column_of(ids.keys)} if ids else {}
    if column and not sheet.holds_lists(column):
        is_text = (not known and roles.has("logprobs", "samples")) or layout.judge
        answers = [str(text) or classes.NO_ANSWER for text in sheet.cells(column)]
        return Sheet(
            sheet.name, columns | {"references" if is_text else "label": column_of(answers)}
        )
    family = shapes.named_after(roles, shapes.class_columns(roles), list(known))
    if family is None:
        sheet.ask("without labels, the last model must name its answers. Give --predicted.")
    logits = outputs.by_class(roles, family).logits
    own = family.classes if len(family.classes) > 1 else known or classes.numbered(logits.shape[1])
    return Sheet(sheet.name, columns | {"label": column_of(np.array(own)[logits.argmax(axis=1)])})
