"""95% intervals: over seeds, over rows, and for a difference over both."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from selgap.checks import Array


def resamples(ids: Array, draws: int) -> Iterator[Array]:
    """Bootstrap samples of row indices, seeded by the set of ids.

    Any two models on the same rows therefore get the same samples, in whatever order they hold
    them, and their draws can be subtracted as pairs. Other rows get independent samples.
    """
    order = np.argsort(ids)
    digest = hashlib.sha256("\n".join(map(str, ids[order].tolist())).encode()).digest()
    rng = np.random.default_rng(int.from_bytes(digest[:8]))
    for _ in range(draws):
        yield order[rng.integers(len(ids), size=len(ids))]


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
    """From two (seeds, row draws) tables, each side's mean over seeds drawn anew for each draw.

    Both sides draw the same seeds if `paired`.
    """
    rng = np.random.default_rng(0)
    first = rng.integers(len(before), size=before.shape)
    second = first if paired else rng.integers(len(after), size=after.shape)
    return (
        np.take_along_axis(before, first, axis=0).mean(axis=0),
        np.take_along_axis(after, second, axis=0).mean(axis=0),
    )
