"""Confidence scores. A score maps `Predictions` to one number a row, higher meaning surer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from selgap.checks import Array
from selgap.errors import NotApplicableError
from selgap.predictions import Predictions

Score = Callable[[Predictions], Array]
_BLOCK_ENTRIES = 1 << 17


def msp(rows: Predictions) -> Array:
    """The log-odds of the prediction: the order of its probability, without saturating at 1.

    It ranks as the maximum softmax probability does (Hendrycks and Gimpel, 2017).
    """
    return rows.confidence if rows.confidence is not None else rows.derived(_log_odds)


def _log_odds(rows: Predictions) -> Array:
    return of_prediction(top_odds, rows)


def max_logit(rows: Predictions) -> Array:
    """The logit of the prediction.

    See Hendrycks et al. (2022).
    """
    return rows.need_logits()[np.arange(len(rows)), rows.answers].astype(np.float64)


def margin(rows: Predictions) -> Array:
    """The lead of the prediction's logit over the highest other one.

    Cattelan and Silva (2024) compare it with other scores of the logits.
    """
    return of_prediction(lambda ordered: ordered[:, 0] - ordered[:, 1], rows)


def negative_entropy(rows: Predictions) -> Array:
    """Minus the entropy (Shannon, 1948) of the softmax."""
    return -by_row(entropy, rows.need_logits())


def energy(rows: Predictions) -> Array:
    """The log of the softmax's denominator.

    This is minus the energy of Liu et al. (2020).
    """
    logits = rows.need_logits()
    odds = msp(rows) if rows.predicted is None else by_row(top_odds, logits)
    return logits.max(axis=1).astype(np.float64) + np.logaddexp(0, -odds)


@dataclass(frozen=True)
class Stored:
    """A score that the predictions carry: an objective's, an ensemble's or a user's."""

    name: str

    def __call__(self, rows: Predictions) -> Array:
        if self.name not in rows.scores:
            raise NotApplicableError(
                f"The predictions have no score `{self.name}`, only {list(rows.scores)}."
            )
        return rows.scores[self.name]


def confidence(rows: Predictions) -> Array:
    """The probability that the model gives its own prediction."""
    if not rows.has_probabilities:
        raise NotApplicableError("It needs probabilities, and the confidences lie outside [0, 1].")
    if rows.confidence is not None:
        return rows.confidence
    return np.exp(-np.logaddexp(0, -msp(rows))).round(11)  # so that 0.7 stays in its bin


def of_prediction(summary: Callable[[Array], Array], rows: Predictions) -> Array:
    return by_row(summary, rows.need_logits(), rows.predicted)


def by_row(summary: Callable[[Array], Array], logits: Array, first: Array | None = None) -> Array:
    """A `summary` of each row's logits, which it gets in float64 and from the highest down.

    In that order even the rounding is the same for rows that differ only in their classes' order.
    With `first`, each row's logit of that class is put before the others.
    """

    def ordered(part: slice) -> Array:
        if first is None:
            return np.sort(logits[part])[:, ::-1].astype(np.float64)
        block, chosen = logits[part], first[part, None]
        others = np.where(chosen == np.arange(block.shape[1]), -np.inf, block)
        own = np.take_along_axis(block, chosen, axis=1)
        return np.hstack([own, np.sort(others)[:, :0:-1]], dtype=np.float64)

    return np.concatenate([summary(ordered(part)) for part in blocks(logits)])


def blocks(table: Array) -> Iterator[slice]:
    """The rows in parts that fit the processor's cache."""
    step = max(1, _BLOCK_ENTRIES // table.shape[1])
    return (slice(start, start + step) for start in range(0, len(table), step))


def top_odds(ordered: Array) -> Array:
    second = np.where(np.isneginf(ordered[:, 1]), 0, ordered[:, 1])
    with np.errstate(divide="ignore"):
        others = np.log(np.exp(ordered[:, 1:] - second[:, None]).sum(axis=1))
    # Else rounding errors would split the tie of probabilities (.6, .3, .1) and (.6, .2, .2).
    return (ordered[:, 0] - second - others).round(12)


def entropy(ordered: Array) -> Array:
    behind = np.maximum(ordered[:, 1:] - ordered[:, :1], -800)  # -inf * 0 would be NaN
    shares = np.exp(behind)
    others = shares.sum(axis=1)
    return np.log1p(others) - np.einsum("ij,ij->i", shares, behind) / (1 + others)


def log_softmax(logits: Array) -> Array:
    shifted = logits.astype(np.float64) - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
