"""How far confidence lies from accuracy."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from selgap import checks
from selgap.analysis.curves import top_means
from selgap.checks import Array
from selgap.errors import InputError


def ece(confidence: ArrayLike, correct: ArrayLike, bins: int = 10) -> float:
    """Measure the expected calibration error: how far confidence lies from accuracy.

    Parameters
    ----------
    confidence : array-like of shape (rows,)
        The probability that the model gives to each of its predictions.
    correct : array-like of bool
        Whether each prediction is right.
    bins : int
        The number of equal-width bins `(low, high]`. A confidence of 0 falls in the first.

    Returns
    -------
    float
        The mean of `abs(accuracy - confidence)` over the bins, weighted by their rows.

    References
    ----------
    Naeini, Cooper and Hauskrecht (2015). Guo et al. (2017), On Calibration of Modern Neural
    Networks.

    Examples
    --------
    >>> import selgap
    >>> round(selgap.ece([0.9] * 4, [True, True, True, False]), 2)  # 90% sure, 75% right
    0.15
    """
    confidence = checks.probabilities(confidence, "confidence")
    correct = checks.flags(correct, "correct")
    checks.same_rows(confidence=confidence, correct=correct)
    if not isinstance(bins, Integral) or bins < 1:
        raise InputError(f"bins is {bins!r}, but it must be a whole number from 1.")
    return binned_error(bin_of(confidence, bins), correct - confidence)


def bin_of(confidence: Array, bins: int) -> Array:
    return np.searchsorted(np.arange(1, bins) / bins, confidence, "left")


def binned_error(bin_index: Array, surplus: Array) -> float:
    """ECE from each row's bin and its `correct - confidence`."""
    return float(abs(np.bincount(bin_index, surplus)).sum() / len(surplus))


def reliability(confidence: Array, correct: Array, bins: int) -> dict[str, Array]:
    """By bin: its rows, and their sums of confidence and of correctness. Sums pool over seeds."""
    index = bin_of(confidence, bins)
    weights = {"bin_rows": None, "bin_confidence": confidence, "bin_correct": correct}
    return {name: np.bincount(index, weight, bins) for name, weight in weights.items()}


def equal_mass_ece(confidence: Array, correct: Array, bins: int) -> float:
    """ECE over bins of equal size. A tie across an edge is shared between its bins.

    See Nixon et al. (2019).
    """
    accepted = np.arange(len(correct) + 1)
    totals = np.append(0, top_means(correct - confidence, confidence)) * accepted
    at_edges = np.interp(np.linspace(0, len(correct), bins + 1), accepted, totals)
    return float(abs(np.diff(at_edges)).sum() / len(correct))


def classwise_ece(probabilities: Array, labels: Array, bins: int) -> float:
    """The mean over the classes of the ECE of that class's probability.

    See Kull et al. (2019).
    """
    classes = np.arange(probabilities.shape[1])
    cells = bin_of(probabilities, bins) + bins * classes
    return binned_error(cells.ravel(), ((labels[:, None] == classes) - probabilities).ravel())


def brier(probabilities: Array, labels: Array) -> float:
    """The squared error of the probabilities, summed over the classes (Brier, 1950)."""
    truth = labels[:, None] == np.arange(probabilities.shape[1])
    return float(((probabilities - truth) ** 2).sum(axis=1).mean())


def multicalibration_error(confidence: Array, correct: Array, weights: list[Array]) -> float:
    """The largest `|mean((correct - confidence) w)|` over the given weights in [-1, 1].

    See Hébert-Johnson et al. (2018).
    """
    return max(abs(float(np.mean((correct - confidence) * weight))) for weight in weights)
