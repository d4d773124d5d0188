"""The rules worth testing, from the most cautious to the boldest. Only fitting rows shape them.

A rule is an array with a threshold for each predicted class. Nothing here gives a guarantee.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from selgap.auditing.decisions.kinds import KINDS
from selgap.auditing.decisions.promises import Cases, Promise, accepts
from selgap.checks import Array

# By how many standard errors a rule keeps each promise on the fitting rows. The list runs on below
# zero, because the certifying rows may turn out better than these.
_MARGINS = np.arange(8, -3, -0.1)
_SAFE_MARGIN = 4.0
_FEWEST_FOR_OWN_COST = 30


def candidates(
    fitting: Cases,
    promises: Sequence[Promise],
    floor: Array,
    are_log_odds: bool,
    margins: Iterable[float] = _MARGINS,
) -> Iterator[Array]:
    """For each margin, the lowest thresholds that keep every promise by it, down to the `floor`."""
    limits = [
        _Limit(fitting, promise, len(floor), are_log_odds)
        for kind in reversed(KINDS)
        for promise in promises
        if promise.kind is kind and kind.is_about_errors
    ]
    # A later promise can leave too few accepted rows of a class, so those come once more.
    steps = limits + [own for own in limits if own.promise.kind.is_by_class and own.total is None]
    capacity = [promise for promise in promises if not promise.kind.is_about_errors]
    last = None
    for margin in margins:
        rule = floor
        for limit in steps:
            rule = limit.raised(rule, margin)
        accepted = accepts(rule, fitting.scores, fitting.answers)
        is_enough = all(
            margin_of(*own.tally(fitting, accepted), own.allowed) >= min(margin, _SAFE_MARGIN)
            for own in capacity
        )
        if is_enough and (last is None or not np.array_equal(rule, last, equal_nan=True)):
            yield (last := rule)


def cheapest(fitting: Cases, review_cost: float, slots: int) -> Array:
    """The rule of lowest cost. Classes that are rarely predicted share one threshold."""
    fitting = fitting.take(~np.isnan(fitting.scores))
    excess = np.asarray(fitting.costs) - review_cost
    answers = np.minimum(fitting.answers, slots - 1)
    sizes = np.bincount(answers, minlength=slots)
    has_own = sizes >= _FEWEST_FOR_OWN_COST
    is_rare = ~has_own[answers]
    rule = np.full(slots, _cheapest(fitting.scores[is_rare], excess[is_rare]))
    for slot in np.flatnonzero(has_own):
        rule[slot] = _cheapest(fitting.scores[answers == slot], excess[answers == slot])
    return rule


def with_capacity(rule: Array, fitting: Cases, capacity: Promise) -> Array:
    """The rule, lowered as far as it must be to accept safely that share of the rows."""
    for threshold in [np.nan, *ladder(fitting.scores)[::-1]]:
        lowered = np.fmin(rule, threshold)
        accepted = accepts(lowered, fitting.scores, fitting.answers)
        if margin_of(*capacity.tally(fitting, accepted), capacity.allowed) >= _SAFE_MARGIN:
            return lowered
    return np.full(len(rule), -np.inf)


def ladder(scores: Array) -> Array:
    """Up to 200 of the scores, evenly spaced from the lowest up."""
    known = np.sort(scores[~np.isnan(scores)])
    return np.unique(known[np.linspace(0, len(known) - 1, min(len(known), 200)).astype(int)])


class _Limit:
    """One promise, with the fitting rows that can break it, from the safest down."""

    def __init__(self, fitting: Cases, promise: Promise, slots: int, are_log_odds: bool) -> None:
        self.promise, self.at_stake = promise, promise.at_stake(slots)
        answers = np.minimum(fitting.answers, slots - 1)
        is_wrong = fitting.answers != fitting.labels
        is_failure = is_wrong & promise.counted(fitting)
        self.offsets, self.total = np.zeros(slots), None  # without a total, it counts accepted rows
        if promise.kind.fails == "of all":
            self.total = promise.counted(fitting).sum()
            if are_log_odds:
                # A wrong "dog" is more often a cat than a wrong "truck" is, so it must be surer.
                misses, errors = (
                    np.bincount(answers[own], minlength=slots) for own in (is_failure, is_wrong)
                )
                usual = (misses.sum() + 1) / (errors[self.at_stake].sum() + 1)
                self.offsets = np.log((misses + 5 * usual) / (errors + 5))
        values = fitting.scores - self.offsets[answers]
        rows = np.flatnonzero(self.at_stake[answers])
        rows = rows[np.argsort(-values[rows], kind="stable")]
        self.cases, self.values, self.is_failure = (
            fitting.take(rows),
            values[rows],
            is_failure[rows],
        )

    def raised(self, rule: Array, margin: float) -> Array:
        """The rule, with its thresholds raised until it keeps the promise by that margin."""
        kept = accepts(rule, self.cases.scores, self.cases.answers)
        values, places = self.values[kept], np.arange(1, kept.sum() + 1)
        failed_at = np.append(0, places[self.is_failure[kept]])
        # Spread between the failures, so that a rare class still gives finely spaced rules.
        failures = np.interp(places, failed_at, np.arange(len(failed_at)))
        counted = places if self.total is None else max(self.total, 1)
        ends_tie = np.append(values[1:] != values[:-1], True)[: len(values)]
        holds = ends_tie & (margin_of(failures, counted, self.promise.allowed) >= margin)
        lowest = np.nan if not holds.any() else -np.inf if holds[-1] else values[holds][-1]
        # The allowance undoes the rounding of the offsets, which could lose a whole tie.
        thresholds = lowest + self.offsets - 1e-13 * self.offsets.any()
        return np.where(self.at_stake, np.maximum(rule, thresholds), rule)


def margin_of(failures: Array | int, counted: Array | int, allowed: float) -> Array:
    """In standard errors, on the arcsine scale, which also suits small shares."""
    observed = np.arcsin(np.sqrt(failures / counted))
    return 2 * np.sqrt(counted) * (np.arcsin(np.sqrt(allowed)) - observed)


def _cheapest(scores: Array, excess: Array) -> float:
    distinct, places = np.unique(-scores, return_inverse=True)
    totals = np.cumsum(np.bincount(places, excess))
    if not len(totals) or totals.min() >= 0:
        return np.nan
    return -np.inf if totals.argmin() == len(totals) - 1 else -distinct[totals.argmin()]
