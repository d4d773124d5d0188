"""Curves over coverage, of accuracy or of a loss, with their areas. All are exact under ties."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from selgap import checks
from selgap.checks import Array
from selgap.errors import InputError

AREAS = ("accuracy", "aurc", "eaurc", "naurc", "augrc", "auroc", "aupr")


@dataclass(frozen=True, eq=False)
class Curve:
    """One entry for each number of accepted rows, from 1 to all."""

    coverage: Array
    accuracy: Array
    oracle: Array

    @property
    def gap(self) -> Array:
        return np.maximum(self.oracle - self.accuracy, 0)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How well a score ranks. An undefined quantity, such as AUROC without errors, is NaN."""

    accuracy: float
    aurc: float
    eaurc: float
    naurc: float
    augrc: float
    auroc: float
    aupr: float
    _right: Array = field(repr=False)
    _wrong: Array = field(repr=False)

    @cached_property
    def curve(self) -> Curve:
        accepted, errors = self._points
        each = np.arange(1, accepted[-1] + 1)
        expected = np.interp(each, np.append(0, accepted), np.append(0, errors))
        return Curve(each / len(each), 1 - expected / each, oracle(len(self._right), len(each)))

    def coverage_at_risk(self, risk: float) -> float:
        """The most that a threshold accepts with an error rate of at most `risk`, else 0."""
        accepted, errors = self._points
        return float(accepted[errors / accepted <= risk + 1e-12].max(initial=0) / accepted[-1])

    def risk_at_coverage(self, coverage: float) -> float:
        """The error rate at the highest threshold that accepts at least `coverage`."""
        if not 0 < coverage <= 1:
            raise InputError(f"coverage is {coverage}, but it must lie above 0 and up to 1.")
        accepted, errors = self._points
        return float((errors / accepted)[accepted / accepted[-1] >= coverage - 1e-12][0])

    @cached_property
    def _points(self) -> tuple[Array, Array]:
        return operating_points(np.concatenate([self._right, self._wrong]), self._wrong)[1:]


def evaluate(scores: ArrayLike, correct: ArrayLike) -> Evaluation:
    """Measure how well a score ranks the right predictions above the wrong ones.

    Tied rows are averaged over all their orders, so the order of the rows never matters.

    Parameters
    ----------
    scores : array-like of shape (rows,)
        The score of each prediction, higher where the model is surer.
    correct : array-like of bool
        Whether each prediction is right.

    Returns
    -------
    Evaluation
        The `accuracy`, the `curve`, and the areas `aurc`, `eaurc`, `naurc`, `augrc`, `auroc` and
        `aupr`. `eaurc` is the area of the gap to the oracle, and is 0 for a perfect ranking.
        The curve has the arrays `coverage`, `accuracy`, `oracle` and `gap`.

    References
    ----------
    E-AURC: Geifman, Uziel and El-Yaniv (2019). NAURC: Cattelan and Silva (2024). AUGRC: Traub
    et al. (2024).

    Examples
    --------
    >>> import selgap
    >>> result = selgap.evaluate([0.9, 0.8, 0.7, 0.6], [True, False, True, False])
    >>> round(result.eaurc, 3), result.coverage_at_risk(0.1)
    (0.125, 0.25)
    """
    scores, correct = checks.numbers(scores, "scores"), checks.flags(correct, "correct")
    checks.same_rows(scores=scores, correct=correct)
    # Two plain sorts cost a third of one argsort, and only the errors' places matter.
    right, wrong = scores.compress(correct), scores.compress(~correct)
    right.sort()
    wrong.sort()
    marks, counts = _runs(wrong)
    below = right.searchsorted(marks)
    tied = np.zeros_like(below)
    if len(right):
        shared = np.flatnonzero(right.take(below, mode="clip") == marks)
        tied[shared] = right.searchsorted(marks[shared], "right") - below[shared]
    above = len(right) - below - tied
    area_of = areas(above[::-1], tied[::-1], counts[::-1], np.array(len(right)))
    return Evaluation(**{name: float(area_of[name]) for name in AREAS}, _right=right, _wrong=wrong)


