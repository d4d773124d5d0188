"""Telling copies of a row from rows whose outputs merely coincide. Labels play no part."""

from fractions import Fraction

import numpy as np

from selgap.analysis.fitted import sample
from selgap.analysis.scores import blocks
from selgap.checks import Array

_MOST_COPIES = 20  # more suggest a model with few outputs, such as a tree
_EXAMINED = 200


def row_hashes(table: Array) -> Array:
    """Equal for equal rows, and otherwise as good as never."""
    weights = np.random.default_rng(0).integers(1 << 62, size=table.shape[1], dtype=np.uint64)
    hashes = []
    for part in blocks(table):
        bits = (table[part].astype(np.float64) + 0.0).view(np.uint64)  # without -0.0
        hashes.append((bits ^ (bits >> np.uint64(29))) @ (2 * weights + 1))
    return np.concatenate(hashes)


def repeats(table: Array, is_log: bool) -> tuple[Array, Array]:
    """For each row, the first row that equals it; and whether that is too exact to be chance.

    `table` holds logits or a confidence, or if `is_log`, the logs of probabilities.
    """
    _, first, group, sizes = np.unique(
        row_hashes(table), return_index=True, return_inverse=True, return_counts=True
    )
    repeated, is_copy = first[sizes > 1], np.zeros(len(first), bool)
    if len(repeated) and np.median(sizes[sizes > 1]) <= _MOST_COPIES:
        examined = _free_values(table[sample(repeated, _EXAMINED)], is_log)
        # Two of n rows then coincide by chance in about one file of a thousand, for each row.
        if np.median(_digits(examined)) > np.log10(len(table)) + 3 and not _are_shares(examined):
            digits = [
                _digits(_free_values(table[repeated[part]], is_log))
                for part in blocks(table[: len(repeated)])
            ]
            is_copy[sizes > 1] = np.concatenate(digits) > np.log10(len(table))
    if is_copy.any() and _are_leaves(sizes[is_copy]):
        is_copy[:] = False
    return first[group], is_copy[group]


def linked(*groupings: Array) -> Array:
    """For each row, the first row that it is joined to through any of the groupings."""
    rows = np.arange(len(groupings[0]))
    codes = [np.unique(grouping, return_inverse=True)[1] for grouping in groupings]
    first = rows.copy()
    while True:
        before = first
        for code in codes:
            lowest = np.full(code.max() + 1, len(rows))
            np.minimum.at(lowest, code, first)
            first = lowest[code]
        if np.array_equal(first := first[first], before):
            return first


def decimals(values: Array, most: int = 5) -> int | None:
    """To how many decimals they were rounded, if to `most` or fewer."""
    values = values[np.isfinite(values)].astype(np.float64)

    def fits(places: int) -> bool:
        rounded = values.round(places)
        return bool((abs(values - rounded) <= 1e-12 + 1e-7 * abs(rounded)).all())

    return next(filter(fits, range(most + 1))) if fits(most) else None


def _free_values(table: Array, is_log: bool) -> Array:
    """The few values of each row that say the most. A sum of 1 fixes the top probability."""
    values = np.sort(table.astype(np.float64))[:, ::-1][:, :9]
    if is_log:
        return np.exp(values[:, 1:])
    return np.minimum(abs(values), abs(1 - values)) if values.shape[1] == 1 else values


def _digits(values: Array) -> Array:
    """Each row's significant digits, whether it was rounded in decimal or in binary."""
    is_new = np.column_stack([np.ones(len(values), bool), values[:, 1:] != values[:, :-1]])
    counts = is_new & np.isfinite(values) & (abs(values) > 1e-300)
    size, digits = np.where(counts, abs(values), 1), np.full(values.shape, 15.0)
    for base, most in ((10, 12), (2, 24)):
        unit = float(base) ** np.floor(np.log(size) / np.log(base) + 1e-9)
        for places in range(most, 0, -1):
            step = unit / base ** (places - 1)
            # A short decimal may since have passed through float32.
            slack = size * (1e-7 if base == 10 and places < 6 else 1e-13) + np.minimum(
                1e-15, step / 1e3
            )
            fits = abs(size - (size / step).round() * step) <= slack
            digits = np.where(fits, np.minimum(digits, places * np.log10(base)), digits)
    return np.where(counts, digits, 0).sum(axis=1)


def _are_leaves(sizes: Array) -> bool:
    """Boosted trees give precise values, yet the same one to all rows that reach the same leaves.

    Such ties differ widely in size, which copies of rows hardly do.
    """
    return bool((sizes >= 4 * np.median(sizes)).mean() > 0.01)


def _are_shares(values: Array) -> bool:
    """Trees, neighbours and isotonic maps give fractions, such as 3/7, which look precise."""
    firsts = [value for value in values[:30, 0].tolist() if np.isfinite(value)]
    simple = [abs(Fraction(value).limit_denominator(5000) - value) < 1e-12 for value in firsts]
    is_decimal = decimals(values) is not None  # those have been counted as they are
    return not is_decimal and sum(simple) > len(firsts) / 2
