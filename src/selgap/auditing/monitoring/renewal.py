"""A new policy with the same score and promises, from the spot checks that follow an alarm.

The batches up to the alarm were picked by it, so they may fit but not certify.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selgap.analysis.score_table import LOG_ODDS
from selgap.analysis.shift import sketch
from selgap.auditing.certifying import Certified
from selgap.auditing.decisions import forecast
from selgap.auditing.decisions.certification import Task, certified_rules
from selgap.auditing.decisions.evidence import present_excess
from selgap.auditing.decisions.promises import Cases
from selgap.auditing.guarantee import stored_rules, summary
from selgap.auditing.monitoring import shift
from selgap.auditing.monitoring.batches import MonitoredBatch, one_of_each
from selgap.auditing.monitoring.status import Status
from selgap.auditing.policies.deciding import promises_of
from selgap.auditing.policies.policy import Policy
from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.columns.truth import MISSING, WRONG

_FEWEST_TO_FIT = 100


class Renewal(NamedTuple):
    policy: Policy
    explanation: str


def renewed(policy: Policy, batches: Sequence[MonitoredBatch], status: Status) -> Renewal:
    if policy.later or not (promises := promises_of(policy)):
        command = "cascade" if policy.later else "audit"
        raise InputError(
            f"This policy cannot be renewed. Run `selgap {command}` on a new random sample."
        )
    start, alarm = _episode(policy, batches, status)
    cases, groups, is_later = _checks(batches[start:], alarm - start, policy.by_group is not None)
    if (cases.labels == WRONG).any() and any(own.kind.fails == "of all" for own in promises):
        raise InputError("A column `correct` cannot show a miss. Give the spot checks a `label`.")
    slots = len(policy.input.classes) + 1
    task = Task(promises, policy.guarantee["delta"], slots, None, policy.score in LOG_ODDS)
    fitting, rows = _parts(cases, is_later, task)
    after = f" after the alarm in {batches[alarm - 1].name}" if alarm else ""
    tested = certified_rules(task, cases, groups, fitting, rows) if len(rows) else None
    if tested is None or not tested.accepted.any():
        shortage = _shortage(task, cases.take(np.append(fitting, rows)), len(rows))
        raise InputError(f"The {len(rows):,} spot checks{after} certify no policy. {shortage}")
    chosen = Certified(policy.score, policy.parameters, task, rows, *tested)
    promised = summary(chosen, policy.input.classes)
    stated = policy.guarantee | {"coverage": promised.coverage, "rows": len(rows)}
    fields = stored_rules(promised) | {
        "guarantee": stated,
        "sketch": sketch(tested.cases.ranking).tolist(),
    }
    text = (
        f"The new policy keeps the same promises, and accepts {promised.coverage:.1%} of the rows. "
        f"It was certified on the {len(rows):,} spot checks{after}."
    )
    if promised.by_group is None:
        more = forecast.coverage(task, cases.take(np.append(fitting, rows)), 4 * len(rows))
        text += f" Four times as many would give about {max(more, promised.coverage):.0%}."
    else:
        served = {name for name, rule in promised.by_group.items() if rule.coverage}
        if closed := sorted({*(policy.by_group or ()), *promised.by_group} - served):
            if policy.guarantee.get("least_coverage"):
                raise InputError(
                    f"The spot checks{after} certify no policy for the group `{closed[0]}`, so it "
                    "would not get the promised coverage. Label more of it, or audit with less."
                )
            listed = "`, `".join(closed[:12])
            text += f" It defers every row of `{listed}`, whose spot checks certify nothing."
    text += " Monitor it on later batches only."
    return Renewal(Policy.model_validate(policy.model_dump() | fields), text)


def _episode(policy: Policy, batches: Sequence[MonitoredBatch], status: Status) -> tuple[int, int]:
    """The batch in which the trouble probably began, and the first after its earliest alarm."""
    episodes = []
    for own in (own for own in status.promises if own.broken):
        alarm = int(np.argmax(np.array(own.evidence) >= own.alarm)) + 1
        span = present_excess(
            np.array(own.failures[:alarm]), np.array(own.counted[:alarm]), own.allowed
        )[1]
        episodes.append((alarm - span, alarm))
    if status.shift.shifted:
        start = len(batches) - status.shift.batches
        ends = range(start + 1, len(batches))
        alarms = (end for end in ends if shift.latest(policy, batches[:end]).shifted)
        episodes.append((start, next(alarms, len(batches))))
    return min(episodes, key=lambda own: own[1], default=(0, 0))


def _checks(
    batches: Sequence[MonitoredBatch], earlier: int, by_group: bool
) -> tuple[Cases, Array | None, Array]:
    """The labelled spot checks, their groups, and which of them follow the `earlier` batches."""
    parts = [
        own.take(own.sampled & (own.cases.labels != MISSING) & own.checked.any()) for own in batches
    ]
    scores, answers, labels = (np.concatenate([own.cases[at] for own in parts]) for at in range(3))
    clusters = None
    if all(own.cases.clusters is not None for own in parts):
        names = np.concatenate([np.asarray(own.cases.clusters) for own in parts])
        clusters = np.unique(names, return_inverse=True)[1]
    groups = np.concatenate([np.asarray(own.groups) for own in parts]) if by_group else None
    is_later = np.arange(len(scores)) >= sum(len(own.accepted) for own in parts[:earlier])
    return Cases(scores, answers, labels, None, clusters), groups, is_later


def _parts(cases: Cases, is_later: Array, task: Task) -> tuple[Array, Array]:
    """The places of the fitting and the certifying rows. No cluster has rows in both.

    Of the clusters that return after the alarm, a third fit and the others certify.
    """
    fitting = np.flatnonzero(~is_later)
    if cases.clusters is not None:
        returning = np.intersect1d(cases.clusters[fitting], cases.clusters[is_later])
        certifying = np.random.default_rng(0).permutation(returning)[len(returning) // 3 :]
        fitting = fitting[~np.isin(cases.clusters[fitting], certifying)]
        is_new = ~np.isin(cases.clusters, cases.clusters[fitting])
        is_later = one_of_each(cases.clusters, cases.scores, is_later & is_new)
    rows = np.flatnonzero(is_later)
    if task.needs_fitting and len(fitting) < max(_FEWEST_TO_FIT, len(rows) // 4):
        spare = np.random.default_rng(0).choice(rows, len(rows) // 3, replace=False)
        return np.append(fitting, spare), np.setdiff1d(rows, spare)
    return fitting, rows


def _shortage(task: Task, known: Cases, rows: int) -> str:
    """How many more it would take to certify half of the coverage that endless rows would."""
    if len(known.scores) < _FEWEST_TO_FIT:
        return (
            f"It needs at least {max(task.rows_needed - rows, 1):,} more, and probably many more."
        )
    if (most := forecast.coverage(task, known, 1e9)) < 0.01:
        return "Even the surest recent rows break the promises. Improve the model, or promise less."
    counts = (rows + np.geomspace(max(50, rows), 1e7, 70)).round()  # these have just failed
    needed = next((n for n in counts if forecast.coverage(task, known, n) >= most / 2), counts[-1])
    return (
        f"It needs about {float(f'{needed - rows:.2g}'):,.0f} more, from later batches, to accept "
        f"{most / 2:.0%} of the rows."
    )
