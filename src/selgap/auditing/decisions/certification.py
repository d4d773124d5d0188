"""A rule that keeps all its promises together, with probability `1 - delta`.

It follows Learn then Test (Angelopoulos et al., 2021). Rules are fixed on the fitting rows, and
tested in that order on the certifying rows until one fails.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc

from selgap.analysis.certificates import certify
from selgap.auditing.decisions.candidates import candidates, cheapest, with_capacity
from selgap.auditing.decisions.promises import Cases, Promise, accepts, accepts_by_group
from selgap.checks import Array


@dataclass(frozen=True)
class Task:
    """`slots` is the number of thresholds: one for each class, and one for any other prediction."""

    promises: Sequence[Promise]
    delta: float
    slots: int
    review_cost: float | None = None
    are_log_odds: bool = False

    @property
    def needs_fitting(self) -> bool:
        """A single promise has one threshold to set, which the certifying rows can do alone."""
        return len(self.promises) > 1 or self.review_cost is not None

    @property
    def rows_needed(self) -> int:
        return max((promise.rows_needed(self.delta) for promise in self.promises), default=1)


@dataclass(frozen=True, eq=False)
class Outcome:
    """`binding` is the promise that keeps the `rule` from accepting more.

    `shortage` is a promise that had too few rows: how many it had, and how many it needs.
    `possible` is the share that could be accepted without a promise on coverage that was not met.
    """

    rule: Array
    binding: Promise | None = None
    shortage: tuple[Promise, int, int] | None = None
    possible: float | None = None

    @property
    def defers_all(self) -> bool:
        return bool(np.isnan(self.rule).all())


class Tested(NamedTuple):
    """An outcome for each group, or one under the empty name, and which `cases` it accepts."""

    outcomes: dict[str, Outcome]
    cases: Cases
    groups: Array | None
    accepted: Array


def certified_rules(
    task: Task, cases: Cases, groups: Array | None, fitting: Array, certifying: Array
) -> Tested:
    """`fitting` and `certifying` are the places of two separate sets of rows."""
    tested, seen = cases.take(certifying), cases.take(fitting)
    if groups is None:
        outcomes = {"": _certified(task, seen, tested)}
    else:
        outcomes = _by_group(task, seen, groups[fitting], tested, groups := groups[certifying])
    rules = {name: outcome.rule for name, outcome in outcomes.items()}
    return Tested(outcomes, tested, groups, accepts_by_group(rules, *tested[:2], groups))


def _certified(task: Task, fitting: Cases, certifying: Cases) -> Outcome:
    if shortage := _shortage(task, certifying):
        return Outcome(np.full(task.slots, np.nan), shortage[0], shortage)
    # Among many classes, the fitting rows show which predictions hide the misses.
    are_misses = {promise.kind.fails for promise in task.promises} == {"of all"}
    is_helped = task.slots > 3 and task.are_log_odds and are_misses
    if not task.needs_fitting and not (is_helped and len(fitting.scores)):
        return _alone(task, certifying)
    if not len(fitting.scores):
        return Outcome(np.full(task.slots, np.nan))
    outcome = _in_sequence(task, fitting, certifying)
    others = [promise for promise in task.promises if promise.kind.is_about_errors]
    if outcome.defers_all and 0 < len(others) < len(task.promises):
        relaxed = _in_sequence(replace(task, promises=others), fitting, certifying)
        possible = accepts(relaxed.rule, certifying.scores, certifying.answers).mean()
        return Outcome(outcome.rule, relaxed.binding or outcome.binding, possible=float(possible))
    return outcome


def _by_group(
    task: Task, fitting: Cases, seen_groups: Array, certifying: Cases, groups: Array
) -> dict[str, Outcome]:
    """A rule for each group. The groups that have enough rows to be tested share `delta`."""
    names, sizes = np.unique(groups, return_counts=True)
    tested = max(
        count
        for count, size in enumerate(np.sort(sizes)[::-1], 1)
        if count == 1 or size >= replace(task, delta=task.delta / count).rows_needed
    )
    shared, outcomes = replace(task, delta=task.delta / tested), {}
    for rank, at in enumerate(np.argsort(-sizes, kind="stable")):
        own = certifying.take(groups == names[at])
        seen = fitting.take(seen_groups == names[at])
        # One more group would have made every share of delta smaller.
        own_task = shared if rank < tested else replace(task, delta=task.delta / (tested + 1))
        outcomes[str(names[at])] = _certified(own_task, seen, own)
    return dict(sorted(outcomes.items()))


def _shortage(task: Task, cases: Cases) -> tuple[Promise, int, int] | None:
    for promise in task.promises:
        is_fixed = promise.kind.fails == "of all"
        rows = int(promise.counted(cases).sum()) if is_fixed else len(cases.labels)
        if rows < (needed := promise.rows_needed(task.delta)):
            return promise, rows, needed
    return None


def _alone(task: Task, cases: Cases) -> Outcome:
    (promise,), delta = task.promises, task.delta
    at_stake = promise.at_stake(task.slots)
    exposed = cases.take(at_stake[np.minimum(cases.answers, task.slots - 1)])
    threshold = np.nan
    if promise.kind.fails == "if deferred":
        ordered = np.append(np.sort(cases.scores)[::-1], -np.inf)
        tails = bdtrc(np.arange(len(ordered)), len(cases.scores), promise.limit)
        threshold = ordered[(tails > delta).sum()]
    elif promise.kind.fails == "of all":
        total = int(promise.counted(cases).sum())
        allowed = (bdtr(np.arange(total), total, promise.allowed) <= delta).sum() - 1
        is_failure = promise.counted(exposed) & (exposed.answers != exposed.labels)
        missed = np.sort(exposed.scores[is_failure])[::-1]
        if allowed >= len(missed):
            threshold = -np.inf
        elif missed[allowed] < np.inf:
            threshold = np.nextafter(np.float64(missed[allowed]), np.inf)
    elif len(exposed.scores):
        correct = exposed.answers == exposed.labels
        lowest = certify(exposed.scores, correct, promise.allowed, delta).threshold
        threshold = np.nan if lowest is None else lowest
    rule = np.where(at_stake, threshold, -np.inf)
    return Outcome(rule, None if accepts(rule, cases.scores, cases.answers).all() else promise)


def _in_sequence(task: Task, fitting: Cases, cases: Cases) -> Outcome:
    floor = np.full(task.slots, -np.inf)
    if task.review_cost is not None:
        floor = cheapest(fitting, task.review_cost, task.slots)
        for promise in task.promises:
            if not promise.kind.is_about_errors:
                floor = with_capacity(floor, fitting, promise)
    passed = np.full(task.slots, np.nan)
    for rule in candidates(fitting, task.promises, floor, task.are_log_odds):
        accepted = accepts(rule, cases.scores, cases.answers)
        p_values = [_p_value(promise, rule, cases, accepted) for promise in task.promises]
        if max(p_values, default=0) > task.delta:
            return Outcome(passed, task.promises[int(np.argmax(p_values))])
        passed = rule
    closed = [p for p in task.promises if np.isnan(passed[p.at_stake(task.slots)]).all()]
    return Outcome(passed, next(iter(closed), None))


def _p_value(promise: Promise, rule: Array, cases: Cases, accepted: Array) -> float:
    """The exact binomial tail. A rule that cannot break the promise needs no evidence."""
    is_safe = np.isnan if promise.kind.is_about_errors else np.isneginf
    is_certain = is_safe(rule[promise.at_stake(len(rule))]).all()
    return 0.0 if is_certain else float(bdtr(*promise.tally(cases, accepted), promise.allowed))
