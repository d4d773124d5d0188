"""Reading new rows as a policy expects them. Rows of another form than the audited are refused."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from selgap.auditing.policies.stored import ExpectedInput, Held, StoredPolicy
from selgap.checks import Array
from selgap.errors import InputError
from selgap.files import Json
from selgap.readers.columns import classes, names
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source, sheet_of
from selgap.readers.reading import FLOOR, Reading
from selgap.readers.unlabelled import UNSEEN, read_unlabelled

FEWEST_ROWS = 20  # that show what a batch is like
_CONFIDENCE = ""  # its key in a scale


def remembered(reading: Reading) -> Json:
    """What a policy stores of the audited values, beside their `expectation`."""
    values = reading.first_values
    finite = {name: own[np.isfinite(own)] for name, own in _bare_scores(reading).items()}
    return {
        "decimals": reading.decimals,
        "round_share": float(np.isclose(values, values.round(2), 0, 1e-9).all(axis=1).mean()),
        "scale": {
            n: np.quantile(own, [0, 0.5, 1]).tolist() for n, own in finite.items() if len(own)
        },
    }


def opened(source: Source, layout: Layout, expected: Held) -> Sheet:
    source = _with_names(source, expected)
    is_list = isinstance(source, list | tuple) and len(source) and np.isscalar(source[0])
    is_flat = is_list or len(getattr(source, "shape", ())) == 1
    if is_flat and expected.kind != "confidence" and len(source) == len(expected.classes):
        if expected.lone is None and len(source) == 2:
            raise InputError(
                "predictions: two numbers could be one row or two. Give a table with a column for "
                "each class, such as [[0.6, 0.4]]."
            )
        source = source if expected.lone else np.asarray(source)[None]
    return sheet_of(source, "predictions", layout.max_gb, layout.uncertainty or expected.kind)


def _with_names(source: Source, expected: Held) -> Source:
    """A dict of values is one row. A pandas Series is one row too, or a column with its name."""
    named = [*expected.classes, *(str(own) for own in expected.layout.values())]

    def is_output(name: object) -> bool:
        if not isinstance(name, str) or name.isdigit():
            return False
        own = names.by_class(name)
        is_known = own is not None and (not own[1] or own[1] in expected.classes)
        roles = ("confidence", "predicted")
        return is_known or name in named or any(names.candidates(r, [name]) for r in roles)

    if hasattr(source, "to_frame"):
        if is_output(source.name) and (names.by_class(source.name) or source.name in named):
            is_of_class = names.by_class(source.name) not in [(kind, "") for kind in names.OUTPUTS]
            return source.to_frame() if is_of_class and expected.kind != "confidence" else source
        if not any(map(is_output, source.index[:1000])):
            return source
        source = source.to_dict()
    if isinstance(source, Mapping) and any(map(np.isscalar, source.values())):
        cells = [cell for name, cell in source.items() if is_output(name)]
        return [source] if not cells or any(map(np.isscalar, cells)) else source
    return source


def read(sheet: Sheet, layout: Layout, expected: Held) -> Reading:
    kind = expected.kind
    if list(sheet.columns) == [kind]:  # a bare array has none of the audited file's columns
        layout = replace(layout, columns=None, confidence=None)
    reading = read_unlabelled(sheet, layout, kind, expected.classes, strict=True)
    if kind == "confidence" and expected.unit_scale and not reading.unit_scale:
        sheet.fail(
            "the policy was certified on confidences from 0 to 1. Bring these to that scale."
        )
    if kind == "logits" and not (expected.unit_scale or layout.kind) and reading.unit_scale:
        sheet.fail("these look like probabilities, but the policy was certified on logits.")
    if kind != "confidence" and reading.column and expected.lone is False and not layout.classes:
        its_class = (names.by_class(reading.column) or ("", ""))[1]
        if kind == "logits" or classes.places([its_class], expected.classes)[0] != 1:
            sheet.fail(
                "it has one number a row, but the policy was certified on a column for each "
                f"class: {classes.listed(expected.classes)}. Give them all."
            )
    return reading


def checked(policy: StoredPolicy, reading: Reading) -> Reading:
    """With a fault for each row that the certificate is not about."""
    expected, rows = policy.input, reading.rows
    _check_scales(policy, reading)
    if expected.prediction == "stated" and rows.predicted is None:
        raise InputError(
            f"{reading.name}: the policy was certified for the model's stated predictions, which "
            "are not always the likeliest class. Give them too, in a column `predicted`."
        )
    if len(reading.classes) > len(known := expected.classes) and not _is_open(policy):
        is_new = rows.answers >= len(known)
        kinds = [
            {classes.whole(name) is None for name in own if name != classes.NO_ANSWER}
            for own in (known, reading.classes[len(known) :])
        ]
        if (
            is_new.all() and kinds[1] and not kinds[0] & kinds[1]
        ):  # numbers for names, or the reverse
            raise InputError(
                f"{reading.name}: it predicts `{reading.classes[-1]}`, but the policy's classes "
                f"are {classes.listed(known):.200}. Give the predictions as the audited file did."
            )
        reading = with_fault(reading, is_new, UNSEEN)
    if reading.faults is not None and len(rows) >= FEWEST_ROWS:
        reasons, counts = np.unique(reading.faults, return_counts=True)
        if reasons[0] or counts[0] < len(rows) / 2:
            raise InputError(
                f"{reading.name}: most of its rows have {reasons[counts.argmax()] or reasons[-1]}, "
                "so they are not of the audited form. Give them as the audited file did."
            )
    if expected.prediction != "stated":
        reason = "a prediction that is not the likeliest class"
        reading = with_fault(reading, reading.unlikely(), reason)
    return reading if expected.decimals is None else reading.rounded(expected.decimals)


def with_fault(reading: Reading, rows: Array, reason: str) -> Reading:
    if not rows.any():
        return reading
    faults = np.full(len(rows), "", object) if reading.faults is None else reading.faults
    return replace(reading, faults=np.where(rows & (faults == ""), reason, faults))


def _is_open(policy: StoredPolicy) -> bool:
    """Free text has nearly a class for each row, so new answers are what the audit saw too."""
    return len(policy.input.classes) > max(FEWEST_ROWS, policy.guarantee["rows"] / 10)


def _bare_scores(reading: Reading) -> dict[str, Array]:
    rows = reading.rows
    scores = {**rows.scores} | ({} if rows.confidence is None else {_CONFIDENCE: rows.confidence})
    known = slice(None) if reading.faults is None else reading.faults == ""
    return {name: values[known] for name, values in scores.items()}


def _check_scales(policy: StoredPolicy, reading: Reading) -> None:
    for name, values in _bare_scores(reading).items():
        if len(values) and (scale := policy.input.scale.get(name) or _older_scale(policy, name)):
            (low, usual, high), is_batch = scale, len(values) >= FEWEST_ROWS
            is_unit = values.min() >= 0 and values.max() <= 1
            is_other = (high <= 1e-4 < values.max() and low < 0) or (
                is_batch and ((is_unit and not 0 <= usual <= 1) or np.median(values) < 0 <= low)
            )
            if is_other or (low >= 0 and 0.5 < high <= 1 and values.max() > 2):
                sign = " (negated)" if policy.input.layout.get("uncertainty") and not name else ""
                raise InputError(
                    f"{reading.name}: `{name or reading.column}`{sign} runs from "
                    f"{values.min():.3g} to {values.max():.3g}, but the policy was certified on "
                    f"values around {usual:.3g}. Give it on the scale of the audited file."
                )


def _older_scale(policy: StoredPolicy, name: str) -> tuple[float, float, float] | None:
    """What the stored scores show of it, or in versions 1 and 2 the threshold."""
    is_own = (policy.score, name) == ("confidence", _CONFIDENCE)
    if not (is_own or policy.parameters.get("name") == name) or policy.threshold is None:
        return None
    if policy.sketch:
        return policy.sketch[0], policy.sketch[len(policy.sketch) // 2], policy.sketch[-1]
    return -np.inf, policy.threshold, np.inf


def coarser(reading: Reading, expected: ExpectedInput) -> tuple[int, bool] | None:
    """The decimals of rows that are rounded more than the audited, and whether that is clear."""
    if (places := reading.decimals) is None or not (count := len(reading.first_values)):
        return None
    is_clear = count >= FEWEST_ROWS and (places > 2 or (expected.round_share or 0) ** count < 1e-9)
    places = places if is_clear else max(places, 2)
    if expected.decimals is not None and places >= expected.decimals:
        return None
    is_usual = expected.round_share is None or expected.round_share > 0.001
    return None if is_usual and not is_clear else (places, is_clear)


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
