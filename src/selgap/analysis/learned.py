"""The score `learned`: a ridge logistic model of whether the prediction is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from selgap.analysis.curves import evaluate
from selgap.analysis.fitted import folds, places_of
from selgap.analysis.scores import by_row, entropy, msp, top_odds
from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import NO_CLASS, Predictions

# Each input goes through its own quantiles onto a normal scale, so that no tail or unit matters.
LEVELS = np.linspace(-3, 3, 25)
_PENALTIES = (30.0, 10.0, 3.0)
# In log-odds; and in twice the loss that a step gains, which leaves far less behind.
_LONGEST_STEP, _CLOSE_ENOUGH = 4.0, 0.01
_FEWEST_ERRORS = 20
_STANDARD_ERRORS = 2.0
_OF_LOGITS = ("margin", "third", "entropy", "warm", "top", "spread")


@dataclass(frozen=True)
class Learned:
    """Without `weights` it is MSP. They go with the `quantiles`' inputs, then with the classes."""

    quantiles: Mapping[str, Sequence[float]] = field(default_factory=dict)
    weights: Sequence[float] = ()

    def __call__(self, rows: Predictions) -> Array:
        if not self.weights:
            return msp(rows)
        inputs = _inputs(rows)
        if missing := [name for name in self.quantiles if name not in inputs]:
            raise InputError(f"The learned score was fitted with `{missing[0]}`, which is absent.")
        classes = len(self.weights) - len(self.quantiles) - 2
        return _design(inputs, self.quantiles, rows.answers, classes).odds(np.array(self.weights))


class _Design(NamedTuple):
    """The `inputs` have a row each. A row of class `classes` gets no intercept of its own."""

    inputs: Array
    answers: Array
    classes: int

    def odds(self, weights: Array) -> Array:
        slopes, intercepts = np.split(weights, [len(self.inputs)])
        return slopes @ self.inputs + np.append(intercepts, 0)[self.answers]

    def take(self, rows: Array) -> "_Design":
        return _Design(self.inputs.take(rows, axis=1), self.answers[rows], self.classes)

    def by_class(self, values: Array) -> Array:
        return np.bincount(self.answers, values, self.classes + 1)[:-1]


def learned(validation: Predictions) -> Learned:
    """Fit it, and keep it only if in cross-validation on these rows it clearly beats MSP."""
    correct, answers = validation.correct, validation.answers
    if min(correct.sum(), (~correct).sum()) < _FEWEST_ERRORS:
        return Learned()
    inputs = _inputs(validation)
    base = inputs["msp"]
    quantiles = {name: np.quantile(v, ndtr(LEVELS)).tolist() for name, v in inputs.items()}
    # Where the key is always one option, the predicted class would give the answer away.
    one_key = np.ptp(validation.labels[validation.labels != NO_CLASS]) == 0
    design = _design(inputs, quantiles, answers, 0 if one_key else answers.max() + 1)

    parts = list(folds(base, 5))

    def held_out(columns: _Design, penalties: Sequence[float]) -> Array:
        odds, weights = np.empty((len(penalties), len(correct))), None
        for others, own in parts:
            training, judged = columns.take(others), columns.take(own)
            for number, penalty in enumerate(penalties):
                weights = _logistic(training, correct[others], penalty, weights)
                odds[number, own] = judged.odds(weights)
        return odds

    (plain,) = held_out(_Design(design.inputs[:3], np.zeros_like(answers), 0), [0.0])
    tried = held_out(design, _PENALTIES)
    sign = np.where(correct, -1, 1)
    gains = np.logaddexp(0, sign * plain) - np.logaddexp(0, sign * tried)
    best = int(gains.mean(axis=1).argmax())
    clear = gains[best].mean() > _STANDARD_ERRORS * gains[best].std() / np.sqrt(len(correct))
    if not clear or evaluate(tried[best], correct).aurc >= evaluate(base, correct).aurc:
        return Learned()
    return Learned(quantiles, _logistic(design, correct, _PENALTIES[best], None).tolist())


