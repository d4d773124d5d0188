"""From batches of new predictions to a verdict."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import betaincinv

from selgap.auditing.decisions.evidence import log_evidence
from selgap.auditing.decisions.promises import Promise
from selgap.auditing.monitoring import shift
from selgap.auditing.monitoring.batches import MonitoredBatch, batch_of, check_samples
from selgap.auditing.monitoring.observing import NewRows, observed, of_decision, truth_of
from selgap.auditing.monitoring.overlaps import EarlierRows
from selgap.auditing.monitoring.status import Part, ShiftTest, Status, Verdict, Watched
from selgap.auditing.policies.deciding import promises_of
from selgap.auditing.policies.listing import Applied
from selgap.auditing.policies.policy import Policy
from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.columns.groups import MARK
from selgap.readers.columns.layout import Layout
from selgap.readers.columns.truth import MISSING, WRONG

_MOST_GROUPS = 200
_RECENT = 3  # batches


def read(policy: Policy, new: NewRows, progress: Callable[[str], None]) -> list[MonitoredBatch]:
    layout = truth_of(policy, new.flags)
    batches, earlier = [], EarlierRows(layout)
    for rows in observed(policy, new, progress):
        earlier.add(rows)
        batches.append(batch_of(policy, rows, layout))
    if not batches:
        raise InputError("There are no batches. Give at least one.")
    check_samples(batches)
    return batches


def status_of(
    policy: Policy, batches: Sequence[MonitoredBatch], alpha: float, min_shift: float
) -> Status:
    if not (0 < alpha < 1 and 0 <= min_shift <= 1):
        raise InputError("--alpha and --min-shift must lie between 0 and 1: 5% is 0.05.")
    promises, rules = promises_of(policy), policy.by_group or {}
    open_groups: list[str | None] = [name for name, rule in rules.items() if _accepts_any(rule)]
    if policy.later or _accepts_any({"threshold": policy.threshold, "by_class": policy.by_class}):
        open_groups.append(None)
    tested = [(promise, group) for promise in promises for group in open_groups]
    watched = [_watched(policy, batches, *pair, len(tested) / alpha) for pair in tested]
    moved = shift.latest(policy, batches, min_shift)
    accepted = np.concatenate([batch.accepted for batch in batches])
    return Status(
        *_verdict(watched, moved, batches),
        len(accepted),
        float(accepted.mean()),
        policy.guarantee["coverage"],
        sum(int(batch.checked.sum()) for batch in batches),
        alpha,
        moved,
        watched,
        [
            _part(policy, batch.name, [batch], [own.evidence[at] for own in watched])
            for at, batch in enumerate(batches)
        ],
        list(_groups(policy, batches, promises)),
        list(_notes(policy, batches)),
        list(_warnings(batches)),
    )


def shift_in(policy: Policy, applied: Applied) -> str:
    """What the monitor would say of a shift in this one batch, or else nothing."""
    rows, decisions = of_decision(applied.first), applied.table["decision"]
    if policy.later:
        tiers = np.array(
            [1 + len(policy.later) if own == "" else own for own in applied.table["tier"]]
        )
        rows = rows._replace(accepted=decisions == "accept", tiers=tiers)
        if "next" in decisions:  # only the first tier's share is known yet
            first = {"coverage": policy.guarantee["shares"][0], "rows": policy.guarantee["rows"]}
            policy, rows = (
                policy.model_copy(update={"guarantee": first}),
                of_decision(applied.first),
            )
    moved = shift.latest(policy, [batch_of(policy, rows, Layout(**policy.input.truth))])
    return _shifted(moved) if moved.shifted else ""


def _accepts_any(rule: Any) -> bool:
    return any(value is not None for value in (rule["threshold"], *rule["by_class"].values()))


def _tallies(
    batches: Sequence[MonitoredBatch], promise: Promise, group: str | None
) -> tuple[Array, Array]:
    """Each batch's failures and counted rows. A promise on coverage needs no labels."""
    tallies = []
    for batch in batches:
        rows = batch.checked if promise.kind.is_about_errors else batch.counts
        if promise.kind.fails == "of all" and (batch.cases.labels[rows] == WRONG).any():
            rows = rows & False  # a miss shows only in the true class
        rows = rows if group is None else rows & (batch.groups == group)
        tallies.append(promise.tally(batch.cases.take(rows), batch.accepted[rows]))
    failures, counted = np.array(tallies).T
    return failures, counted


def _passed(batch: MonitoredBatch) -> Array:
    return batch.checked & batch.accepted


def _evidence(failures: Array, counted: Array, promise: Promise) -> Array:
    return np.exp(np.minimum(log_evidence(failures, counted, promise.allowed), 690))


def _watched(
    policy: Policy,
    batches: Sequence[MonitoredBatch],
    promise: Promise,
    group: str | None,
    alarm: float,
) -> Watched:
    failures, counted = _tallies(batches, promise, group)
    evidence, classes = _evidence(failures, counted, promise), policy.input.classes
    failed, recent = int(failures[-_RECENT:].sum()), int(counted[-_RECENT:].sum())
    if promise.kind.is_about_errors and not any(_passed(own).any() for own in batches[-_RECENT:]):
        failed = recent = 0  # no error can show among deferred rows
    return Watched(
        promise.flag(classes),
        promise.sentence(classes),
        group,
        promise.allowed,
        failures.tolist(),
        counted.tolist(),
        evidence.tolist(),
        alarm,
        bool(evidence.max() >= alarm),
        recent,
        float(betaincinv(failed + 1, recent - failed, 0.95)) if recent > failed else 1.0,
    )


