"""From files of new rows to what the policy decided on them, and their labels."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from selgap.auditing.decisions.promises import Cases
from selgap.auditing.policies import inputs, listing
from selgap.auditing.policies.deciding import Decision, decide, groups_of, thresholds
from selgap.auditing.policies.stored import StoredPolicy
from selgap.auditing.policies.tiers import passage, tiers_of
from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.answers import responses
from selgap.readers.columns import dates, joins, truth
from selgap.readers.columns.groups import column_named
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.columns.truth import MISSING, SHARED
from selgap.readers.formats.sheet import Flags, Sheet
from selgap.readers.formats.sources import Source, sheet_of
from selgap.readers.reading import Reading
from selgap.readers.unlabelled import read_unlabelled, stand_in

_OF_TRUTH = ("label", "correct", "group", "cluster")


@dataclass(frozen=True)
class NewRows:
    """`batches` come oldest first, and `flags` say how to read them. `labels` may come late."""

    batches: Sequence[Source]
    labels: Sequence[Source]
    date: str | None
    every: dates.Period
    flags: Flags


class Observed(NamedTuple):
    """In a cascade, a case's label is 1 if it fails the promise, `tiers` says who answered, and
    `predicted` what the first of the given tiers predicted.
    """

    sheet: Sheet
    cases: Cases
    accepted: Array
    groups: Array | None
    tiers: Array | None = None
    predicted: Array | None = None

    def take(self, rows: Array, name: str) -> "Observed":
        groups, *further = (None if own is None else own[rows] for own in self[3:])
        sheet = replace(self.sheet.take(rows), name=name)
        return Observed(sheet, self.cases.take(rows), self.accepted[rows], groups, *further)


def truth_of(policy: StoredPolicy, flags: Flags) -> Layout:
    return Layout(
        **policy.input.truth | {key: flags[key] for key in (*_OF_TRUTH, "id") if key in flags}
    )


def observed(
    policy: StoredPolicy, new: NewRows, progress: Callable[[str], None]
) -> Iterator[Observed]:
    flags = {flag: value for flag, value in new.flags.items() if flag not in _OF_TRUTH}
    layout, max_gb = truth_of(policy, new.flags), flags.get("max_gb")
    late = [sheet_of(source, "labels", max_gb, "label") for source in new.labels]
    count = policy.input.members + len(policy.input.witnesses) + len(policy.later)
    sheets = (inputs.opened(own, Layout(max_gb=max_gb), policy.input) for own in new.batches)
    seen, dated = set[str](), list[Observed]()
    for number, sheet in enumerate(sheets, 1):
        sheet.name = f"batch {number}" if sheet.name == "predictions" else sheet.name
        progress(f"Reading {sheet.name}")
        further = [] if _is_decided(sheet) else range(count - 1)
        others = [own for _, own in zip(further, sheets, strict=False)]
        for own in late:
            _check_ids(sheet, own, layout, seen if own is late[0] else set())
            sheet = truth.with_known(sheet, layout, own, (*SHARED, "correct", "grade", "mark"))
        for name in filter(None, [*map(new.flags.get, _OF_TRUTH[:2]), *layout.group]):
            _ = column_named(sheet, name) or sheet.ask(f"there is no column `{name}`.")
        whole = (_of_cascade if policy.later else _of_model)(
            policy, [sheet, *others], flags, new.flags
        )
        if new.date is None:
            yield whole
            continue
        parts = dates.batches(sheet, Roles(sheet, Layout()).named(new.date), new.every)
        dated += (whole.take(rows, name) for name, rows in parts.items())
    for own in late:
        if seen and seen.isdisjoint(ids := _ids(own, layout, gaps=False)):
            own.fail(f"no batch has any of its ids, such as {ids[0]}. Write them alike in both.")
    yield from sorted(dated, key=lambda own: (len(own.sheet.name), own.sheet.name))


def of_decision(decision: Decision, labels: Array | None = None) -> Observed:
    labels = np.full(len(decision.scores), MISSING) if labels is None else labels
    cases = Cases(decision.scores, decision.reading.rows.answers, labels)
    return Observed(decision.sheet, cases, decision.accepted, decision.groups)


def _check_ids(sheet: Sheet, labels: Sheet, layout: Layout, seen: set[str]) -> None:
    if not Roles(labels, Layout()).has(*SHARED, "correct", "grade") and not any(
        column_named(labels, own or "") for own in (layout.label, layout.correct, layout.grade)
    ):
        labels.ask("no column holds the labels. Name it with --label or --correct.")
    _ids(labels, layout, gaps=False)
    if not seen.isdisjoint(keys := _ids(sheet, layout, gaps=True)):
        sheet.fail(
            "an earlier batch has some of its ids, so late labels cannot be joined. Make them "
            "unique."
        )
    seen.update(keys)


def ids_in(sheet: Sheet, layout: Layout, gaps: bool = True) -> list[str] | None:
    own = replace(responses.unpacked(sheet, layout), notes=[])
    ids = joins.ids_of(Roles(own, Layout(id=column_named(own, layout.id or ""))), gaps=gaps)
    return None if ids is None else ids.keys.astype(str).tolist()


def _ids(sheet: Sheet, layout: Layout, gaps: bool) -> list[str]:
    return ids_in(sheet, layout, gaps) or sheet.ask(
        "late labels are joined by id. Give it a column `id`, or name one with --id."
    )


def _is_decided(sheet: Sheet) -> bool:
    """Whether it is what `selgap apply` wrote, which then needs no other input."""
    if not (column_named(sheet, "score") and (column := column_named(sheet, "decision"))):
        return False
    return {text.lower() for text in sheet.categories(column, "")[1]} <= {"accept", "defer", "next"}


def _of_model(policy: StoredPolicy, sheets: list[Sheet], flags: Flags, given: Flags) -> Observed:
    sheet = sheets[0]
    decision = _decided(policy, sheet) if _is_decided(sheet) else decide(policy, sheets, **flags)
    return of_decision(decision, truth.labels_of(sheet, truth_of(policy, given), decision.reading))


def _decided(policy: StoredPolicy, sheet: Sheet, predicted: str = "predicted") -> Decision:
    layout = Layout(confidence="score", predicted=predicted)
    reading = read_unlabelled(replace(sheet, notes=[]), layout, "confidence", policy.input.classes)
    scores = sheet.numbers(str(column_named(sheet, "score")), gaps=True)
    accepted = np.strings.lower(sheet.texts(str(column_named(sheet, "decision")))) == "accept"
    members = None if policy.by_group is None else groups_of(policy, sheet)
    limits = thresholds(policy, reading, members)
    # The file holds only ten digits of each score.
    differs = (accepted != (scores >= limits)) & ~np.isclose(scores, limits, 1e-6, 1e-9)
    if differs.any() and predicted != listing.LAST:
        sheet.fail(
            f"in {sheet.place(int(differs.argmax()))}, `decision` is not what this policy decides. "
            "Give the policy that made the file, or the model's predictions."
        )
    if (kind := policy.input.kind) != "confidence":
        reading = replace(reading, kind=kind, classes=policy.input.classes)
    return Decision(sheet, reading, scores, accepted, members)


def _of_cascade(policy: StoredPolicy, sheets: list[Sheet], flags: Flags, given: Flags) -> Observed:
    tiers, sheet = tiers_of(policy), sheets[0]
    outcomes = _from_listing if _is_decided(sheet) else _from_files
    answered_by, scores, wrong, last_wrong, predicted = outcomes(policy, sheets, flags, given)
    accepted = answered_by < len(tiers)
    if "regret" in policy.guarantee:  # NaN, where it is not known, carries over
        wrong = np.where(answered_by < len(tiers) - 1, wrong, 0 * last_wrong) * (1 - last_wrong)
        if not column_named(sheet, "spot_check") and np.isnan(wrong).any():
            wrong[:] = np.nan  # the rows that reached the last tier anyway are no random sample
    labels = np.where(np.isnan(wrong), MISSING, wrong).astype(int)
    cases = Cases(scores, np.zeros(len(sheet), int), labels)
    return Observed(sheet, cases, accepted, None, answered_by, predicted)


def _from_files(
    policy: StoredPolicy, sheets: list[Sheet], flags: Flags, given: Flags
) -> list[Array]:
    """Each row's tier, and score there; and whether its answer is wrong, and the last tier's.

    Last come the predicted classes.
    """
    tiers = tiers_of(policy)
    if len(sheets) < len(tiers):
        raise InputError(
            f"Each batch needs {len(tiers)} files, one a tier, or else `apply`'s output."
        )
    way, known = passage(policy, sheets, 0, **flags), sheets[0]
    if policy.guarantee["against_last"]:
        known = stand_in(sheets[-1], Layout(**tiers[-1].input.layout), tiers[-1].input.classes)
    scores, wrong, own = np.full((3, len(way.tier)), np.nan)
    for at, (decision, places) in way.decisions.items():
        layout = truth_of(tiers[at], given)
        sheet = truth.with_known(decision.sheet, layout, known, SHARED)
        own = np.where(places >= 0, _wrong(sheet, layout, decision.reading)[places], np.nan)
        is_seen = (places >= 0) & (way.tier >= at)
        scores[is_seen], wrong[is_seen] = decision.scores[places][is_seen], own[is_seen]
    return [way.tier, scores, wrong, own, way.first.reading.rows.answers]


def _from_listing(policy: StoredPolicy, sheets: list[Sheet], _: Flags, given: Flags) -> list[Array]:
    tiers, (sheet,) = tiers_of(policy), sheets
    decisions = sheet.texts(Roles(sheet, Layout()).named("decision"))
    sheet.refuse(
        decisions == "next",
        "decision",
        "every row needs its last decision. Give `apply` all tiers' files",
    )
    answered_by = np.nan_to_num(
        sheet.numbers(Roles(sheet, Layout()).named("tier"), gaps=True), nan=len(tiers)
    )
    wrong, last_wrong = np.full((2, len(sheet)), np.nan)
    has_last = listing.LAST in sheet.columns
    if policy.guarantee["against_last"] and has_last:
        role = "references" if "judge" in policy.input.truth else "label"
        sheet = replace(sheet, columns=sheet.columns | {role: sheet.columns[listing.LAST]})
    last_used = max(at for at, own in enumerate(tiers) if own.threshold is not None or not at)
    for at, tier in enumerate(tiers):
        if len(
            rows := np.flatnonzero(
                (answered_by == at) | ((answered_by == len(tiers)) & (at == last_used))
            )
        ):
            part, layout = sheet.take(rows), replace(truth_of(tier, given), predicted="predicted")
            wrong[rows] = _wrong(part, layout, _decided(tier, part).reading)
    if has_last:  # there `correct` speaks of the given answer
        columns = {n: c for n, c in sheet.columns.items() if n not in ("correct", "predicted")}
        part, layout = (
            replace(sheet, columns=columns),
            replace(truth_of(tiers[-1], given), predicted=listing.LAST),
        )
        last_wrong = _wrong(part, layout, _decided(tiers[-1], part, listing.LAST).reading)
        last_wrong[sheet.texts(listing.LAST) == ""] = np.nan
    elif "regret" in policy.guarantee and not np.isnan(wrong).all():
        sheet.fail("it does not show where the last tier is right. Give each tier's own file.")
    predicted = sheet.texts("predicted") if policy.input.classes else np.zeros(len(sheet), int)
    return [
        answered_by.astype(int),
        sheet.numbers("score", gaps=True),
        wrong,
        last_wrong,
        predicted,
    ]


def _wrong(sheet: Sheet, layout: Layout, reading: Reading) -> Array:
    labels = truth.labels_of(sheet, layout, reading)
    return np.where(labels == MISSING, np.nan, labels != reading.rows.answers)
