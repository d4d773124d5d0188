"""Reading new rows as a policy expects them, and saying where they are unlike the audited ones."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from selgap.auditing.policies.stored import Held
from selgap.errors import InputError
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source, sheet_of
from selgap.readers.interpreting import read_unlabelled
from selgap.readers.reading import FLOOR, Reading


def opened(source: Source, layout: Layout, expected: Held) -> Sheet:
    kind = expected.kind
    if kind != "confidence" and len(expected.classes) == 2 and _is_pair(source):
        raise InputError(
            "predictions: two numbers could be one row or two. Give a table with a column for "
            "each class, such as [[0.6, 0.4]]."
        )
    return sheet_of(source, "predictions", layout.max_gb, kind)


def _is_pair(source: Source) -> bool:
    if isinstance(source, list | tuple):
        return len(source) == 2 and np.isscalar(source[0])
    return getattr(source, "shape", None) == (2,)


def read(sheet: Sheet, layout: Layout, expected: Held) -> Reading:
    kind = expected.kind
    if list(sheet.columns) == [kind]:  # a bare array has none of the audited file's columns
        layout = Layout(kind=layout.kind, score=layout.score)
    reading = read_unlabelled(sheet, layout, kind, expected.classes)
    if kind == "confidence" and expected.unit_scale and not reading.unit_scale:
        sheet.fail(
            "the policy was certified on confidences from 0 to 1. Bring these to that scale."
        )
    if kind == "logits" and not (expected.unit_scale or layout.kind) and reading.unit_scale:
        sheet.fail("these look like probabilities, but the policy was certified on logits.")
    return reading


def doubts(reading: Reading, prediction: str) -> Iterator[str]:
    """A policy's `prediction` is the `stated` one, the `likeliest` class, or `either` alike."""
    if prediction == "stated" and reading.rows.predicted is None:
        raise InputError(
            f"{reading.name}: the policy was certified for the model's stated predictions, which "
            "are not always the likeliest class. Give them too, in a column `predicted`."
        )
    if prediction != "stated" and (count := reading.unlikely()):
        used = "the likeliest class" if prediction == "likeliest" else "the stated one"
        yield (
            f"{reading.name}: in {count:,} rows the stated prediction is not the likeliest class, "
            f"for which alone the policy was certified. It judged {used}. Audit a file that "
            "states its predictions to get a guarantee for them."
        )


def before_rounding(reading: Reading, decimals: int) -> Reading:
    """The least sure that these rows can have been."""
    rows, half = reading.rows, 0.5 * 10.0**-decimals
    if rows.confidence is not None:
        return replace(reading, rows=replace(rows, confidence=rows.confidence - half))
    logits = rows.need_logits()
    change = np.where(rows.answers[:, None] == np.arange(logits.shape[1]), -half, half)
    if reading.kind == "probabilities":  # what the prediction loses, the others share
        change = np.where(change > 0, half / (logits.shape[1] - 1), change)
        weakest = np.log(np.maximum(np.exp(logits) + change, FLOOR))
    else:
        weakest = logits + change
    return replace(reading, rows=replace(rows, logits=weakest, predicted=rows.answers))
