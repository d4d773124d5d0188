"""The score `learned`: a ridge logistic model of whether the prediction is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit, ndtr

from selgap.analysis.curves import evaluate
from selgap.analysis.fitted import folds
from selgap.analysis.scores import by_row, entropy, msp, top_odds
from selgap.checks import Array
from selgap.predictions import Predictions

# Each input goes through its own quantiles onto a normal scale, so that no tail or unit matters.
_LEVELS = np.linspace(-3, 3, 25)
_PENALTIES = (30.0, 10.0, 3.0)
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
            raise ValueError(f"The learned score was fitted with `{missing[0]}`, which is absent.")
        classes = len(self.weights) - len(self.quantiles) - 2
        return _design(inputs, self.quantiles, rows.answers, classes) @ np.array(self.weights)


def learned(validation: Predictions) -> Learned:
    """Fit it, and keep it only if in cross-validation on these rows it clearly beats MSP."""
    correct, answers = validation.correct, validation.answers
    if min(correct.sum(), (~correct).sum()) < _FEWEST_ERRORS:
        return Learned()
    inputs = _inputs(validation)
    base = inputs["msp"]
    quantiles = {name: np.quantile(v, ndtr(_LEVELS)).tolist() for name, v in inputs.items()}
    design = _design(inputs, quantiles, answers, answers.max() + 1)

    def held_out(columns: Any, penalties: Sequence[float]) -> Array:
        odds = np.empty((len(penalties), len(correct)))
        for others, own in folds(base, 5):
            training, weights = columns[others], None
            for number, penalty in enumerate(penalties):
                weights = _logistic(training, correct[others], penalty, weights)
                odds[number, own] = columns[own] @ weights
        return odds

    (plain,), tried = held_out(design[:, :3], [0.0]), held_out(design, _PENALTIES)
    sign = np.where(correct, -1, 1)
    gains = np.logaddexp(0, sign * plain) - np.logaddexp(0, sign * tried)
    best = int(gains.mean(axis=1).argmax())
    clear = gains[best].mean() > _STANDARD_ERRORS * gains[best].std() / np.sqrt(len(correct))
    if not clear or evaluate(tried[best], correct).aurc >= evaluate(base, correct).aurc:
        return Learned()
    return Learned(quantiles, _logistic(design, correct, _PENALTIES[best], None).tolist())


def _inputs(rows: Predictions) -> dict[str, Array]:
    found = {"msp": msp(rows)}
    if rows.logits is not None:
        found |= dict(zip(_OF_LOGITS, by_row(_summaries, rows.logits).T, strict=True))
    found |= {f"scores.{name}": values for name, values in rows.scores.items()}
    return {name: np.clip(values, -1e30, 1e30, dtype=float) for name, values in found.items()}


def _summaries(ordered: Array) -> Array:
    behind = ordered[:, :1] - ordered[:, 1:3]
    spread = ordered.std(axis=1, where=np.isfinite(ordered))
    warm = top_odds(ordered / 3)
    return np.column_stack(
        [behind[:, 0], behind[:, -1], -entropy(ordered), warm, ordered[:, 0], spread]
    )


def _design(
    inputs: Mapping[str, Array],
    quantiles: Mapping[str, Sequence[float]],
    answers: Array,
    classes: int,
) -> Any:
    """A constant, MSP squared, the inputs from MSP on, and the predicted class."""
    from scipy.sparse import csr_array, hstack

    base, *others = (_normal(inputs[name], knots) for name, knots in quantiles.items())
    dense = np.column_stack([np.ones_like(base), (base**2 - 1) / 2, base, *others])
    known = np.flatnonzero(answers < classes)
    by_class = csr_array((np.ones(len(known)), (known, answers[known])), (len(base), classes))
    return hstack([csr_array(dense), by_class], format="csr")


def _normal(values: Array, quantiles: Sequence[float]) -> Array:
    knots, tie = np.unique(quantiles, return_inverse=True)
    return np.interp(values, knots, np.bincount(tie, _LEVELS) / np.bincount(tie))


def _logistic(design: Any, correct: Array, penalty: float, start: Array | None) -> Array:
    """Minimise the summed log loss plus half the penalised squares. MSP's terms go nearly free."""
    from scipy.optimize import minimize

    penalties = np.where(np.arange(design.shape[1]) < 3, 0.1, penalty)
    # Columns of unlike size would slow the optimiser several times.
    scale = (0.1 * design.power(2).sum(axis=0) + penalties) ** -0.5

    def objective(scaled: Array) -> tuple[float, Array]:
        weights = scaled * scale
        odds = design @ weights
        loss = np.logaddexp(0, np.where(correct, -odds, odds)).sum() + penalties @ weights**2 / 2
        return loss, ((expit(odds) - correct) @ design + penalties * weights) * scale

    first = np.zeros_like(scale) if start is None else start / scale
    options = {"ftol": 1e-7, "maxcor": 30}
    return minimize(objective, first, jac=True, method="L-BFGS-B", options=options).x * scale
