"""The metrics that config.yaml lists. Each maps scores and their rows to one number."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.curves import evaluate
from selgap.analysis.intervals import Drawn
from selgap.checks import Array
from selgap.errors import InputError, NotApplicableError
from selgap.predictions import NO_CLASS, Predictions


def risk_at_coverage(scores: Array, rows: Predictions, coverage: float) -> float:
    return evaluate(scores, rows.correct).risk_at_coverage(coverage)


def coverage_at_risk(scores: Array, rows: Predictions, risk: float) -> float:
    """The threshold is chosen on these rows, so this is no guarantee for others."""
    if not 0 <= risk < 1:
        raise InputError(f"`risk` is {risk}, but it is a share: 5% is 0.05.")
    return evaluate(scores, rows.correct).coverage_at_risk(risk)


def false_positive_rate(scores: Array, rows: Predictions, true_rate: float) -> float:
    """The share of the errors that pass a threshold which accepts so many of the right rows."""
    return _passing(scores, rows.correct, true_rate)


def outside_false_positive_rate(scores: Array, rows: Predictions, true_rate: float) -> float:
    """The share of the outside rows that pass a threshold which accepts so many inside rows."""
    if NO_CLASS not in rows.labels:
        raise NotApplicableError("It needs rows from outside the classes.")
    return _passing(scores, rows.labels != NO_CLASS, true_rate)


def inside_area(scores: Array, rows: Predictions, area: str) -> float:
    """Such as the accuracy or the E-AURC, without the rows from outside the classes."""
    inside = rows.labels != NO_CLASS
    return getattr(evaluate(scores[inside], rows.correct[inside]), area)


def _passing(scores: Array, positive: Array, true_rate: float) -> float:
    if not 0 < true_rate <= 1:
        raise InputError(f"`true_rate` is {true_rate}, but it is a share: 95% is 0.95.")
    if positive.all() or not positive.any():
        return np.nan
    kept = np.sort(scores[positive])[::-1]
    threshold = kept[int(np.ceil(true_rate * len(kept) - 1e-9)) - 1]
    return float((scores[~positive] >= threshold).mean())


def resampled(
    metric: Callable[[Array, Predictions], float],
    scores: Array,
    rows: Predictions,
    bootstrap: Bootstrap,
) -> Drawn:
    """A resample repeats rows, so its ids are new."""
    answered = replace(rows, predicted=rows.answers)

    def measure(at: Array) -> dict[str, float]:
        taken: dict[str, Any] = {
            name: own[at] for name, own in vars(answered).items() if isinstance(own, np.ndarray)
        }
        for kind in ("groups", "scores"):
            taken[kind] = {name: own[at] for name, own in getattr(rows, kind).items()}
        taken["ids"] = np.arange(len(at))
        try:
            return {"": float(metric(scores[at], replace(answered, **taken)))}
        except NotApplicableError:
            if np.array_equal(at, np.arange(len(rows))):
                raise
            return {"": np.nan}

    return bootstrap.of(measure)[""]