def _verdict(
    watched: list[Watched], moved: ShiftTest, batches: Sequence[MonitoredBatch]
) -> tuple[Verdict, str]:
    if broken := [own for own in watched if own.broken]:
        worst = max(broken, key=lambda own: max(own.evidence))
        batch = batches[int(np.argmax(np.array(worst.evidence) >= worst.alarm))]
        place = f" in the group `{worst.group}`" if worst.group is not None else ""
        return "violated", (
            f"This promise is broken{place}: {worst.text} The evidence became enough with "
            f"{batch.name}. Stop relying on the policy. `selgap renew` certifies a new one, "
            "on the spot checks of later batches."
        )
    if moved.shifted:
        return "shifted", _shifted(moved)
    if unchecked := [own for own in watched if not own.recent]:
        place = f" in the group `{unchecked[0].group}`" if unchecked[0].group is not None else ""
        return "unchecked", (
            f"No shift shows, but no spot check of the last {_RECENT} batches tests this promise"
            f"{place}: {unchecked[0].text} Mark a random sample with `selgap apply --spot-check`, "
            "and label it."
        )
    if not watched:
        return "steady", "No shift shows. This policy has no promise to check."
    worst = max(watched, key=lambda own: own.unnoticed / own.allowed)
    return "steady", (
        "Nothing shows, beyond chance, that a promise is broken. That is no proof that all hold. "
        f"For `{worst.flag}`, the {worst.recent:,} recent checks could have missed a rate of "
        f"failures as high as {worst.unnoticed:.1%}."
    )


def _shifted(moved: ShiftTest) -> str:
    span = "the last batch" if moved.batches == 1 else f"the last {moved.batches} batches"
    place = f" of the group `{moved.group}`" if moved.group is not None else ""
    scores = f" The scores' Kolmogorov-Smirnov distance is {moved.ks:.3f}." if moved.ks else ""
    if moved.saturated_share > 0.02:
        scores += (
            f" The cause may be rounding, since {moved.saturated_share:.0%} more of the rows tie "
            "at the highest score. If so, give the full precision, or audit a file that is rounded "
            "in the same way."
        )
    return (
        f"The rows{place} in {span} differ from those that certified the policy. It accepts "
        f"{moved.accepted_share:.1%} of them, against {moved.certified_share:.1%}.{scores} "
        "The guarantee no longer applies. Spot checks can show whether a promise is broken."
    )


def _part(
    policy: Policy, name: str, batches: Sequence[MonitoredBatch], evidence: list[float]
) -> Part:
    accepted, checked, wrong, scores = map(
        np.concatenate,
        zip(
            *(
                (b.accepted, b.checked, b.cases.answers != b.cases.labels, b.cases.ranking)
                for b in batches
            ),
            strict=True,
        ),
    )
    return Part(
        name,
        len(accepted),
        float(accepted.mean()) if len(accepted) else np.nan,
        int(checked.sum()),
        int((checked & accepted).sum()),
        int((checked & accepted & wrong).sum()),
        shift.distance(policy, scores)[0],
        max(evidence, default=None),
    )


def _groups(
    policy: Policy, batches: Sequence[MonitoredBatch], promises: list[Promise]
) -> Iterator[Part]:
    """The largest, by name."""
    if not (grouped := [batch for batch in batches if batch.groups is not None]):
        return
    names, sizes = np.unique(
        np.concatenate([np.asarray(b.groups) for b in grouped]), return_counts=True
    )
    for name in sorted(names[np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]].tolist()):
        own = [batch.take(batch.groups == name) for batch in grouped]
        evidence = [_evidence(*_tallies(own, p, None), p).max() for p in promises]
        yield replace(_part(policy, name, own, evidence), ks=None)


def _notes(policy: Policy, batches: Sequence[MonitoredBatch]) -> Iterator[str]:
    if any(batch.checked.any() and not batch.is_marked for batch in batches):
        yield f"Where a file has no column `{MARK}`, its labelled rows count as a random sample."
    if any((batch.cases.labels == WRONG).any() for batch in batches) and any(
        own.kind.fails == "of all" for own in promises_of(policy)
    ):
        yield "A column `correct` cannot show a miss among several classes. Give the true `label`."
    if not (policy.sketch or policy.later):
        yield "This older policy stores no scores, so only its accepted share is tested for shift."
    yield from list(dict.fromkeys(note for batch in batches for note in batch.notes))[-5:]


def _warnings(batches: Sequence[MonitoredBatch]) -> Iterator[str]:
    marked = [batch for batch in batches if batch.is_marked]
    if pending := sum((own.sampled & (own.cases.labels == MISSING)).sum() for own in marked):
        yield f"{pending:,} rows are marked as spot checks, but have no label yet."
