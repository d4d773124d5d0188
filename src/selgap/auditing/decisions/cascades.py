"""The cheapest thresholds for a chain of models that keep one promise.

A rule has a threshold for each tier. NaN skips a tier, which is then not paid for. The fitting rows
list the cheapest rules that keep the promise by a falling margin, and the others test them in turn.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, ndtri

from selgap.analysis.certificates import clustered_tail, midway
from selgap.analysis.learned import smoothed
from selgap.auditing.decisions.candidates import margin_of
from selgap.auditing.decisions.kinds import REGRET
from selgap.auditing.decisions.promises import Promise
from selgap.checks import Array

MOST_TIERS = 6
_MOST_RULES, _MOST_STEPS = 100_000, 120
_MARGINS = np.arange(12, -12, -0.2)  # in standard errors of the certifying rows
_BETWEEN = 2  # further rules between two of the list, which the grid is too coarse for
_CLEAR_GAIN = 0.98


class Tiers(NamedTuple):
    """Tables with a row for each tier and a column for each case. A NaN score is never accepted."""

    scores: Array
    wrong: Array
    prices: Array
    clusters: Array | None = None

    def take(self, rows: Array) -> "Tiers":
        clusters = None if self.clusters is None else self.clusters[rows]
        return Tiers(self.scores[:, rows], self.wrong[:, rows], self.prices[:, rows], clusters)


class Played(NamedTuple):
    """For each case: the tier that answers it or else their number, its cost, and any failure."""

    tier: Array
    cost: Array
    failed: Array
    counted: Array


def fitting_rows(rows: int, tiers: int, promise: Promise) -> int:
    """Few, since the test needs them more. Two tiers under regret leave nothing to search for."""
    has_choice = promise.kind is not REGRET or tiers > 2
    return min(rows // 3, max(300, rows // 10) if has_choice else max(100, rows // 20))


def play(rule: Array, tiers: Tiers, promise: Promise, review_cost: float) -> Played:
    count = len(rule)
    accepted = np.vstack([tiers.scores >= rule[:, None], np.ones(tiers.scores.shape[1], bool)])
    accepted[count - 1] |= promise.kind is REGRET and not np.isnan(rule[-1])
    tier = accepted.argmax(axis=0)
    is_run = (np.arange(count)[:, None] <= tier) & ~np.isnan(rule)[:, None]
    cost = (tiers.prices * is_run).sum(axis=0) + review_cost * (tier == count)
    # Under regret, a row that no tier can score has lost the last model's answer too.
    unanswered = ~tiers.wrong[-1] if promise.kind is REGRET else np.zeros(len(tier), bool)
    failed = np.vstack([_failures(tiers, promise), unanswered])[tier, np.arange(len(tier))]
    return Played(tier, cost, failed, (tier < count) | (promise.kind is REGRET))


def _failures(tiers: Tiers, promise: Promise) -> Array:
    return tiers.wrong & ~tiers.wrong[-1] if promise.kind is REGRET else tiers.wrong


class Search:
    """Every rule on a grid of quantiles, with its cost and its failures on the fitting rows.

    The failures are smoothed, or the cheapest of so many rules would owe its place to luck.
    """

    def __init__(self, fitting: Tiers, promise: Promise, review_cost: float, ratio: float) -> None:
        """`ratio` is the number of certifying rows for each fitting one."""
        self.promise, self.review_cost = promise, review_cost
        count, rows = fitting.scores.shape
        self.steps = min(_MOST_STEPS, int(_MOST_RULES ** (1 / count)) - 1)
        ranking = np.where(np.isnan(fitting.scores), -np.inf, fitting.scores)
        ordered = [np.append(np.sort(own[~np.isnan(own)])[::-1], -np.inf) for own in fitting.scores]
        self._cuts = [midway(own, own) for own in ordered]
        levels = [self._thresholds(tier, np.arange(1, self.steps + 1)) for tier in range(count)]
        # A row is accepted from the step after its bin. No step accepts one that has no score.
        bins = np.array(
            [
                (-own).searchsorted(-scores)
                for own, scores in zip(levels, fitting.scores, strict=True)
            ]
        )
        if promise.kind is REGRET:
            bins[-1] = 0
        is_used = [own > 0 for own in np.indices([self.steps + 1] * count, sparse=True)]
        cost, failed, answered = np.zeros((3, *[self.steps + 1] * count))
        for tier, failures in enumerate(_failures(fitting, promise)):
            chances = smoothed(np.roll(ranking, -tier, 0), failures) if failures.any() else failures
            cost += is_used[tier] * self._summed(bins, tier, fitting.prices[tier], False)
            failed += self._summed(bins, tier, chances, True)
            answered += self._summed(bins, tier, np.ones(rows), True)
        self.cost = (cost + review_cost * (rows - answered)) / rows
        counted = (
            np.full(cost.shape, rows) if promise.kind is REGRET else np.maximum(answered, 1e-9)
        )
        self.rate = (failed / counted).clip(0, 1)
        # Half a failure more keeps a handful of flawless rows from looking safe.
        self.margin = margin_of(
            np.minimum(failed + 0.5 / ratio, counted) * ratio, counted * ratio, promise.allowed
        )
        if promise.kind is REGRET:  # the last tier answers all that reach it
            is_whole = np.where(
                is_used[-1], np.arange(self.steps + 1) == self.steps, answered == rows
            )
            self.cost[~is_whole] = np.inf
        self.used = np.array(np.broadcast_arrays(*is_used))

    def alone(self, tier: int) -> Array:
        """Marks the rules that use no other."""
        return self.used[tier] & (self.used.sum(axis=0) == 1)

    def forecast(self, among: Array, delta: float) -> float:
        """The cost of the rule that the test would end on, if the fitting rows told the truth."""
        costs = self.cost[among & (self.margin >= ndtri(1 - delta))]
        return float(costs.min(initial=np.inf))

    def rules(self, among: Array) -> Iterator[Array]:
        """From the safest to the cheapest."""
        places = np.flatnonzero(among & np.isfinite(self.cost))
        places = places[np.argsort(-self.margin.flat[places], kind="stable")]
        margins, costs = self.margin.flat[places], self.cost.flat[places]
        is_record = costs < np.append(np.inf, np.minimum.accumulate(costs)[:-1])
        ends = (-margins[is_record]).searchsorted(-_MARGINS, "right") - 1
        chosen = places[is_record][np.unique(ends.clip(0))] if len(places) else places
        path = np.column_stack(np.unravel_index(chosen, self.cost.shape)).astype(float)
        yield from map(self._rule, path[:1])
        for before, after in pairwise(path):
            parts = 1 + _BETWEEN * np.array_equal(before > 0, after > 0)
            yield from map(self._rule, np.linspace(before, after, parts + 1)[1:])

    def _rule(self, steps: Array) -> Array:
        return np.array([self._thresholds(tier, steps[[tier]])[0] for tier in range(len(steps))])

    def _thresholds(self, tier: int, steps: Array) -> Array:
        cuts = self._cuts[tier]
        places = np.maximum(steps / self.steps * len(cuts) - 1, 0)
        above, below = cuts[places.astype(int)], cuts[np.ceil(places).astype(int)]
        with np.errstate(invalid="ignore"):
            between = above + (places % 1) * (below - above)
        return np.where(steps > 0, np.where(np.isfinite(between), between, above), np.nan)

    def _summed(self, bins: Array, tier: int, weights: Array, if_accepted: bool) -> Array:
        """For each rule, over the rows that reach this tier, or that it also accepts."""
        shape = [self.steps + 1] * (tier + if_accepted)
        if not shape:
            return np.array(weights.sum())
        cells = np.ravel_multi_index(tuple(bins[: len(shape)]), shape)
        totals = np.bincount(cells, weights, np.prod(shape)).reshape(shape)
        for axis in range(tier):
            totals = np.flip(np.flip(totals, axis).cumsum(axis), axis)
        totals = totals.cumsum(-1) - totals if if_accepted else totals
        return totals.reshape(shape + [1] * (len(bins) - len(shape)))


def certified_rule(
    search: Search, among: Array, tested: Tiers, whole: Tiers | None, delta: float
) -> Array | None:
    """The cheapest that passes, if any. `whole` holds all the rows of the tested rows' clusters."""
    promise, review_cost, passed = search.promise, search.review_cost, []
    if promise.kind is REGRET and (among & search.alone(-1)).any():  # it needs no test
        passed.append(np.append(np.full(len(tested.scores) - 1, np.nan), -np.inf))
    for rule in search.rules(among):
        _, _, failed, counted = play(rule, tested, promise, review_cost)
        p_value = bdtr(failed.sum(), counted.sum(), promise.allowed)
        if whole is not None and whole.clusters is not None:
            _, _, failed, counted = play(rule, whole, promise, review_cost)
            p_value = max(p_value, clustered_tail(failed, counted, whole.clusters, promise.allowed))
        if p_value > delta:
            break
        passed.append(rule)
    finalists = [*passed[:1], *passed[1:][-10:]]
    return min(
        finalists, key=lambda own: play(own, tested, promise, review_cost).cost.mean(), default=None
    )


def preferred(search: Search, delta: float) -> int | None:
    """The tier to use alone, unless on the fitting rows a cascade is clearly cheaper."""
    every = np.ones(search.cost.shape, bool)
    if search.promise.kind is REGRET:  # the last alone stays at hand, so nothing can be lost
        return None
    costs = [search.forecast(search.alone(tier), delta) for tier in range(len(search.used))]
    is_clear = search.forecast(every, delta) < _CLEAR_GAIN * min(costs) or min(costs) == np.inf
    return None if is_clear else int(np.argmin(costs))
