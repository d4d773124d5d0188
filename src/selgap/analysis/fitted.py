"""Scores with a parameter chosen on labelled rows, and how to judge them on rows they never saw."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from selgap.analysis.curves import evaluate, ranks
from selgap.analysis.scores import Score, msp, of_prediction, top_odds
from selgap.analysis.temperature import temperature_of
from selgap.checks import Array
from selgap.predictions import Predictions

Fit = Callable[[Predictions], Score]
Folds = Sequence[tuple[Array, Array]]
POWERS = range(1, 10)
UNSCALED = -1  # the authors' p = 0, whose "norm" counts the classes


@dataclass(frozen=True)
class Tempered:
    """The log-odds of the prediction at a temperature."""

    temperature: float

    def __call__(self, rows: Predictions) -> Array:
        return of_prediction(lambda ordered: top_odds(ordered / self.temperature), rows)


def tempered(validation: Predictions) -> Tempered:
    """MSP after temperature scaling (Guo et al., 2017)."""
    return Tempered(temperature_of(validation))


@dataclass(frozen=True)
class PNorm:
    """The prediction's logit, after centring the row and dividing it by its p-norm.

    A `power` of 0 stands for MSP, and `UNSCALED` for the centred logit itself.
    """

    power: int

    def __call__(self, rows: Predictions) -> Array:
        return rows.derived(by_power)[:, max(self.power, 0)] if self.power else msp(rows)


def p_norm(validation: Predictions) -> PNorm:
    """Choose p by AURC. As Cattelan and Silva (2024) do, keep MSP where no p beats it."""
    scores = map(PNorm, (0, *POWERS, UNSCALED))
    return min(scores, key=lambda own: evaluate(own(validation), validation.correct).aurc)


def by_power(rows: Predictions) -> Array:
    """The score for each p from 0."""
    return of_prediction(_normed, rows)


def _normed(ordered: Array) -> Array:
    present = True if np.isfinite(ordered[:, [0, -1]]).all() else np.isfinite(ordered)
    sizes = ordered - ordered.mean(axis=1, where=present, keepdims=True)
    own = sizes[:, :1].copy()
    sizes = abs(sizes) if present is True else np.where(present, abs(sizes), 0)
    largest = np.maximum(sizes.max(axis=1, keepdims=True), 1e-300)
    sizes /= largest
    raised, norms = sizes.copy(), []
    for power in POWERS:
        norms.append(np.maximum(raised.sum(axis=1), 1) ** (1 / power))
        raised *= sizes
    scaled = own / largest / np.column_stack(norms)
    return np.hstack([own, scaled]).round(12)  # with two classes, all rows tie for each p from 1


def folds(
    scores: Array, count: int, clusters: Array | None = None
) -> Iterator[tuple[Array, Array]]:
    """The rows to fit on and those held out, dealt in turn so that each spans the `scores`.

    `clusters` gives each row the first row of its cluster. That one alone is fitted on, and the
    others are held out with it.
    """
    clusters = np.arange(len(scores)) if clusters is None else clusters
    firsts, fold = np.flatnonzero(clusters == np.arange(len(scores))), np.empty(len(scores), int)
    fold[firsts[np.argsort(scores[firsts], kind="stable")]] = np.arange(len(firsts)) % count
    for held_out in range(min(count, len(firsts))):
        yield firsts[fold[firsts] != held_out], np.flatnonzero(fold[clusters] == held_out)


def cross_fit(
    fit: Fit, rows: Predictions, parts: Folds, most: int = 50_000, judged: Predictions | None = None
) -> Array:
    """Each row's score from a fit to the other folds, or to a sample of at `most` of their rows.

    With `judged`, the held-out places are among those rows, and not among the fitted ones.
    """
    judged = rows if judged is None else judged
    scores = np.empty(len(judged))
    for others, held_out in parts:
        scores[held_out] = fit(rows.take(sample(others, most)))(judged.take(held_out))
    return scores


def pooled(crossed: Array, base: Array, parts: Folds) -> Array:
    """One ranking from the folds of `cross_fit`, whose scales differ.

    Each fold keeps the places that its rows have under `base`, and reorders its rows among them.
    """
    places, scores, reordered = places_of(base), np.empty(len(base)), False
    for _, held_out in parts:
        below, tied = ranks(-crossed[held_out])
        reordered |= not np.array_equal(below, ranks(-base[held_out])[0])
        own = np.sort(places[held_out])
        first, sharing = ranks(-own)
        own += (np.arange(len(own)) - first + 0.5) / sharing - 0.5  # a fit may split a tie
        scores[held_out] = (own[below] + own[below + tied - 1]) / 2
    return scores if reordered else base


def places_of(scores: Array) -> Array:
    """From 0 for the lowest. Tied rows share one, since their order may follow the labels."""
    below, tied = ranks(-scores)
    return below + (tied - 1) / 2


def sample(rows: Array, most: int) -> Array:
    """A seeded sample, in the order given."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
