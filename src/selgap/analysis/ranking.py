"""Means over the best-ranked rows, in expectation over every order of tied rows."""

import numpy as np

from selgap.checks import Array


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
