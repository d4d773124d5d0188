"""95% intervals over rows, at a cost that does not grow with the file."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from selgap.analysis import bootstrap
from selgap.analysis.calibration import ece
from selgap.analysis.curves import AREAS, evaluate
from selgap.analysis.fitted import sample
from selgap.analysis.intervals import over_draws
from selgap.checks import Array

BINS = 10
_ROWS, _ERRORS = 20_000, 2000


class Bootstrap:
    """Each method gives, by draw, how far a figure strays from its value. The draws are paired.

    A large file is bootstrapped on a sample of m of its n rows, and the deviations are scaled by
    sqrt(m / n). For the areas, the sample grows until it holds enough of the rarer outcome.
    """

    def __init__(self, correct: Array) -> None:
        self._all, rarer = len(correct), max(1, min(correct.sum(), (~correct).sum()))
        self._rows = sample(np.arange(self._all), max(_ROWS, _ERRORS * self._all // rarer))

    def areas(self, scores: Array, correct: Array) -> dict[str, Array]:
        scores, correct = scores[self._rows], correct[self._rows]
        draws, found = (
            bootstrap.area_draws(scores, correct, self._weights()),
            evaluate(scores, correct),
        )
        return {name: self._scaled(draws[name] - getattr(found, name), scores) for name in AREAS}

    def ece(self, confidence: Array, correct: Array) -> Array:
        confidence, correct = confidence[self._rows], correct[self._rows]
        draws = bootstrap.ece_draws(confidence, correct, BINS, self._weights())
        return self._scaled(draws - ece(confidence, correct, BINS), correct)

    def of(self, measure: Callable[[Array], Mapping[str, float]]) -> dict[str, Array]:
        """Of any function of row indices, in fewer draws."""
        rows = sample(np.arange(self._all), _ROWS)
        draws = bootstrap.by_name(measure(rows[drawn]) for drawn in bootstrap.resamples(rows, 200))
        return {name: self._scaled(draws[name] - at, rows) for name, at in measure(rows).items()}

    def _weights(self) -> Iterator[Array]:
        return bootstrap.weights(self._rows, int(np.clip(5e7 // len(self._rows), 200, 1000)))

    def _scaled(self, deviations: Array, rows: Array) -> Array:
        return deviations * np.sqrt(len(rows) / self._all)


def interval(
    value: float, deviations: Array, lowest: float = -np.inf, highest: float = np.inf
) -> list[float]:
    return np.clip(value + np.array(over_draws(deviations)), lowest, highest).tolist()


def estimate(value: float, deviations: Array, *limits: float) -> dict[str, object]:
    return {"value": value, "interval": interval(value, deviations, *limits)}


def share(count: int, total: int) -> dict[str, object]:
    """With Clopper and Pearson's exact interval."""
    from scipy.special import betaincinv

    if not total:
        return {"value": np.nan, "interval": [np.nan, np.nan]}
    low = betaincinv(count, total - count + 1, 0.025) if count else 0.0
    high = betaincinv(count + 1, total - count, 0.975) if count < total else 1.0
    return {"value": count / total, "interval": [low, high]}
