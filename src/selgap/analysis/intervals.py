"""95% intervals: over seeds, over rows, and for a difference over both."""

from collections.abc import Sequence

import numpy as np

from selgap.checks import Array


def over_draws(draws: Sequence[float] | Array) -> tuple[float, float]:
    """The percentile interval. Draws in which the quantity is undefined are left out."""
    values = np.asarray(draws, float)
    values = values[np.isfinite(values)]
    if not len(values):
        return np.nan, np.nan
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)


def over_seeds(values: Sequence[float] | Array) -> tuple[float, float]:
    """Student's t interval for the mean."""
    from scipy.special import stdtrit

    mean, count = np.mean(values), len(values)
    half = stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count)
    return float(mean - half), float(mean + half)


def resample_seeds(before: Array, after: Array, paired: bool) -> tuple[Array, Array]:
    """From two (seeds, row draws) tables, draws of each side's mean over both seeds and rows.

    Both sides draw the same seeds if `paired`.
    """
    rng = np.random.default_rng(0)
    first = rng.integers(len(before), size=before.shape)
    second = first if paired else rng.integers(len(after), size=after.shape)
    return _with_seeds(before, first), _with_seeds(after, second)


def _with_seeds(table: Array, seeds: Array) -> Array:
    from scipy.special import ndtri, stdtrit

    count, by_seed = len(table), table.mean(axis=1)
    if count == 1:
        return table[0]
    # A plain resample of five seeds finds an effect in 14% of null cases. Widen it to Student's.
    widening = np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.975) / ndtri(0.975)
    return table.mean(axis=0) + widening * (by_seed[seeds].mean(axis=0) - by_seed.mean())
