"""Temperature scaling, by safeguarded Newton steps on the inverse temperature."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from selgap import checks
from selgap.analysis.scores import blocks
from selgap.checks import Array

# The search range of the temperature, in units of the logits' own spread.
_COLDEST, _HOTTEST = 1e-4, 1e4
_SAMPLE_ENTRIES = 1 << 21


def fit_temperature(logits: ArrayLike, labels: ArrayLike) -> float:
    """The `T > 0` that minimises the negative log-likelihood of `softmax(logits / T)`.

    A logit of `-inf` is an absent option. Where no finite `T` is best, this warns.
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
