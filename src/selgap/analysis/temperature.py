"""Temperature scaling, by safeguarded Newton steps on the inverse temperature."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from selgap import checks
from selgap.analysis.scores import blocks
from selgap.checks import Array
from selgap.predictions import Predictions

# The search range of the temperature, in units of the logits' own spread.
_COLDEST, _HOTTEST = 1e-4, 1e4
_SAMPLE_ENTRIES = 1 << 21


def fit_temperature(logits: ArrayLike, labels: ArrayLike) -> float:
    """Find the temperature by which to divide the logits, so that they are calibrated.

    It warns where no finite temperature is best, as when every prediction is right.

    Parameters
    ----------
    logits : array-like of shape (rows, classes)
        The outputs on rows that the model was not trained on. `-inf` marks an absent option.
    labels : array-like of int
        The true class of each row, counted from 0.

    Returns
    -------
    float
        The `T > 0` that minimises the negative log-likelihood of `softmax(logits / T)`. A value
        above 1 means that the model was too sure.

    References
    ----------
    Guo et al. (2017), On Calibration of Modern Neural Networks.

    Examples
    --------
    >>> import selgap
    >>> round(selgap.fit_temperature([[2, 0]] * 4, [0, 0, 0, 1]), 2)
    1.82
    """
    logits = checks.logits(logits)
    labels = checks.classes(labels, "labels", logits.shape[1])
    checks.same_rows(logits=logits, labels=labels)
    of_label = logits[np.arange(len(labels)), labels].astype(np.float64)
    checks.refuse(
        np.isneginf(of_label),
        labels,
        "labels",
        "that class has logit -inf (floor probabilities at 1e-12 before taking their log)",
    )
    if logits[:100].min() >= 0 and np.allclose(logits[:100].sum(axis=1), 1, atol=0.01):
        warnings.warn(
            "These logits look like probabilities: they are positive and sum to 1. If they are, "
            "give their logarithms.",
            stacklevel=2,
        )
    top = logits.max(axis=1)
    shortfall = top - of_label
    if not shortfall.any():
        warnings.warn(
            "Every row is right, so the likelihood would drive the temperature to 0. "
            "It is left at 1: fit it on more rows.",
            stacklevel=2,
        )
        return 1.0

    spread = float(np.median(shortfall[shortfall > 0]))
    low, high, inverse = 1 / (_HOTTEST * spread), 1 / (_COLDEST * spread), 1 / spread
    # A sample brings the search so close that all rows are read only about twice.
    for step in dict.fromkeys([-(-logits.size // _SAMPLE_ENTRIES), 1]):
        inverse = _solve(logits[::step], top[::step], shortfall.mean(), inverse, low, high)
    if inverse < 1.001 * low:
        warnings.warn(
            "The logits do no better than a uniform guess, so the likelihood would drive the "
            "temperature to infinity. It is capped: check that the labels match the columns.",
            stacklevel=2,
        )
    return float(1 / inverse)


def temperature_of(rows: Predictions) -> float:
    """A row from outside the classes has no likelihood, and is left out."""
    inside = rows.inside()
    return fit_temperature(inside.need_logits(), inside.labels)


def _solve(
    logits: Array, top: Array, shortfall: float, inverse: float, low: float, high: float
) -> float:
    """Where the softmax expects a logit to fall as far short of the top as the labels' do."""
    # A Newton step leaves an error of about its own square.
    tolerance = 1e-6 if logits.dtype == np.float64 else 1e-3
    while high - low > 1e-9 * low:
        mean, variance = _moments(logits, top, float(inverse))
        slope = mean + shortfall
        low, high = (low, inverse) if slope > 0 else (inverse, high)
        step = slope / variance if variance > 0 else np.inf
        if abs(step) <= tolerance * inverse:
            return inverse - step
        inverse = inverse - step if low < inverse - step < high else (low * high) ** 0.5
    return inverse


def _moments(logits: Array, top: Array, inverse: float) -> tuple[float, float]:
    """The mean and variance of `logits - top` under the softmax, averaged over the rows."""
    mean = variance = 0.0
    precision = np.promote_types(logits.dtype, np.float32)
    for part in blocks(logits):
        shifted = np.subtract(logits[part], top[part, None], dtype=precision)
        shifted *= inverse
        np.maximum(shifted, -70, out=shifted)  # weighs nothing, and -inf * 0 is NaN
        weights = np.exp(shifted)
        total = np.einsum("ij->i", weights).astype(np.float64)
        weights *= shifted
        first = np.einsum("ij->i", weights) / total
        mean += first.sum()
        variance += (np.einsum("ij,ij->i", weights, shifted) / total - first**2).sum()
    return mean / len(logits) / inverse, variance / len(logits) / inverse**2
