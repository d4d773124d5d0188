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
from selgap.readers import answers, classes, joins, outputs, shapes, votes
from selgap.readers.formats import open_sheet
from selgap.readers.layout import Layout, Roles
from selgap.readers.sheet import Sheet, column_of

FLOOR = 1e-12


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

    @property
    def unit_scale(self) -> bool:
        """Whether the file's values look like probabilities, whatever it calls them."""
        if self.kind != "logits":
            return self.rows.has_probabilities
        logits = self.rows.need_logits()
        return bool(logits.min() >= 0 and np.allclose(logits.sum(axis=1), 1, atol=0.01))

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
    references = shapes.references(roles)
    label = None if references else roles.find("label")
    shown: dict[str, str] = {}
    names: list[str]
    if layout.judge or references:
        answer, references = roles.find("predicted"), references or label
        if not (answer and references):
            sheet.fail(f"judging needs an `answer` and its `references`. {roles.listing()}")
        correct = answers.judge(sheet, answer, references, layout.judge or "exact")
        kind, names, fields = "confidence", [], shapes.flagged(roles, correct)
        shown = {"Answer": answer, "References": references}
    else:
        kind, names, fields = shapes.labelled(roles, label)
        if "question" in sheet.columns:
            shown = {"Question": roles.named("question")}
    counts = roles.family("votes") if kind != "confidence" else None
    if counts and not roles.is_lone(counts) and counts.columns[0].lower().startswith("vote"):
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
        fields |= {"confidence": shapes.confidence(roles), "predicted": np.zeros(len(sheet), int)}
        if known and (predicted := roles.find("predicted")):
            codes, texts = sheet.categories(predicted)
            names += [
                t for t, at in zip(texts, classes.places(texts, known), strict=True) if at < 0
            ]
            fields["predicted"] = classes.places(texts, names)[codes]
        else:
            names = []
        return _reading(roles, ids, kind, names, fields, scores)
    family = shapes.class_columns(roles, kind)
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
