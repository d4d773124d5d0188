"""Curves and areas where errors cost unequally."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from selgap import checks
from selgap.analysis.ranking import top_means
from selgap.checks import Array


@dataclass(frozen=True, eq=False)
class LossCurve:
    """The mean loss of the accepted rows, for each number of them from 1 to all."""

    coverage: Array
    risk: Array
    oracle: Array

    @property
    def gap(self) -> Array:
        return np.maximum(self.risk - self.oracle, 0)


@dataclass(frozen=True, eq=False)
class LossEvaluation:
    """`risk` is the mean loss. `naurc` is NaN where all losses are equal."""

    risk: float
    aurc: float
    eaurc: float
    naurc: float
    curve: LossCurve


def evaluate_loss(scores: ArrayLike, losses: ArrayLike) -> LossEvaluation:
    """Judge `scores` against an oracle that accepts the rows by ascending loss."""
    scores, losses = checks.numbers(scores, "scores"), checks.numbers(losses, "losses")
    checks.refuse(np.isinf(losses), losses, "losses", "it must be finite")
    checks.same_rows(scores=scores, losses=losses)
    losses = losses.astype(np.float64)
    risk, oracle = top_means(losses, scores), top_means(losses, -losses)
    rounding = 1e-12 * abs(losses).max()
    risk = np.where(risk - oracle > rounding, risk, oracle)
    curve = LossCurve(np.arange(1, len(risk) + 1) / len(risk), risk, oracle)
    eaurc, at_random = float(curve.gap.mean()), float(risk[-1] - oracle.mean())
    naurc = eaurc / at_random if np.ptp(losses) else np.nan
    return LossEvaluation(float(risk[-1]), float(risk.mean()), eaurc, naurc, curve)