def operating_points(scores: Array, of_errors: Array) -> tuple[Array, Array, Array]:
    """Each distinct score from the highest down, with the rows and the errors at or above it."""
    thresholds, sizes = (values[::-1] for values in _runs(np.sort(scores)))
    errors = len(of_errors) - np.sort(of_errors).searchsorted(thresholds)
    return thresholds, np.cumsum(sizes), errors


def areas(above: Array, tied: Array, wrong: Array, hits: Array) -> dict[str, Array]:
    """Every area, from counts at each score that an error has, from the highest down.

    They count the correct rows `above` and `tied` at that score, and the `wrong` rows at it.
    `hits` is the number of all correct rows. A second axis holds bootstrap draws.
    """
    errors = wrong.sum(axis=0)
    rows = hits + errors
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, rows.max() + 1)))
    wrong_above = wrong.cumsum(axis=0, dtype=wrong.dtype) - wrong
    start, size, weights = (above + wrong_above).astype(np.intp), tied + wrong, wrong.astype(float)

    def over_errors(values: Array) -> Array:
        return np.einsum("i...,i...->...", weights, values)

    with np.errstate(divide="ignore", invalid="ignore"):
        # An error in place p adds 1/k to the risk at each k from p, and p is uniform in its tie.
        summed = harmonic * np.arange(len(harmonic))
        passed = summed.take(start + size) - summed.take(start)
        passed /= np.maximum(size, 1)
        aurc = (errors * (harmonic[rows] + 1) - over_errors(passed)) / rows
        best = (errors - hits * (harmonic[rows] - harmonic[hits])) / rows
        auroc = over_errors(2 * above + tied) / (2 * hits * errors)
        mixed, accuracy = hits * errors > 0, hits / rows
        eaurc = np.where(mixed & (auroc < 1), np.maximum(aurc - best, 0), 0)
        precision = (errors.astype(wrong.dtype) - wrong_above) / np.maximum(rows - start, 1)
        misranked = np.where(mixed, 1 - auroc, 0) * accuracy * (1 - accuracy)
        return {
            "accuracy": accuracy,
            "aurc": best + eaurc,
            "eaurc": eaurc,
            "naurc": eaurc / (errors / rows - best),
            "augrc": misranked + (1 - accuracy) ** 2 / 2,
            "auroc": auroc,
            "aupr": np.where(mixed, over_errors(precision) / errors, np.nan),
        }


def thinned_places(count: int, most: int = 200) -> Array:
    """Where to draw a curve of `count` entries."""
    return np.unique(np.ceil(np.arange(1, most + 1) / most * count).astype(int)) - 1


def _runs(ordered: Array) -> tuple[Array, Array]:
    """The distinct values of a sorted array, and how often each occurs."""
    starts = np.flatnonzero(np.append(len(ordered) > 0, ordered[1:] != ordered[:-1]))
    return ordered[starts], np.diff(starts, append=len(ordered))


def top_means(values: Array, scores: Array, weights: Array | None = None) -> Array:
    """The mean of `values` over the k rows with the highest scores, for each k from 1.

    With `weights`, an entry is that fraction of a row.
    """
    weights = np.ones(len(values)) if weights is None else weights
    # Sorting by value within a tie makes even the rounding independent of the row order.
    order = np.lexsort((weights, values, -scores))
    scores = scores[order]
    ends = np.append(scores[1:] != scores[:-1], True)
    rows = np.append(0, np.cumsum(weights[order])[ends])
    totals = np.append(0, np.cumsum((weights * values)[order])[ends])
    accepted = np.arange(1, round(rows[-1]) + 1)
    return np.interp(accepted, rows, totals) / accepted


def oracle(right: float, rows: int) -> Array:
    """The accuracy at each k of a ranking that puts all `right` correct rows first."""
    return np.minimum(1, right / np.arange(1, rows + 1))


def ranks(scores: Array) -> tuple[Array, Array]:
    """For each row, how many rows score higher, and how many share its score."""
    _, block, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - sizes)[block], sizes[block]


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
