"""Whether the latest rows differ from those that certified the policy. It needs no labels.

Each watched share has an exact interval on the certifying rows. A shift is evidence, valid however
often one looks, that the new rows' share lies outside it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from selgap.analysis.certificates import midway
from selgap.analysis.shift import ks_test
from selgap.auditing.decisions.evidence import present_excess
from selgap.auditing.monitoring.batches import MonitoredBatch
from selgap.auditing.monitoring.status import ShiftTest
from selgap.auditing.policies.policy import Policy
from selgap.checks import Array

# A false alarm has a chance of 5% in all: that an interval misses, or that the evidence misleads.
_OF_INTERVALS, _OF_EVIDENCE = 0.03, 0.02
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


class _Share(NamedTuple):
    """Each batch's `hits` among its `rows`. `weight` is its part of the false alarms."""

    group: str | None
    hits: Array
    rows: Array
    certified: float
    certified_rows: int
    weight: float
    slack: float = 0


def latest(policy: Policy, batches: Sequence[MonitoredBatch], least: float = 0) -> ShiftTest:
    """The clearest shift, or else the comparison of all batches. Each must exceed `least`."""
    batches = [batch.take(batch.counts) for batch in batches]
    shares = list(_shares(policy, batches))
    total = sum(share.weight for share in shares)
    found = [(*_excess(own, own.weight / total / 2, least), own.group) for own in shares]
    excess, span, group = max(found, key=lambda own: own[0])
    if excess < 0:
        span, group = len(batches), None
    recent = [
        own if group is None else own.take(np.asarray(own.groups) == group)
        for own in batches[-span:]
    ]
    accepted = np.concatenate([batch.accepted for batch in recent])
    scores = np.concatenate([batch.cases.ranking for batch in recent])
    certified = policy.guarantee if group is None else (policy.by_group or {})[group]
    ks, ks_p = distance(policy, scores) if group is None else (None, None)
    shares_of_rows = float(accepted.mean()), certified["coverage"]
    saturated = _saturated(np.array(policy.sketch), scores)
    return ShiftTest(
        span, group, len(accepted), *shares_of_rows, ks, ks_p, saturated, bool(excess >= 0)
    )


def _saturated(known: Array, scores: Array) -> float:
    """Rounding turns the surest rows' probabilities into 0 and 1, and so gives them one score."""
    if not len(known) or (top := scores.max()) < known[-1]:
        return 0.0
    tied = np.isclose(scores, top, 1e-9, 0).sum() - 1
    return max(float(tied / len(scores) - np.isclose(known, top, 1e-9, 0).mean()), 0.0)


def distance(policy: Policy, scores: Array) -> tuple[float | None, float | None]:
    if not policy.sketch or not len(scores):
        return None, None
    return ks_test(np.array(policy.sketch), policy.guarantee["rows"], scores)


def _shares(policy: Policy, batches: Sequence[MonitoredBatch]) -> Iterator[_Share]:
    def tally(parts: list[Array]) -> tuple[Array, Array]:
        return np.array([own.sum() for own in parts]), np.array([len(own) for own in parts])

    stated, by_group = policy.guarantee, policy.by_group or {}
    yield _Share(None, *tally([b.accepted for b in batches]), stated["coverage"], stated["rows"], 2)
    for tier, share in enumerate(stated.get("shares", ())):
        parts = tally([np.asarray(batch.tiers) == tier for batch in batches])
        yield _Share(None, *parts, share, stated["rows"], 1)
    for name, rule in by_group.items():
        parts = tally([batch.accepted[batch.groups == name] for batch in batches])
        yield _Share(name, *parts, rule["coverage"], rule["rows"], 1 / len(by_group))
    if len(known := np.array(policy.sketch)):
        cuts = np.unique(midway(np.quantile(known, _QUANTILES, method="lower"), known))
        slack = 1 / len(known) if len(known) < stated["rows"] else 0
        for cut in cuts:
            parts = tally([batch.cases.scores >= cut for batch in batches])
            yield _Share(None, *parts, (known >= cut).mean(), stated["rows"], 1 / len(cuts), slack)


def _excess(share: _Share, part: float, least: float) -> tuple[float, int]:
    """By how much the log of the evidence passes the alarm, and in how many of the last batches.

    A fall in the share is a rise in the rest. Each direction has this `part` of the chances.
    """
    found, rows = [], share.certified_rows
    sides = ((share.hits, share.certified), (share.rows - share.hits, 1 - share.certified))
    for count, certified in sides:
        hits = min(round((certified + share.slack) * rows), rows)
        end = betaincinv(hits + 1, rows - hits, 1 - part * _OF_INTERVALS) if hits < rows else 1
        evidence, span = present_excess(count, share.rows, max(end, certified + least))
        found.append((evidence + np.log(part * _OF_EVIDENCE), span))
    return max(found)
