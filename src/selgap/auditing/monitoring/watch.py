"""From batches of new predictions to a verdict."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from selgap.auditing.decisions.evidence import log_evidence
from selgap.auditing.decisions.promises import Promise
from selgap.auditing.monitoring import batches as reading
from selgap.auditing.monitoring import shift
from selgap.auditing.monitoring.batches import MonitoredBatch
from selgap.auditing.monitoring.status import Part, ShiftTest, Status, Verdict, Watched
from selgap.auditing.policies.listing import MARK
from selgap.auditing.policies.policy import Policy, promises_of
from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.formats.sources import Source

_OF_TRUTH = ("label", "correct", "group", "cluster")
_MOST_GROUPS = 200


def monitor(
    policy: Policy,
    sources: Sequence[Source],
    alpha: float = 0.05,
    min_shift: float = 0.05,
    progress: Callable[[str], None] = lambda _: None,
    **flags: Any,
) -> Status:
    """The `sources` come oldest first."""
    if not (0 < alpha < 1 and 0 <= min_shift <= 1):
        raise InputError("--alpha and --min-shift must lie between 0 and 1: 5% is 0.05.")
    given = list(_read(policy, sources, flags, progress))
    batches = reading.one_of_each_cluster(given)
    promises = promises_of(policy)
    open_groups = [name for name, rule in (policy.by_group or {}).items() if _accepts_any(rule)]
    whole = (
        [None] if _accepts_any({"threshold": policy.threshold, "by_class": policy.by_class}) else []
    )
    tested = [(promise, group) for promise in promises for group in (*open_groups, *whole)]
    watched = [_watched(policy, batches, *pair, len(tested) / alpha) for pair in tested]
    moved = shift.latest(policy, batches, min_shift)
    verdict, explanation = _verdict(watched, moved, batches)
    accepted = np.concatenate([batch.accepted for batch in given])
    return Status(
        verdict,
        explanation,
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
        list(dict.fromkeys(_warnings(batches))),
    )


def _read(
    policy: Policy,
    sources: Sequence[Source],
    flags: dict[str, Any],
    progress: Callable[[str], None],
) -> Iterator[MonitoredBatch]:
    of_truth = {flag: flags.pop(flag) for flag in _OF_TRUTH if flag in flags}
    inputs = policy.input.members + len(policy.input.witnesses)
    seen: dict[bytes, str] = {}
    sheets = (reading.opened(policy, source, flags.get("max_gb")) for source in sources)
    for sheet in sheets:
        progress(f"Reading {sheet.name}")
        further = [] if reading.is_decided(sheet) else range(inputs - 1)
        others = [own for _, own in zip(further, sheets, strict=False)]
        batch = reading.read(policy, [sheet, *others], flags, of_truth)
        scores = np.sort(batch.cases.scores)
        digest = hashlib.sha256(scores.tobytes()).digest()
        if digest in seen and len(np.unique(scores)) >= 20:
            sheet.fail(f"it holds the rows of {seen[digest]}, which would count twice. Give one.")
        seen[digest] = sheet.name
        yield batch


def _accepts_any(rule: Any) -> bool:
    return any(value is not None for value in (rule["threshold"], *rule["by_class"].values()))


def _tallies(
    batches: Sequence[MonitoredBatch], promise: Promise, group: str | None
) -> tuple[Array, Array]:
    """Each batch's failures and counted rows. A promise on coverage needs no labels."""
    tallies = []
    for batch in batches:
        rows = batch.checked | (not promise.kind.is_about_errors)
        rows = rows if group is None else rows & (batch.groups == group)
        tallies.append(promise.tally(batch.cases.take(rows), batch.accepted[rows]))
    failures, counted = np.array(tallies).T
    return failures, counted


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
            f"{batch.name}. Stop relying on the policy, and audit recent rows for a new one."
        )
    if moved.shifted:
        span = "the last batch" if moved.batches == 1 else f"the last {moved.batches} batches"
        place = f" of the group `{moved.group}`" if moved.group is not None else ""
        scores = f" The scores' Kolmogorov-Smirnov distance is {moved.ks:.3f}." if moved.ks else ""
        return "shifted", (
            f"The rows{place} in {span} differ from those that certified the policy. It accepts "
            f"{moved.accepted_share:.1%} of them, not {moved.certified_share:.1%}.{scores} "
            "The guarantee no longer applies. Spot checks can show whether a promise is broken."
        )
    return "steady", (
        "Nothing shows, beyond chance, that a promise is broken. That is no proof that all hold."
    )


def _part(
    policy: Policy, name: str, batches: Sequence[MonitoredBatch], evidence: list[float]
) -> Part:
    accepted, checked, wrong, scores = map(
        np.concatenate,
        zip(
            *(
                (b.accepted, b.checked, b.cases.answers != b.cases.labels, b.cases.scores)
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
    if not any(batch.checked.any() for batch in batches):
        yield (
            "No row is a labelled spot check, so errors could not be counted. Mark a random sample "
            "with `selgap apply --spot-check`, and label it."
        )
    elif any(batch.checked.any() and not batch.is_marked for batch in batches):
        yield (
            f"Where a file has no column `{MARK}`, its labelled rows are taken as a random sample "
            "of all its rows. If reviewers labelled mainly the deferred rows, that hides misses."
        )
    if not policy.sketch:
        yield "This older policy stores no scores, so only its accepted share is tested for shift."
    if any(batch.clusters is not None for batch in batches):
        yield "One seeded row of each new cluster counts, as it did for the certificate."


def _warnings(batches: Sequence[MonitoredBatch]) -> Iterator[str]:
    yield from [warning for batch in batches for warning in batch.warnings][-5:]
    if pending := sum(batch.pending for batch in batches):
        yield (
            f"{pending:,} rows are marked as spot checks but have no label, and are left out. If "
            "they are mainly accepted rows, misses stay hidden. Label them all."
        )