def smoothed(scores: Array, outcomes: Array) -> Array:
    """Each row's chance of its outcome, by a smooth fit to its ranks. The first score leads."""
    ranks = [ndtri((places_of(own) + 0.5) / len(own)) for own in scores]
    first, *others = ranks
    rest = [*others, first**3 / 4, *(first * own for own in others), *(own**2 for own in others)]
    inputs = np.stack([np.ones_like(first), first, first**2, *rest])
    design = _Design(inputs, np.zeros(len(first), int), 0)
    return expit(design.odds(_logistic(design, outcomes, 3.0, None)))


def _inputs(rows: Predictions) -> dict[str, Array]:
    by_name = {"msp": msp(rows)}
    if rows.logits is not None:
        by_name |= dict(zip(_OF_LOGITS, rows.derived(summaries).T, strict=True))
    by_name |= {f"scores.{name}": values for name, values in rows.scores.items()}
    return {name: np.clip(values, -1e30, 1e30, dtype=float) for name, values in by_name.items()}


def summaries(rows: Predictions) -> Array:
    return by_row(_summaries, rows.need_logits())


def _summaries(ordered: Array) -> Array:
    behind = ordered[:, :1] - ordered[:, 1:3]
    spread = ordered.std(axis=1, where=np.isfinite(ordered[:, -1]).all() or np.isfinite(ordered))
    warm = top_odds(ordered / 3)
    return np.column_stack(
        [behind[:, 0], behind[:, -1], -entropy(ordered), warm, ordered[:, 0], spread]
    )


def _design(
    inputs: Mapping[str, Array],
    quantiles: Mapping[str, Sequence[float]],
    answers: Array,
    classes: int,
) -> _Design:
    """A constant, MSP squared, the inputs from MSP on, and the predicted class."""
    base, *others = (_normal(inputs[name], knots) for name, knots in quantiles.items())
    dense = np.stack([np.ones_like(base), (base**2 - 1) / 2, base, *others])
    return _Design(dense, np.minimum(answers, classes), classes)


def _normal(values: Array, quantiles: Sequence[float]) -> Array:
    knots, tie = np.unique(quantiles, return_inverse=True)
    return np.interp(values, knots, np.bincount(tie, LEVELS) / np.bincount(tie))


def _logistic(design: _Design, correct: Array, penalty: float, start: Array | None) -> Array:
    """Minimise the summed log loss plus half the penalised squares. MSP's terms go nearly free.

    By Newton's method. No row has two intercepts, so those are solved for one by one.
    """
    inputs, count = design.inputs, len(design.inputs)
    penalties = np.where(np.arange(count + design.classes) < 3, 0.1, penalty)
    weights = np.zeros(len(penalties)) if start is None else start
    odds = design.odds(weights)
    for _ in range(100):
        chance = 1 / (1 + np.exp(-odds.clip(-40, 40)))
        error, spread = chance - correct, chance * (1 - chance)
        gradient = np.append(inputs @ error, design.by_class(error)) + penalties * weights
        weighted = inputs * spread
        mixed = (
            np.array([design.by_class(row) for row in weighted])
            if design.classes
            else inputs[:, :0]
        )
        own = mixed[0] + penalties[count:]  # the first input is the constant
        curvature = weighted @ inputs.T + np.diag(penalties[:count]) - (mixed / own) @ mixed.T
        slopes = np.linalg.solve(curvature, gradient[:count] - mixed @ (gradient[count:] / own))
        step = np.append(slopes, (gradient[count:] - slopes @ mixed) / own)
        change = design.odds(step)
        share = min(1, _LONGEST_STEP / max(abs(change).max(), 1e-9))
        weights, odds = weights - share * step, odds - share * change
        if gradient @ step < _CLOSE_ENOUGH:
            break
    return weights
