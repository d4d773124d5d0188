"""A rule that keeps all its promises together, with probability `1 - delta`.

It follows Learn then Test (Angelopoulos et al., 2021). Rules are fixed on the fitting rows, and
tested in that order on the certifying rows until one fails.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc

from selgap.analysis.certificates import certified_thresholds, clustered_tail, midway
from selgap.auditing.decisions.candidates import candidates, cheapest, ladder, with_capacity
from selgap.auditing.decisions.promises import Cases, Promise, accepts, accepts_by_group
from selgap.checks import Array

_FEWEST_FOR_STARTS = 20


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
    """`fitting` and `certifying` are the places of two separate sets of rows.

    Where the `cases` have clusters, those sets hold one random row of each.
    """
    tested, parts = cases.take(certifying), [fitting, certifying]
    if cases.clusters is not None:
        parts.append(np.flatnonzero(np.isin(cases.clusters, cases.clusters[certifying])))
    if groups is None:
        outcomes = {"": _certified(task, *map(cases.take, parts))}
    else:
        outcomes, groups = _by_group(task, cases, groups, parts), groups[certifying]
    rules = {name: outcome.rule for name, outcome in outcomes.items()}
    return Tested(outcomes, tested, groups, accepts_by_group(rules, *tested[:2], groups))


def _certified(
    task: Task, fitting: Cases, certifying: Cases, whole: Cases | None = None
) -> Outcome:
    """`whole` holds all the rows of the certifying rows' clusters."""
    if shortage := _shortage(task, certifying):
        return Outcome(np.full(task.slots, np.nan), shortage[0], shortage)
    # Among many classes, the fitting rows show which predictions hide the misses.
    are_misses = {promise.kind.fails for promise in task.promises} == {"of all"}
    is_helped = task.slots > 3 and task.are_log_odds and are_misses
    if not task.needs_fitting and not (is_helped and len(fitting.scores)):
        return _alone(task, fitting, certifying, whole)
    if not len(fitting.scores):
        return Outcome(np.full(task.slots, np.nan))
    outcome = _in_sequence(task, fitting, certifying, whole)
    others = [promise for promise in task.promises if promise.kind.is_about_errors]
    if outcome.defers_all and 0 < len(others) < len(task.promises):
        relaxed = _in_sequence(replace(task, promises=others), fitting, certifying, whole)
        possible = accepts(relaxed.rule, certifying.scores, certifying.answers).mean()
        return Outcome(outcome.rule, relaxed.binding or outcome.binding, possible=float(possible))
    return outcome


def _by_group(task: Task, cases: Cases, groups: Array, parts: list[Array]) -> dict[str, Outcome]:
    """A rule for each group. The groups that have enough rows to be tested share `delta`."""
    names, sizes = np.unique(groups[parts[1]], return_counts=True)
    tested = max(
        count
        for count, size in enumerate(np.sort(sizes)[::-1], 1)
        if count == 1 or size >= replace(task, delta=task.delta / count).rows_needed
    )
    shared, outcomes = replace(task, delta=task.delta / tested), {}
    for rank, at in enumerate(np.argsort(-sizes, kind="stable")):
        own = (cases.take(rows[groups[rows] == names[at]]) for rows in parts)
        # One more group would have made every share of delta smaller.
        own_task = shared if rank < tested else replace(task, delta=task.delta / (tested + 1))
        outcomes[str(names[at])] = _certified(own_task, *own)
    return dict(sorted(outcomes.items()))


def _shortage(task: Task, cases: Cases) -> tuple[Promise, int, int] | None:
    for promise in task.promises:
        is_fixed = promise.kind.fails == "of all"
        rows = int(promise.counted(cases).sum()) if is_fixed else len(cases.labels)
        if rows < (needed := promise.rows_needed(task.delta)):
            return promise, rows, needed
    return None


