"""Confidence scores. A score maps `Predictions` to one number a row, higher meaning surer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from selgap.checks import Array
from selgap.predictions import Predictions

Score = Callable[[Predictions], Array]
_BLOCK_ENTRIES = 1 << 17


def msp(rows: Predictions) -> Array:
    """The log-odds of the top class: the order of its probability, without saturating at 1."""
    return rows.confidence if rows.confidence is not None else by_row(top_odds, rows.need_logits())


def max_logit(rows: Predictions) -> Array:
    return rows.need_logits().max(axis=1).astype(np.float64)


def margin(rows: Predictions) -> Array:
    """The distance between the two highest logits."""
    return by_row(lambda ordered: ordered[:, 0] - ordered[:, 1], rows.need_logits())


def negative_entropy(rows: Predictions) -> Array:
    return -by_row(entropy, rows.need_logits())


def energy(rows: Predictions) -> Array:
    """The log of the softmax's denominator."""
    return max_logit(rows) + np.logaddexp(0, -msp(rows))


@dataclass(frozen=True)
class Stored:
    """A score that the predictions carry: an objective's, an ensemble's or a user's."""

    name: str

    def __call__(self, rows: Predictions) -> Array:
        if self.name not in rows.scores:
            raise ValueError(
                f"The predictions have no score `{self.name}`, only {list(rows.scores)}."
            )
        return rows.scores[self.name]


def confidence(rows: Predictions) -> Array:
    """The probability that the model gives its own prediction."""
    if not rows.has_probabilities:
        raise ValueError("This step needs probabilities, but the confidences lie outside [0, 1].")
    if rows.confidence is not None:
        return rows.confidence
    return np.exp(-np.logaddexp(0, -msp(rows))).round(11)  # so that 0.7 stays in its bin


def by_row(summary: Callable[[Array], Array], logits: Array) -> Array:
    """A `summary` of each row's logits, which it gets in float64 and from the highest down.

    In that order even the rounding is the same for rows that differ only in their classes' order.
    """
    return np.concatenate(
        [summary(np.sort(logits[part])[:, ::-1].astype(np.float64)) for part in blocks(logits)]
    )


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
