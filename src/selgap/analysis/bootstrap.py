"""A Poisson bootstrap over rows, whose draws are paired wherever the rows are the same."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from selgap.analysis.calibration import bin_of
from selgap.analysis.curves import areas
from selgap.checks import Array

_BLOCK_ENTRIES = 1 << 19
# The Poisson distribution of mean 1, looked up by 16 random bits.
_CUMULATIVE = np.cumsum([1 / math.e / math.factorial(count) for count in range(12)])
_POISSON = _CUMULATIVE.searchsorted((np.arange(1 << 16) + 0.5) / (1 << 16)).astype(np.int32)


def weights(ids: Array, draws: int, population: Array | None = None) -> Iterator[Array]:
    """How often each row is drawn: blocks with one column a draw, seeded by the set of ids.

    Any two models on the same rows therefore get the same samples, in whatever order they hold
    them, and their draws can be subtracted as pairs. Subsets of one `population` of ids get
    their share of its samples, and so are paired too. Other rows get independent samples.
    """
    population = np.sort(ids if population is None else population)
    places = population.searchsorted(ids)
    digest = hashlib.sha256("\n".join(map(str, population.tolist())).encode()).digest()
    source = np.random.PCG64(int.from_bytes(digest[:8]))
    step = max(1, _BLOCK_ENTRIES // len(population) // 4) * 4
    for done in range(0, draws, step):
        bits = source.random_raw((len(population), step // 4)).take(places, axis=0)
        block = _POISSON.take(bits.view(np.uint16)[:, : draws - done])
        if len(ids) < 50:  # a sample can miss a few rows altogether
            block[:, ~block.any(axis=0)] = 1
        yield block


def resamples(ids: Array, draws: int, population: Array | None = None) -> Iterator[Array]:
    """The samples of `weights`, as row indices."""
    for block in weights(ids, draws, population):
        yield from (np.repeat(np.arange(len(ids)), column) for column in block.T)


def area_draws(scores: Array, correct: Array, blocks: Iterable[Array]) -> dict[str, Array]:
    """Every area under each column of weights, without sorting again for each."""
    marks = np.unique(-scores[~correct])
    place = marks.searchsorted(-scores)
    on_mark = place != marks.searchsorted(-scores, "right")
    # Each error's score has three cells: the correct rows just above it, those at it, its errors.
    tally = _tally(3 * place + on_mark + ~correct, np.ones(len(scores), np.int32), 3 * len(marks))

    def of_block(block: Array) -> dict[str, Array]:
        counts = (tally @ block).astype(np.int64)
        clear, tied, wrong = counts[:-1:3], counts[1::3], counts[2::3]
        so_far = (clear + tied).cumsum(axis=0)
        return areas(so_far - tied, tied, wrong, so_far[-1:].sum(axis=0) + counts[-1])

    return by_name(map(of_block, blocks))


def ece_draws(confidence: Array, correct: Array, bins: int, blocks: Iterable[Array]) -> Array:
    tally = _tally(bin_of(confidence, bins), correct - confidence, bins)
    return np.concatenate([abs(tally @ block).sum(axis=0) / block.sum(axis=0) for block in blocks])


def by_name(draws: Iterable[Mapping[str, Any]]) -> dict[str, Array]:
    drawn = list(draws)
    return {name: np.hstack([draw[name] for draw in drawn]) for name in drawn[0]}


def _tally(cells: Array, values: Array, last: int) -> Any:
    """The matrix that sums weighted `values` by cell."""
    from scipy.sparse import csr_array

    return csr_array((values, (cells, np.arange(len(cells)))), shape=(last + 1, len(cells)))
