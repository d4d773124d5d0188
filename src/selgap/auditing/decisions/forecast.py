"""What the test would certify with other limits, or more rows, judging by the fitting rows."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from selgap.auditing.decisions.candidates import candidates
from selgap.auditing.decisions.certification import Task
from selgap.auditing.decisions.promises import Cases, accepts


def coverage(task: Task, fitting: Cases, rows: float) -> float:
    """The share that a policy would accept, if so many `rows` like these certified it."""
    ratio, floor = rows / len(fitting.scores), np.full(task.slots, -np.inf)
    promises = [own for own in task.promises if own.kind.is_about_errors]
    # The test ends about where a rule keeps its promise by this margin, on those rows.
    margins = [ndtri(1 - task.delta) / np.sqrt(ratio)]
    (rule,) = candidates(fitting, promises, floor, task.are_log_odds, margins)
    accepted = accepts(rule, fitting.scores, fitting.answers)
    for promise in promises:
        is_open = not np.isnan(rule[promise.at_stake(task.slots)]).all()
        if is_open and promise.tally(fitting, accepted)[1] * ratio < promise.rows_needed(
            task.delta
        ):
            return 0.0
    return float(accepted.mean())


def with_limit(task: Task, allowed: float) -> Task:
    """With another share of failures for its first promise."""
    first, *others = task.promises
    limit = allowed if first.kind.limits_failures else 1 - allowed
    return replace(task, promises=[replace(first, limit=round(limit, 9)), *others])
