"""Whether two samples come from one distribution: by their MMD, or by their scores alone."""

import numpy as np
from scipy.special import kolmogorov

from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import Predictions


def mmd_test(
    source: Predictions, shifted: Predictions, rows: int = 1000, permutations: int = 999
) -> tuple[float, float]:
    """The unbiased squared MMD and its p-value, on the features, else logits or confidence.

    The kernel is Gaussian, with the median squared distance as its width. Each side gives up to
    `rows` rows, and no id serves both: an image and its corruption are not independent.

    See Gretton et al. (2012).
    """
    rng = np.random.default_rng(0)
    first = rng.permutation(np.sort(source.ids))[: min(rows, len(source) // 2)]
    pool = np.setdiff1d(shifted.ids, first)
    if (is_shared := np.isin(pool, source.ids)).any() and not is_shared.all():
        # Shared ids lost a part to the first side. Ids may follow the labels, so the rest must too.
        pool = pool[is_shared | (rng.random(len(pool)) >= len(first) / len(source))]
    second = rng.permutation(pool)[:rows]
    if min(len(first), len(second)) < 2:
        raise InputError("The MMD test needs two or more distinct rows on each side.")
    points = np.vstack([_points(source.with_ids(first)), _points(shifted.with_ids(second))])
    finite = points[np.isfinite(points)]
    points = points.clip(finite.min(initial=0), finite.max(initial=0))
    squares = (points**2).sum(axis=1)
    distances = np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0)
    kernel = np.exp(-distances / (np.median(distances) or 1))
    np.fill_diagonal(kernel, 0)

    m, n = len(first), len(second)
    sides = np.tile(np.arange(m + n) < m, (permutations + 1, 1)).astype(float)
    sides[1:] = rng.permuted(sides[1:], axis=1)
    to_first = sides @ kernel
    within_first = (to_first * sides).sum(axis=1)
    across = to_first.sum(axis=1) - within_first
    within_second = kernel.sum() - within_first - 2 * across
    mmd = within_first / (m * (m - 1)) + within_second / (n * (n - 1)) - 2 * across / (m * n)
    return float(mmd[0]), float(np.mean(mmd >= mmd[0] - 1e-12))


def _points(rows: Predictions) -> Array:
    points = next(p for p in (rows.features, rows.logits, rows.confidence) if p is not None)
    return points.reshape(len(rows), -1).astype(np.float64)


def sketch(scores: Array, most: int = 1000) -> Array:
    """Evenly spaced order statistics, which keep the distribution to within `1 / most`."""
    levels = (np.arange(min(most, len(scores))) + 0.5) / min(most, len(scores))
    return np.sort(scores)[(levels * len(scores)).astype(int)]


def ks_test(sketched: Array, rows: int, scores: Array) -> tuple[float, float]:
    """The Kolmogorov-Smirnov distance of `scores` from the `sketch` of so many rows, and its p."""
    known, new = (np.sort(np.clip(side, -1e300, 1e300, dtype=float)) for side in (sketched, scores))
    # A file of another precision moves a whole tie a little, which is no shift.
    slack = 1e-6 * np.maximum(abs(known), 1)
    above = known.searchsorted(known, "right") / len(known)
    above -= new.searchsorted(known + slack, "right") / len(new)
    below = new.searchsorted(known - slack) / len(new) - known.searchsorted(known) / len(known)
    distance = float(max(above.max(), below.max(), 0))
    return distance, float(kolmogorov(distance * np.sqrt(rows * len(new) / (rows + len(new)))))
