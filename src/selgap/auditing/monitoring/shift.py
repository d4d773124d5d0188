"""Whether the latest rows differ from those that certified the policy. It needs no labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import hypergeom

from selgap.analysis.shift import ks_test
from selgap.auditing.monitoring.batches import MonitoredBatch
from selgap.auditing.monitoring.status import ShiftTest
from selgap.auditing.policies.policy import Policy
from selgap.checks import Array

_LEVEL = 0.01


def latest(policy: Policy, batches: Sequence[MonitoredBatch], least: float) -> ShiftTest:
    """The clearest shift in the last 1, 2, 4, ... batches, or else the comparison of them all.

    All these tests share the level of 1%. A shift must also be at least as large as `least`.
    """
    spans = sorted({min(2**power, len(batches)) for power in range(len(batches).bit_length() + 1)})
    by_group = policy.by_group or {}
    level = _LEVEL / (len(spans) * (1 + bool(policy.sketch) + len(by_group)))
    stated, shifts = policy.guarantee, []
    for span in reversed(spans):
        recent = batches[-span:]
        accepted = np.concatenate([batch.accepted for batch in recent])
        if not len(accepted):
            continue
        ks, ks_p = distance(policy, np.concatenate([batch.cases.scores for batch in recent]))
        parts: list[tuple[Any, ...]] = [(None, accepted, stated, ks, ks_p)]
        if by_group:
            members = np.concatenate([np.asarray(batch.groups) for batch in recent])
            parts += [
                (name, accepted[members == name], by_group[name], None, None) for name in by_group
            ]
        for name, own, certified, size, p in (part for part in parts if len(part[1])):
            share, share_p = (
                float(own.mean()),
                _share_test(own, certified["coverage"], certified["rows"]),
            )
            has_moved = abs(share - certified["coverage"]) >= least and share_p < level
            has_moved |= size is not None and p is not None and size >= least and p < level
            shifts.append(
                ShiftTest(
                    span,
                    name,
                    len(own),
                    share,
                    certified["coverage"],
                    share_p,
                    size,
                    p,
                    bool(has_moved),
                )
            )
    return next((shift for shift in shifts if shift.shifted), shifts[0])


def distance(policy: Policy, scores: Array) -> tuple[float | None, float | None]:
    if not policy.sketch or not len(scores):
        return None, None
    return ks_test(np.array(policy.sketch), policy.guarantee["rows"], scores)


def _share_test(accepted: Array, share: float, rows: int) -> float:
    """Fisher's exact test, as twice its smaller tail."""
    count = int(accepted.sum())
    sizes = rows + len(accepted), round(share * rows) + count, len(accepted)
    return float(min(1, 2 * min(hypergeom.cdf(count, *sizes), hypergeom.sf(count - 1, *sizes))))
