"""Scores with a parameter chosen on labelled rows, and how to judge them on rows they never saw."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from selgap.analysis.curves import evaluate
from selgap.analysis.ranking import ranks
from selgap.analysis.scores import Score, by_row, msp, top_odds
from selgap.analysis.temperature import fit_temperature
from selgap.checks import Array
from selgap.predictions import Predictions

Fit = Callable[[Predictions], Score]
_POWERS = range(1, 9)


@dataclass(frozen=True)
class Tempered:
    """The log-odds of the top class at a temperature."""

    temperature: float

    def __call__(self, rows: Predictions) -> Array:
        return by_row(lambda ordered: top_odds(ordered / self.temperature), rows.need_logits())


def tempered(validation: Predictions) -> Tempered:
    inside = validation.inside()
    return Tempered(fit_temperature(inside.need_logits(), inside.labels))


@dataclass(frozen=True)
class PNorm:
    """The highest logit, after centring the row and dividing it by its p-norm."""

    power: int

    def __call__(self, rows: Predictions) -> Array:
        return by_row(lambda ordered: _normed(ordered, self.power)[:, -1], rows.need_logits())


def p_norm(validation: Predictions) -> PNorm:
    """Choose p from 1 to 8 by AURC."""
    table = by_row(lambda ordered: _normed(ordered, _POWERS[-1]), validation.need_logits())
    correct = validation.correct
    return PNorm(min(_POWERS, key=lambda power: evaluate(table[:, power - 1], correct).aurc))


def _normed(ordered: Array, highest: int) -> Array:
    """The score for each p up to `highest`."""
    present = np.isfinite(ordered)
    centre = ordered.mean(axis=1, where=present, keepdims=True)
    sizes = np.where(present, abs(ordered - centre), 0)
    sizes /= np.maximum(sizes.max(axis=1, keepdims=True), 1e-300)
    raised, norms = np.ones_like(sizes), []
    for power in range(1, highest + 1):
        raised *= sizes
        norms.append(np.maximum(raised.sum(axis=1), 1) ** (1 / power))
    return (sizes[:, :1] / np.column_stack(norms)).round(12)  # with two classes, all rows tie


def folds(scores: Array, count: int) -> Iterator[tuple[Array, Array]]:
    """The rows to fit on and those held out, dealt in turn so that each spans the `scores`."""
    fold = np.empty(len(scores), int)
    fold[np.argsort(scores, kind="stable")] = np.arange(len(scores)) % count
    for held_out in range(min(count, len(scores))):
        yield np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out)


def cross_fit(fit: Fit, rows: Predictions, count: int = 5, most: int = 50_000) -> Array:
    """Each row's score from a fit to the other folds, or to a sample of at `most` of their rows."""
    scores = np.empty(len(rows))
    for others, held_out in folds(msp(rows), count):
        scores[held_out] = fit(rows.take(sample(others, most)))(rows.take(held_out))
    return scores


def pooled(crossed: Array, base: Array, count: int = 5) -> Array:
    """One ranking from the folds of `cross_fit`, whose scales differ.

    Each fold keeps the places that its rows have under `base`, and reorders its rows among them.
    """
    below, tied = ranks(-base)
    places = below + (tied - 1) / 2  # shared within a tie, whose order may follow the labels
    scores, reordered = np.empty(len(base)), False
    for _, held_out in folds(base, count):
        below, tied = ranks(-crossed[held_out])
        reordered |= not np.array_equal(below, ranks(-base[held_out])[0])
        own = np.sort(places[held_out])
        first, sharing = ranks(-own)
        own += (np.arange(len(own)) - first + 0.5) / sharing - 0.5  # a fit may split a tie
        scores[held_out] = (own[below] + own[below + tied - 1]) / 2
    return scores if reordered else base


def sample(rows: Array, most: int) -> Array:
    """A seeded sample, in the order given."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
