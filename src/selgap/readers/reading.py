"""A file of predictions, read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from selgap.analysis.copies import decimals
from selgap.analysis.scores import max_logit
from selgap.checks import Array
from selgap.files import Json
from selgap.predictions import Predictions
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Flags

FLOOR = 1e-12
_BY_ROW = ("ids", "written_ids", "clusters", "losses", "features")
_FLAGS_OF_NEW_ROWS = ("predicted", "confidence", "id", "columns", "kind")


class WitnessTable(NamedTuple):
    """Another model's logits for the same rows, and what a policy would expect of its file."""

    name: str
    table: Array
    expected: Json
    note: str


@dataclass(frozen=True, eq=False)
class Reading:
    """`kind` is what the file held: logits, probabilities or confidence.

    `ids` are the file's, and may repeat. Where they do, or there are none, the `rows` have their
    numbers from 1. Rows with the same value in `clusters` are not independent. `shown` is text to
    show beside an error. A column of predictions counts the classes from `base`, or names them.
    `truth` holds the flags by which the labels of further such files can be read, and `derived`
    those that name the scores which follow from generated answers.
    """

    name: str
    rows: Predictions
    kind: str
    classes: list[str]
    notes: list[str]
    ids: Array | None = None
    written_ids: Array | None = None
    base: int | None = None
    warnings: list[str] = field(default_factory=list)
    clusters: Array | None = None
    losses: Array | None = None
    shown: dict[str, Array] = field(default_factory=dict)
    truth: Flags = field(default_factory=dict)
    features: Array | None = None
    witnesses: Sequence[WitnessTable] = ()
    derived: Flags = field(default_factory=dict)

    @property
    def row_names(self) -> tuple[str, Array]:
        """What the user knows each row by: its `id` as written, or its `row` number."""
        if self.ids is None:
            return "row", self.rows.ids
        return "id", self.ids if self.written_ids is None else self.written_ids

    @property
    def outputs(self) -> Array:
        """A table of the logits, or of the bare confidence."""
        confidence = self.rows.confidence
        return self.rows.need_logits() if confidence is None else confidence[:, None]

    @property
    def decimals(self) -> int | None:
        """To how many the file's values were rounded, judging by its first rows."""
        values = self.outputs[: 1 + 100_000 // self.outputs.shape[1]]
        return decimals(np.exp(values) if self.kind == "probabilities" else values)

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

    def unlikely(self) -> int:
        """In how many rows the stated prediction is less likely than another class."""
        rows = self.rows
        if rows.logits is None or rows.predicted is None:
            return 0
        return int((max_logit(rows) < rows.logits.max(axis=1)).sum())

    def expectation(self, layout: Layout) -> Json:
        """What a policy expects of further files like this one, and the flags to read them by."""
        flags = {flag: value for flag in _FLAGS_OF_NEW_ROWS if (value := getattr(layout, flag))}
        flags |= {flag: value for flag, value in self.derived.items() if flag != "score"}
        return {
            "kind": self.kind,
            "unit_scale": bool(self.unit_scale),
            "classes": self.classes,
            "layout": flags | ({} if self.base is None else {"label_base": self.base}),
        }

    def independent(self) -> "Reading":
        """The first row of each cluster."""
        return self if self.clusters is None else self.take(np.unique(self.clusters))

    def take(self, rows: Array) -> "Reading":
        arrays = {name: getattr(self, name) for name in _BY_ROW if getattr(self, name) is not None}
        shown = {name: texts[rows] for name, texts in self.shown.items()}
        taken = {name: values[rows] for name, values in arrays.items()}
        witnesses = [witness._replace(table=witness.table[rows]) for witness in self.witnesses]
        part = replace(self, rows=self.rows.take(rows), shown=shown, witnesses=witnesses, **taken)
        if self.kind == "probabilities" and "floored" in self.__dict__:
            part.__dict__["floored"] = self.floored.take(rows)  # with what was derived from it
        return part