def _alone(task: Task, fitting: Cases, cases: Cases, whole: Cases | None) -> Outcome:
    (promise,) = task.promises
    at_stake = promise.at_stake(task.slots)
    others, exposed = (
        own.take(at_stake[np.minimum(own.answers, task.slots - 1)] & ~np.isnan(own.scores))
        for own in (fitting, cases)
    )
    passed = _passed_alone(promise, task.delta, others.scores, exposed, cases)
    for threshold in [*passed[:: 1 + len(passed) // 200], *passed[-1:], np.nan]:
        rule = np.where(at_stake, threshold, -np.inf)
        if _clustered_p_value(promise, rule, whole) <= task.delta:
            break
    return Outcome(rule, None if accepts(rule, cases.scores, cases.answers).all() else promise)


def _passed_alone(
    promise: Promise, delta: float, others: Array, exposed: Cases, cases: Cases
) -> Array:
    """The certified thresholds of the `exposed` rows' classes, the best first."""
    scores, is_wrong = exposed.scores, exposed.answers != exposed.labels
    if promise.kind.fails == "of accepted":
        starts = others if len(others) >= _FEWEST_FOR_STARTS else None
        return certified_thresholds(scores, ~is_wrong, promise.allowed, delta, starts)[::-1]
    steps = ladder(scores)
    if promise.kind.fails == "if deferred":
        tails = bdtrc(np.arange(len(scores)), len(cases.scores), promise.limit)
        lowest = np.append(np.sort(scores)[::-1], -np.inf)[(tails > delta).sum()]
        if bdtr(len(cases.scores) - len(scores), len(cases.scores), promise.allowed) > delta:
            return np.empty(0)  # too many rows cannot be scored
        return midway(np.array([lowest, *steps[steps < lowest][::-1], -np.inf]), scores)
    total = int(promise.counted(cases).sum())
    allowed = (bdtr(np.arange(total), total, promise.allowed) <= delta).sum() - 1
    missed = np.sort(scores[promise.counted(exposed) & is_wrong])[::-1].astype(float)
    if allowed >= len(missed):
        return midway(np.append(-np.inf, steps), scores)
    above = np.append(np.nextafter(missed[allowed], np.inf), steps[steps > missed[allowed]])
    return midway(above, scores) if missed[allowed] < np.inf else np.empty(0)


def _in_sequence(task: Task, fitting: Cases, cases: Cases, whole: Cases | None) -> Outcome:
    floor = np.full(task.slots, -np.inf)
    if task.review_cost is not None:
        floor = cheapest(fitting, task.review_cost, task.slots)
        for promise in task.promises:
            if not promise.kind.is_about_errors:
                floor = with_capacity(floor, fitting, promise)
    passed, known = np.full(task.slots, np.nan), np.unique(fitting.scores)
    for candidate in candidates(fitting, task.promises, floor, task.are_log_odds):
        rule = midway(candidate, known)
        accepted = accepts(rule, cases.scores, cases.answers)
        p_values = [
            max(_p_value(promise, rule, cases, accepted), _clustered_p_value(promise, rule, whole))
            for promise in task.promises
        ]
        if max(p_values, default=0) > task.delta:
            return Outcome(passed, task.promises[int(np.argmax(p_values))])
        passed = rule
    closed = [p for p in task.promises if np.isnan(passed[p.at_stake(task.slots)]).all()]
    return Outcome(passed, next(iter(closed), None))


def _cannot_break(promise: Promise, rule: Array) -> bool:
    return promise.kind.is_about_errors and bool(np.isnan(rule[promise.at_stake(len(rule))]).all())


def _p_value(promise: Promise, rule: Array, cases: Cases, accepted: Array) -> float:
    """The exact binomial tail."""
    if _cannot_break(promise, rule):
        return 0.0
    return float(bdtr(*promise.tally(cases, accepted), promise.allowed))


def _clustered_p_value(promise: Promise, rule: Array, whole: Cases | None) -> float:
    if whole is None or whole.clusters is None or _cannot_break(promise, rule):
        return 0.0
    failures = promise.failures(whole, accepts(rule, whole.scores, whole.answers))
    return clustered_tail(*failures, whole.clusters, promise.allowed)
