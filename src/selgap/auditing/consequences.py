"""What a policy does to each group, and what other thresholds would do, in the promises' terms."""

from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from selgap.analysis.bootstrap import Bootstrap
from selgap.auditing.certifying import Certified, fitting_rows
from selgap.auditing.decisions.candidates import ladder
from selgap.auditing.decisions.certification import Task
from selgap.auditing.decisions.forecast import coverage, with_limit
from selgap.auditing.decisions.kinds import RISK
from selgap.auditing.decisions.promises import Cases, Promise
from selgap.auditing.findings import Forecast, Group, GroupColumn, Groups, TradeOff, TradePoint
from selgap.checks import Array
from selgap.readers.reading import Reading

_GROUP_COVERAGE = 0.8  # where no policy gives a threshold
_MOST_GROUPS, _FEWEST_TO_FORECAST = 60, 100
_RISKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


def groups(reading: Reading, ranking: Array, certified: Certified | None) -> Groups | None:
    """Who is deferred: by the policy, or without one at a set coverage."""
    if not reading.rows.groups:
        return None
    if certified and certified.accepted.any():
        rows, accepted, promises = certified.rows, certified.accepted, _about_errors(certified)
        rule = "the policy decides on the rows that certified it"
    else:
        rows, promises = np.arange(len(ranking)), []
        accepted = ranking >= np.quantile(ranking, 1 - _GROUP_COVERAGE, method="lower")
        rule = f"the model's own confidence accepts {accepted.mean():.0%} of all rows"
    cases = Cases(ranking, reading.rows.answers, reading.rows.labels).take(rows)
    bootstrap = Bootstrap(rows if reading.clusters is None else reading.clusters[rows], 0)
    named = {own.rate_name(reading.classes): own for own in promises}
    level = 0.025 / len(reading.rows.groups) / max(len(named), 1)
    columns = {
        name: _column(members[rows], cases, accepted, named, bootstrap, level)
        for name, members in reading.rows.groups.items()
    }
    return Groups(rule, columns)


def _column(
    members: Array,
    cases: Cases,
    accepted: Array,
    promises: dict[str, Promise],
    bootstrap: Bootstrap,
    level: float,
) -> GroupColumn:
    """The largest groups. If all keep a promise, the chance of flagging any for it is `level`."""
    names, codes, sizes = np.unique(members, return_inverse=True, return_counts=True)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_GROUPS])

    def group(rows: Array) -> Group:
        own, kept, share = cases.take(rows), accepted[rows], bootstrap.share
        right = own.answers == own.labels
        tallies = {name: promise.tally(own, kept) for name, promise in promises.items()}
        tails = [
            bdtrc(
                round(failed / bootstrap.copies) - 1, round(n / bootstrap.copies), promise.allowed
            )
            for (failed, n), promise in zip(tallies.values(), promises.values(), strict=True)
        ]
        return Group(
            len(kept),
            accuracy=share(right.sum(), len(kept)),
            deferred=share((~kept).sum(), len(kept)),
            risk=share((kept & ~right).sum(), kept.sum()),
            failures={name: share(*tally) for name, tally in tallies.items()},
            over_risk=bool(min(tails, default=1) < level / len(shown)),
        )

    largest = {str(names[at]): group(codes == at) for at in shown}
    return GroupColumn(largest, len(names) - len(largest))


def trade_off(reading: Reading, ranking: Array, certified: Certified | None) -> TradeOff:
    """With a policy, the thresholds that its first promise sets move together, and others stay."""
    if certified is None:
        cases = Cases(ranking, reading.rows.answers, reading.rows.labels)
        points = [_point(own, cases, ranking >= own, {}) for own in ladder(ranking)[::-1]]
        return TradeOff(len(ranking), points, None, {})
    cases, accepted, promises = certified.cases, certified.accepted, _about_errors(certified)
    limits, slots = np.empty(len(accepted)), np.minimum(cases.answers, certified.task.slots - 1)
    for name, outcome in certified.outcomes.items():
        rows = slice(None) if certified.groups is None else certified.groups == name
        limits[rows] = outcome.rule[slots[rows]]
    moves = promises[0].at_stake(certified.task.slots)[slots] if promises else slots >= 0
    moves &= ~np.isnan(cases.scores)
    finite = np.unique(limits[moves & np.isfinite(limits)])
    margins = cases.scores
    if len(finite) > 1 or (len(finite) and not np.isfinite(limits[moves]).all()):
        moves &= np.isfinite(limits)
        margins = cases.scores - np.where(moves, limits, 0)
    named = {own.rate_name(reading.classes): own for own in promises}
    points = [
        _point(own if margins is cases.scores else None, cases, rows, named)
        for own in ladder(margins[moves])[::-1]
        if ((rows := np.where(moves, margins >= own, accepted)) != accepted).any()
    ]
    at = sum(point.accepted < accepted.sum() for point in points)
    points.insert(at, _point(finite[0] if len(finite) == 1 else None, cases, accepted, named))
    return TradeOff(len(accepted), points, at, {name: own.allowed for name, own in named.items()})


def _point(
    threshold: float | None, cases: Cases, accepted: Array, promises: dict[str, Promise]
) -> TradePoint:
    tallies = {name: promise.tally(cases, accepted) for name, promise in promises.items()}
    errors = int((accepted & (cases.answers != cases.labels)).sum())
    failures = {name: failed / max(counted, 1) for name, (failed, counted) in tallies.items()}
    return TradePoint(threshold, int(accepted.sum()), errors, failures)


def forecast(
    reading: Reading, ranking: Array, certified: Certified | None, delta: float, learns: bool
) -> Forecast | None:
    """From a third or a half of the rows. If it `learns`, any audit sets those apart."""
    rows = np.arange(len(ranking)) if reading.clusters is None else np.unique(reading.clusters)
    seen = fitting_rows(rows, False)
    cases = Cases(ranking, reading.rows.answers, reading.rows.labels).take(seen)
    if certified is None:
        task, apart = Task([Promise(RISK, 0.1)], delta, 1), learns
        tested = len(rows) // 2 if learns else len(rows) - len(seen)
        limits = [
            own for own in _RISKS if own < (cases.answers != cases.labels).sum() / max(len(seen), 1)
        ][-5:]
    elif (promises := _about_errors(certified)) and certified.groups is None:
        task, tested = replace(certified.task, promises=promises), len(certified.rows)
        apart, cases = certified.fitting is not None, certified.fitting or cases
        limits = [own for times in (0.5, 1, 2) if (own := times * promises[0].allowed) < 0.9]
        task = replace(task, are_log_odds=False)
    else:
        return None
    if len(cases.scores) < _FEWEST_TO_FORECAST or not limits:
        return None
    tasks = [with_limit(task, limit) for limit in limits]
    coverages = {
        own.promises[0].flag(reading.classes): [
            coverage(own, cases, times * tested) for times in (1, 2, 4)
        ]
        for own in tasks
    }
    return Forecast(len(cases.scores), apart, coverages)


def _about_errors(certified: Certified) -> list[Promise]:
    """Those about a class come first, since they are what an error rate hides."""
    promises = [own for own in certified.task.promises if own.kind.is_about_errors]
    return sorted(promises, key=lambda own: not own.kind.is_by_class)
