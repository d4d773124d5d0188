"""A file of predictions, read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from selgap.checks import Array
from selgap.predictions import NO_CLASS, Predictions
from selgap.readers import answers, classes, joins, outputs, votes
from selgap.readers.formats import open_sheet
from selgap.readers.layout import Family, Layout, Roles
from selgap.readers.names import is_usual
from selgap.readers.sheet import Sheet, column_of

FLOOR = 1e-12
_SHAPES = (
    "It needs logits or probabilities by class (`logit_0`, `prob_cat`; or give --columns), or a "
    "`confidence` beside `predicted` or `correct`."
)


@dataclass(frozen=True, eq=False)
class Reading:
    """`kind` is what the file held: logits, probabilities or confidence.

    Without `has_ids`, the ids are row numbers from 1. `shown` is text to show beside an error.
    """

    name: str
    rows: Predictions
    kind: str
    classes: list[str]
    has_ids: bool
    notes: list[str]
    losses: Array | None = None
    shown: dict[str, Array] = field(default_factory=dict)

    @property
    def ids(self) -> Array | None:
        return self.rows.ids if self.has_ids else None

    @cached_property
    def floored(self) -> Predictions:
        """The rows for whatever is fitted: one probability of 0 would make a likelihood 0."""
        if self.kind != "probabilities":
            return self.rows
        return replace(self.rows, logits=np.maximum(self.rows.need_logits(), np.log(FLOOR)))

    def take(self, rows: Array) -> "Reading":
        losses = None if self.losses is None else self.losses[rows]
        shown = {name: texts[rows] for name, texts in self.shown.items()}
        return replace(self, rows=self.rows.take(rows), losses=losses, shown=shown)


def read(path: Path, layout: Layout, labels: Path | None = None) -> Reading:
    """Labelled predictions. Their `labels` may stand in a second file."""
    roles = Roles(open_sheet(path, layout.max_gb), layout)
    sheet, ids = roles.sheet, joins.ids_of(roles)
    if labels:
        _add_labels(roles, ids, labels)
    groups, scores = roles.groups(), roles.scores()
    loss = layout.loss and roles.named(layout.loss)
    references = roles.find("references")
    label = None if references else roles.find("label")
    shown: dict[str, str] = {}
    names: list[str]
    if layout.judge or references:
        answer, references = roles.find("predicted"), references or label
        if not (answer and references):
            sheet.fail(f"judging needs an `answer` and its `references`. {roles.listing()}")
        correct = answers.judge(sheet, answer, references, layout.judge or "exact")
        kind, names, fields = "confidence", [], _flagged(roles, correct)
        shown = {"Answer": answer, "References": references}
    else:
        kind, names, fields = _labelled(roles, label)
        if "question" in sheet.columns:
            shown = {"Question": roles.named("question")}
    if kind != "confidence" and (counts := roles.family("votes")) and not roles.is_lone(counts):
        fields["votes"] = votes.counts(roles, counts, names)
    losses = sheet.numbers(loss) if loss else None
    if loss and losses is not None:
        sheet.refuse(np.isinf(losses), loss, "a loss must be finite")
    for column in groups:
        fields.setdefault("groups", {})[column.removeprefix("groups.")] = _members(sheet, column)
    cells = {title: np.fromiter(sheet.cells(name), object) for title, name in shown.items()}
    return replace(_reading(roles, ids, kind, names, fields, scores), losses=losses, shown=cells)


def read_unlabelled(sheet: Sheet, layout: Layout, kind: str, known: Sequence[str]) -> Reading:
    """New rows of a model whose audited file held this `kind` and these classes."""
    roles = Roles(sheet, layout)
    ids, scores = joins.ids_of(roles), roles.scores()
    fields: dict[str, Any] = {"labels": np.full(len(sheet), NO_CLASS)}
    names = list(known)
    if kind == "confidence":
        fields |= {"confidence": _confidence(roles), "predicted": np.zeros(len(sheet), int)}
        if known and (predicted := roles.find("predicted")):
            codes, texts = sheet.categories(predicted)
            names += [
                t for t, at in zip(texts, classes.places(texts, known), strict=True) if at < 0
            ]
            fields["predicted"] = classes.places(texts, names)[codes]
        else:
            names = []
        return _reading(roles, ids, kind, names, fields, scores)
    family = _family(roles, kind)
    if family is None:
        sheet.fail(f"the policy needs {kind} by class. {roles.listing()}")
    found = outputs.by_class(roles, family._replace(kind=family.kind.replace("scores", kind)))
    if found.kind != kind:
        sheet.fail(f"it holds {found.kind}, but the policy was certified on {kind}.")
    own = family.classes
    if len(own) == 1:
        positive = own[0].lower() not in ("", "pos", "positive")
        if found.logits.shape[1] == 2 and positive and classes.places(own, names)[0] != 1:
            sheet.fail(f"`{family.columns[0]}` is not of the policy's second class, {names[-1]}.")
        own = classes.numbered(found.logits.shape[1])
    fields["logits"] = found.logits[:, classes.order(sheet.name, own, names)]
    return _reading(roles, ids, kind, names, fields, scores)


def _reading(
    roles: Roles,
    ids: Array | None,
    kind: str,
    names: list[str],
    fields: dict[str, Any],
    scores: list[str],
) -> Reading:
    sheet = roles.sheet
    fields["scores"] = {name.removeprefix("scores."): sheet.numbers(name) for name in scores}
    rows = Predictions(np.arange(1, len(sheet) + 1) if ids is None else ids, **fields)
    if unused := [f"`{name:.40}`" for name in sheet.columns if name not in roles.used]:
        sheet.notes.append(f"Not used: {', '.join(unused[:6])}{', ...' * (len(unused) > 6)}.")
    return Reading(sheet.name, rows, kind, names, ids is not None, sheet.notes)


def _members(sheet: Sheet, column: str) -> Array:
    codes, texts = sheet.categories(column, empty="(empty)")
    if len({normalize("NFKC", text).casefold().rstrip(".") for text in texts}) < len(texts):
        sheet.notes.append(
            f"`{column}` has groups that differ only in spelling, and are kept apart."
        )
    return np.array(texts)[codes]


def _add_labels(roles: Roles, ids: Array | None, path: Path) -> None:
    other = Roles(open_sheet(path, roles.layout.max_gb, "label"), roles.layout)
    other_ids, sheet = joins.ids_of(other), roles.sheet
    column = other.find("label") or other.sheet.fail(f"no column is `label`. {other.listing()}")
    codes, texts = other.sheet.categories(column)
    rows, note = joins.join(ids, len(sheet), other_ids, len(codes), other.sheet.name)
    name = f"{column} of {path.name}"
    sheet.columns[name] = column_of(np.array(texts)[codes[rows]])
    sheet.notes.append(note)
    roles.layout = replace(roles.layout, label=name)


def _family(roles: Roles, first: str = "logits") -> Family | None:
    if roles.layout.columns:
        return roles.flagged_family(roles.layout.columns)
    return roles.family(
        *dict.fromkeys([roles.layout.kind or first, "logits", "probabilities", "scores"])
    )


def _labelled(roles: Roles, label: str | None) -> tuple[str, list[str], dict[str, Any]]:
    """The kind, the classes, and the fields of `Predictions` that say what was predicted."""
    sheet, layout = roles.sheet, roles.layout
    family = None if layout.confidence or layout.correct else _family(roles)
    texts = [t for t in sheet.categories(label)[1] if t not in layout.outside] if label else []
    if family is None and not layout.confidence:
        family = _named_after(roles, texts)
    lone = family is not None and roles.is_lone(family)
    if family is None or (lone and not layout.columns and _is_confidence(roles, family, texts)):
        return _bare(roles, label)
    if label is None:
        sheet.fail(
            f"no column is `label`. Name it with --label, or give --labels. {roles.listing()}"
        )
    found_by_class = outputs.by_class(roles, family)
    logits, named = found_by_class.logits, len(family.columns) > 1
    if named:
        names = family.classes
    elif lone:
        names, named = classes.binary(sheet, family.columns[0], texts, family.classes[0]), True
    else:
        names = classes.numbered(logits.shape[1])
    labels = classes.labels(sheet, label, names, named, layout, by_name=lone)
    if found_by_class.kind == "logits" and not lone:
        absent = np.isneginf(logits[np.arange(len(labels)), labels]) & (labels != NO_CLASS)
        sheet.refuse(absent, label, "that class's logit is -inf, which marks an absent option")
    sheet.notes.append(f"`{label}`: the label.")
    return found_by_class.kind, names, {"logits": logits, "labels": labels}


def _named_after(roles: Roles, labels: list[str]) -> Family | None:
    """Columns such as `cat` and `dog`, if every label has one."""
    free = [name for name in roles.sheet.columns if name not in roles.used]
    found = dict(zip(free, classes.places(free, labels), strict=True))
    if len(labels) < 2 or not set(found.values()) >= set(range(len(labels))):
        return None
    for name in free:
        if found[name] < 0 and not is_usual(name) and roles.sheet.holds_numbers(name):
            roles.sheet.fail(
                f"`{name}` could be the column of a class that is never the label. List the "
                "classes' columns with --columns."
            )
    return roles.family_of([name for name in free if found[name] >= 0])


def _is_confidence(roles: Roles, family: Family, labels: list[str]) -> bool:
    """Whether a lone column is the confidence in a prediction, or speaks of one of two classes."""
    sheet, column, free = roles.sheet, family.columns[0], Roles(roles.sheet, roles.layout)
    free.used |= roles.used
    if family.classes[0] and len(labels) <= 2 and not free.find("confidence"):
        return False
    if not (predicted := free.find("predicted")):
        return bool(free.find("correct"))
    (codes, texts), values = sheet.categories(predicted), sheet.numbers(column)
    if len(texts) != 2 or len(labels) > 2 or free.find("confidence"):
        return True
    low, high = sorted((values[codes == 0], values[codes == 1]), key=np.min)
    middle = 0 if family.kind == "logits" else 0.5
    if low.max() <= middle <= high.min():
        return False
    if low.max() < high.min() and min(len(low), len(high)) >= 5:
        sheet.fail(
            f"`{column}` splits the two predicted classes, so it could be one class's probability "
            f"or the confidence. Give --columns {column} or --confidence {column}."
        )
    return True


def _confidence(roles: Roles) -> Array:
    column = roles.find("confidence")
    if column is None:
        family = _family(roles)
        if family is None or not roles.is_lone(family):
            roles.sheet.fail(f"no column is a confidence. {_SHAPES} {roles.listing()}")
        column = roles.named(family.columns[0])
    return outputs.confidence(roles.sheet, column)


def _flagged(roles: Roles, correct: Array) -> dict[str, Any]:
    predicted = np.zeros(len(correct), int)
    return {"confidence": _confidence(roles), "predicted": predicted, "labels": ~correct}


def _bare(roles: Roles, label: str | None) -> tuple[str, list[str], dict[str, Any]]:
    sheet, layout = roles.sheet, roles.layout
    predicted = None if layout.correct else roles.find("predicted")
    correct = None if layout.predicted else roles.find("correct")
    if not (label and predicted):
        if correct is None:
            sheet.fail(f"its predictions were not found. {_SHAPES} {roles.listing()}")
        sheet.notes.append(f"`{correct}`: whether the prediction was right.")
        return "confidence", [], _flagged(roles, sheet.flags(correct))
    names, labels, guesses = classes.shared(sheet, label, predicted, layout)
    if correct:
        rule = f"`{predicted}` and `{label}` say otherwise. Choose with --correct or --predicted"
        sheet.refuse(sheet.flags(correct) != (labels == guesses), correct, rule)
    sheet.notes.append(f"`{label}`: the label. `{predicted}`: the prediction.")
    fields = {"confidence": _confidence(roles), "predicted": guesses, "labels": labels}
    return "confidence", names, fields
