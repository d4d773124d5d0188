"""A Poisson bootstrap over rows, whose draws are paired wherever the rows are the same."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from selgap.analysis.calibration import bin_of, ece, reliability
from selgap.analysis.curves import AREAS, areas, evaluate
from selgap.analysis.fitted import sample
from selgap.analysis.intervals import Drawn, Estimate, ece_bias, share
from selgap.checks import Array

_BLOCK_ENTRIES = 1 << 19
_ROWS, _ERRORS, _SLOW_DRAWS = 20_000, 2000, 200
# The Poisson distribution of mean 1, looked up by 16 random bits.
_CUMULATIVE = np.cumsum([1 / math.e / math.factorial(count) for count in range(12)])
_POISSON = _CUMULATIVE.searchsorted((np.arange(1 << 16) + 0.5) / (1 << 16)).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The rows with these `ids`, resampled. All that it measures gets the same samples.

    Rows that share an id are copies, and are drawn together. Of more than `most_rows`, it works
    on m of the n, and scales their deviations by sqrt(m / n).
    """

    ids: Array
    draws: int
    population: Array | None = None
    most_rows: int | None = None

    @classmethod
    def bounded(cls, correct: Array, clusters: Array | None = None) -> Self:
        """At a cost that does not grow with the rows, but with enough of the rarer outcome."""
        count, rarer = len(correct), max(1, min(correct.sum(), (~correct).sum()))
        rows = min(count, max(_ROWS, _ERRORS * count // rarer))
        ids = np.arange(count) if clusters is None else clusters
        return cls(ids, int(np.clip(4e6 // rows, 400 if rows < 2e5 else 200, 1000)), most_rows=rows)

    @cached_property
    def copies(self) -> float:
        """The size of a random row's cluster. So many rows may tell no more than one."""
        sizes = np.bincount(self._units)
        return float(sizes @ sizes / sizes.sum())

    def share(self, count: int, total: int) -> Estimate:
        estimate = share(count / self.copies, total / self.copies)
        return replace(estimate, value=count / total) if total else estimate

    def areas(self, scores: Array, correct: Array) -> dict[str, Drawn]:
        def measure(rows: Array) -> dict[str, float]:
            evaluation = evaluate(scores[rows], correct[rows])
            return {name: getattr(evaluation, name) for name in AREAS}

        rows, blocks = self._weighted
        return self._drawn(measure, rows, area_draws(scores[rows], correct[rows], blocks), ~correct)

    def ece(self, confidence: Array, correct: Array, bins: int) -> Drawn:
        def measure(rows: Array) -> dict[str, float]:
            return {"ece": ece(confidence[rows], correct[rows], bins)}

        rows, blocks = self._weighted
        draws = {"ece": ece_draws(confidence[rows], correct[rows], bins, blocks)}
        bias = ece_bias(reliability(confidence, correct, bins), self.copies)
        return replace(self._drawn(measure, rows, draws, ~correct)["ece"], bias=(bias, 0))

    def of(
        self, measure: Callable[[Array], Mapping[str, float]], wrong: Array | None = None
    ) -> dict[str, Drawn]:
        """Of any function of row indices. That is much slower, so it gets fewer draws."""
        rows = self._sample(self.most_rows and _ROWS)
        samples = resamples(self.ids[rows], min(self.draws, _SLOW_DRAWS), self.population)
        return self._drawn(measure, rows, by_name(measure(rows[at]) for at in samples), wrong)

    @cached_property
    def _units(self) -> Array:
        return np.unique(self.ids, return_inverse=True)[1]

    @cached_property
    def _weighted(self) -> tuple[Array, list[Array]]:
        rows = self._sample(self.most_rows)
        return rows, [
            w.astype(np.int8) for w in weights(self.ids[rows], self.draws, self.population)
        ]

    def _sample(self, most: int | None) -> Array:
        units, count = np.arange(self._units.max() + 1), len(self.ids)
        chosen = sample(units, max(2, len(units) * (most or count) // count))
        return np.flatnonzero(np.isin(self._units, chosen))

    def _drawn(
        self,
        measure: Callable[[Array], Mapping[str, float]],
        rows: Array,
        draws: dict[str, Array],
        wrong: Array | None,
    ) -> dict[str, Drawn]:
        whole = measure(np.arange(len(self.ids)))
        if len(rows) < len(self.ids):
            scale, part = np.sqrt(len(rows) / len(self.ids)), measure(rows)
            draws = {name: whole[name] + scale * (draws[name] - part[name]) for name in whole}
        counts = () if wrong is None else (len(wrong) / self.copies, wrong.sum() / self.copies)
        return {name: Drawn(value, draws[name], *counts) for name, value in whole.items()}


def weights(ids: Array, draws: int, population: Array | None = None) -> Iterator[Array]:
    """How often each row is drawn: blocks with one column a draw, seeded by the set of ids.

    Any two models on the same rows therefore get the same samples, in whatever order they hold
    them, and their draws can be subtracted as pairs. Subsets of one `population` of ids get
    their share of its samples, and so are paired too. Other rows get independent samples.
    """
    population = np.unique(ids if population is None else population)
    places = population.searchsorted(ids)
    digest = hashlib.sha256("\n".join(map(str, population.tolist())).encode()).digest()
    source = np.random.PCG64(int.from_bytes(digest[:8]))
    step = max(1, _BLOCK_ENTRIES // max(len(population), len(ids)) // 4) * 4
    is_small = np.count_nonzero(np.bincount(places)) < 50
    in_order = np.array_equal(places, np.arange(len(population)))
    for done in range(0, draws, step):
        bits = source.random_raw((len(population), step // 4))
        bits = bits if in_order else bits.take(places, axis=0)
        block = _POISSON.take(bits.view(np.uint16)[:, : draws - done])
        if is_small:  # a sample can miss a few rows altogether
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
    kind = np.where(place < len(marks), on_mark * 1 + ~correct, 2)
    tally = _tally(kind * len(marks) + place, np.ones(len(scores), np.int32), 3 * len(marks))

    def of_block(block: Array) -> dict[str, Array]:
        counts = tally @ block
        clear, tied, wrong = np.split(counts[:-1], 3)
        so_far = (clear + tied).cumsum(axis=0, dtype=np.int32)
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
