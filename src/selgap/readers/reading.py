"""A file of predictions, read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from selgap.analysis.copies import decimals
from selgap.analysis.scores import max_logit
from selgap.checks import Array
from selgap.files import Json
from selgap.predictions import Predictions
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Flags

FLOOR = 1e-12
_OF_AUDIT = ("score", "label", "correct")
_BY_ROW = ("ids", "written_ids", "clusters", "losses", "features", "faults")
_FLAGS_OF_NEW_ROWS = (
    *("predicted", "confidence", "uncertainty", "id", "columns", "kind"),
    *("top_tokens", "judge_cut_off"),
)


class WitnessTable(NamedTuple):
    """Another model's logits for the same rows, and what a policy would expect of its file.

    `correct` says which of its own answers are right, where only its file can tell.
    """

    name: str
    table: Array
    expected: Json
    note: str
    correct: Array | None = None

    def take(self, rows: Array) -> "WitnessTable":
        correct = None if self.correct is None else self.correct[rows]
        return self._replace(table=self.table[rows], correct=correct)


@dataclass(frozen=True, eq=False)
class Reading:
    """`kind` is what the file held: logits, probabilities or confidence.

    `ids` are the file's, and may repeat. Where they do, or there are none, the `rows` have their
    numbers from 1. Rows with the same value in `clusters` are not independent. `shown` is text to
    show beside an error. A column of predictions counts the classes from `base`, or names them.
    `truth` holds the flags by which the labels of further such files can be read, and `derived`
    those that the user did not give: from stems, or for the scores of generated answers. `column`
    is the model's only output, where it has but one. `faults` says why a row cannot be scored, and
    is empty for the others.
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
    column: str | None = None
    faults: Array | None = None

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
        values = self.first_values  # in a few rows, six decimals can be chance
        return decimals(values, 6 if len(values) >= 20 else 5)

    @property
    def first_values(self) -> Array:
        """As the file holds them, for the first rows that can be scored."""
        values = self.outputs if self.faults is None else self.outputs[self.faults == ""]
        values = values[: 1 + 100_000 // values.shape[1]]
        return np.exp(values) if self.kind == "probabilities" else values

    def rounded(self, places: int | None = None) -> "Reading":
        """To so many decimals, or to its own, which removes what float32 has added to them."""
        if (places := self.decimals if places is None else places) is None:
            return self
        rows, values = self.rows, self.outputs.astype(np.float64)
        if self.kind == "confidence":
            return replace(self, rows=replace(rows, confidence=values[:, 0].round(places)))
        if self.kind == "logits":
            return replace(self, rows=replace(rows, logits=values.round(places)))
        shares = np.exp(values).round(places)
        shares[~shares.any(axis=1)] = 1
        with np.errstate(divide="ignore"):
            return replace(self, rows=replace(rows, logits=np.log(shares)))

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

    def unlikely(self) -> Array:
        """The rows whose stated prediction is less likely than another class."""
        rows = self.rows
        if rows.logits is None or rows.predicted is None:
            return np.zeros(len(rows), bool)
        return max_logit(rows) < rows.logits.max(axis=1)

    def expectation(self, layout: Layout) -> Json:
        """What a policy expects of further files like this one, and the flags to read them by."""
        flags = {flag: value for flag in _FLAGS_OF_NEW_ROWS if (value := getattr(layout, flag))}
        flags |= {flag: value for flag, value in self.derived.items() if flag not in _OF_AUDIT}
        flags |= {"classes": list(layout.classes)} if layout.classes and not self.column else {}
        return {
            "kind": self.kind,
            "unit_scale": bool(self.unit_scale),
            "classes": self.classes,
            "lone": self.column is not None,
            "layout": flags | ({} if self.base is None else {"label_base": self.base}),
        }

    def independent(self) -> "Reading":
        """The first row of each cluster."""
        return self if self.clusters is None else self.take(np.unique(self.clusters))

    def take(self, rows: Array) -> "Reading":
        arrays = {name: getattr(self, name) for name in _BY_ROW if getattr(self, name) is not None}
        shown = {name: texts[rows] for name, texts in self.shown.items()}
        taken: dict[str, Any] = {name: values[rows] for name, values in arrays.items()}
        if self.faults is not None and not taken["faults"].any():
            taken["faults"] = None
        witnesses = [witness.take(rows) for witness in self.witnesses]
        part = replace(self, rows=self.rows.take(rows), shown=shown, witnesses=witnesses, **taken)
        if self.kind == "probabilities" and "floored" in self.__dict__:
            part.__dict__["floored"] = self.floored.take(rows)  # with what was derived from it
        return part
