"""Temperature scaling, by safeguarded Newton steps on the inverse temperature."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from selgap import checks
from selgap.checks import Array

# The search range of the temperature, in units of the logits' own spread.
_COLDEST, _HOTTEST = 1e-4, 1e4
_BLOCK_ENTRIES = 1 << 16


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
    top = logits.max(axis=1).astype(np.float64)
    shortfall = float(np.mean(top - of_label))
    if shortfall == 0:
        warnings.warn(
            "Every row is right, so the likelihood would drive the temperature to 0. "
            "It is left at 1: fit it on more rows.",
            stacklevel=2,
        )
        return 1.0

    spread = float(np.median((top - of_label)[top > of_label]))
    low, high = 1 / (_HOTTEST * spread), 1 / (_COLDEST * spread)
    if _moments(logits, top, low)[0] + shortfall >= 0:
        warnings.warn(
            "The logits do no better than a uniform guess, so the likelihood would drive the "
            "temperature to infinity. It is capped: check that the labels match the columns.",
            stacklevel=2,
        )
        return 1 / low

    inverse = 1 / spread
    for _ in range(100):
        mean, variance = _moments(logits, top, inverse)
        slope = mean + shortfall
        low, high = (low, inverse) if slope > 0 else (inverse, high)
        step = slope / variance if variance > 0 else np.inf
        if abs(step) <= 1e-10 * inverse or high - low <= 1e-12 * inverse:
            break
        inverse = inverse - step if low < inverse - step < high else (low * high) ** 0.5
    return 1 / inverse


def _moments(logits: Array, top: Array, inverse: float) -> tuple[float, float]:
    """The mean and variance of `logits - top` under the softmax, averaged over the rows."""
    mean = variance = 0.0
    step = max(1, _BLOCK_ENTRIES // logits.shape[1])
    for start in range(0, len(logits), step):
        shifted = logits[start : start + step] - top[start : start + step, None]
        np.maximum(shifted, -700 / inverse, out=shifted)  # weighs nothing, and -inf * 0 is NaN
        weights = np.exp(shifted * inverse)
        total = weights.sum(axis=1)
        weights *= shifted
        first = weights.sum(axis=1) / total
        mean += first.sum()
        variance += (np.einsum("ij,ij->i", weights, shifted) / total - first**2).sum()
    return float(mean / len(logits)), float(variance / len(logits))
