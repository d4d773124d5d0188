"""95% intervals: over seeds, over rows, and for a difference over both."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from selgap.checks import Array


def resamples(ids: Array, draws: int, population: Array | None = None) -> Iterator[Array]:
    """Bootstrap samples of row indices, seeded by the set of ids.

    Any two models on the same rows therefore get the same samples, in whatever order they hold
    them, and their draws can be subtracted as pairs. Subsets of one `population` of ids get
    their share of its samples, and so are paired too. Other rows get independent samples.
    """
    population = np.sort(ids if population is None else population)
    row_of = np.full(len(population), -1)
    row_of[np.searchsorted(population, ids)] = np.arange(len(ids))
    digest = hashlib.sha256("\n".join(map(str, population.tolist())).encode()).digest()
    rng = np.random.default_rng(int.from_bytes(digest[:8]))
    for _ in range(draws):
        rows = row_of[rng.integers(len(population), size=len(population))]
        # A sample can miss a subset of a few rows altogether.
        yield rows[rows >= 0] if rows.max() >= 0 else np.arange(len(ids))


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
