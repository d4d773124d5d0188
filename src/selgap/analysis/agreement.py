"""Whether two opinions on the same rows agree beyond chance, with their classes in one order."""

import numpy as np

from selgap.checks import Array

CLEAR = 3.0  # in standard errors
_FEWEST_OF_A_CLASS = 5


def agreement(first: Array, second: Array) -> tuple[float, float]:
    """The correlation of two tables by class, and how many standard errors it lies above chance.

    A table that never varies cannot show a wrong order of the rows, and counts as agreeing.
    """
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    ours, theirs, classes = (first**2).mean(axis=0), (second**2).mean(axis=0), first.shape[1]
    if ours @ theirs < 1e-20:
        return 1.0, np.inf
    covariance = (first * second).sum(axis=1).mean()
    error = np.sqrt(ours @ theirs * classes / (classes - 1) / len(first))
    return float(covariance / np.sqrt(ours.sum() * theirs.sum())), float(covariance / error)


def swapped(true: Array, given: Array, classes: int) -> list[tuple[int, int]]:
    """Each class whose rows get one other class, where that pattern is a clear permutation."""
    inside = true >= 0
    pairs, counts = np.unique(true[inside] * classes + given[inside], return_counts=True)
    rows, columns = np.divmod(pairs, classes)
    sizes = np.bincount(rows, counts, classes)
    right = np.bincount(rows, counts * (rows == columns), classes)
    if classes == 2 and sizes.min() >= _FEWEST_OF_A_CLASS:  # whatever the model's threshold
        moved, shares = {0: 1, 1: 0}, 1 - right / sizes
    else:
        is_usual = (counts > 0.4 * sizes[rows]) & (counts > 2 * right[rows])
        is_usual &= sizes[rows] >= _FEWEST_OF_A_CLASS
        moved = dict(zip(rows[is_usual].tolist(), columns[is_usual].tolist(), strict=True))
        shares = np.zeros(classes)
        np.maximum.at(shares, rows[is_usual], (counts / sizes[rows])[is_usual])
        # A weak class that is mistaken for a strong one is no permutation: the other keeps its own.
        while (kept := {a: b for a, b in moved.items() if a in moved.values()}) != moved:
            moved = kept
    if not (places := list(moved)):
        return []
    gain = (shares[places] - right[places] / sizes[places]).mean()
    error = np.sqrt((1 / sizes[places]).sum()) / len(places)
    return list(moved.items()) if gain > max(0.2, 4 * error) else []
