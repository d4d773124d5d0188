"""Confidence scores. A score maps `Predictions` to one number a row, higher meaning surer."""

import numpy as np

from selgap.checks import Array
from selgap.predictions import Predictions


def msp(rows: Predictions) -> Array:
    """The log-odds of the top class: the order of its probability, without saturating at 1."""
    if rows.confidence is not None:
        return rows.confidence
    ordered = np.sort(rows.need_logits().astype(np.float64), axis=1)
    return -np.logaddexp.reduce(ordered[:, :-1] - ordered[:, -1:], axis=1)


def keep_odds(rows: Predictions) -> Array:
    """The log-odds of `1 - p_abstain`, for a model with an abstain output."""
    if "keep_odds" not in rows.scores:
        raise ValueError("The score keep_odds needs an objective with an abstain output.")
    return rows.scores["keep_odds"]


def confidence(rows: Predictions) -> Array:
    """The probability that the model gives its own prediction."""
    if rows.confidence is not None:
        return rows.confidence
    return np.exp(-np.logaddexp(0, -msp(rows)))


def log_softmax(logits: Array) -> Array:
    shifted = logits.astype(np.float64) - logits.max(axis=1, keepdims=True)
    return shifted - np.logaddexp.reduce(shifted, axis=1, keepdims=True)
