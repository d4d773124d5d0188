"""Curves and areas where errors cost unequally."""

from dataclasses import dataclass

import numpy as np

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


def evaluate_loss(scores: Array, losses: Array) -> LossEvaluation:
    """Judge `scores` against an oracle that accepts the rows by ascending loss."""
    losses = losses.astype(np.float64)
    risk, oracle = top_means(losses, scores), top_means(losses, -losses)
    rounding = 1e-12 * abs(losses).max()
    risk = np.where(risk - oracle > rounding, risk, oracle)
    curve = LossCurve(np.arange(1, len(risk) + 1) / len(risk), risk, oracle)
    eaurc, at_random = float(curve.gap.mean()), float(risk[-1] - oracle.mean())
    naurc = eaurc / at_random if np.ptp(losses) else np.nan
    return LossEvaluation(float(risk[-1]), float(risk.mean()), eaurc, naurc, curve)
