"""A batch of new rows: what the policy decided, and which of the rows have been checked."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selgap.analysis.shift import ks_test, sketch
from selgap.auditing.decisions.promises import Cases
from selgap.auditing.policies import inputs
from selgap.auditing.policies.policy import Decision, Policy, decide, groups_of, thresholds
from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.columns import groups, truth
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source
from selgap.readers.unlabelled import read_unlabelled

_LEVEL = 1e-4  # at which labelled rows are no random sample, low since every batch is tested


@dataclass(frozen=True, eq=False)
class MonitoredBatch:
    """`counts` marks one row of each cluster, and `checked` one labelled row of the random sample.

    `sampled` marks the rows that should have a label: the marked ones, or else all.
    """

    name: str
    cases: Cases
    accepted: Array
    counts: Array
    checked: Array
    sampled: Array
    groups: Array | None
    is_marked: bool
    notes: list[str]

    def take(self, rows: Array) -> "MonitoredBatch":
        names = ("accepted", "counts", "checked", "sampled", "groups")
        taken = {name: own[rows] for name in names if (own := getattr(self, name)) is not None}
        return replace(self, cases=self.cases.take(rows), **taken)


def opened(policy: Policy, source: Source, max_gb: float | None) -> Sheet:
    return inputs.opened(source, Layout(max_gb=max_gb), policy.input)


def is_decided(sheet: Sheet) -> bool:
    """Whether it is what `selgap apply` wrote, which then needs no other input."""
    if not (
        groups.column_named(sheet, "score") and (column := groups.column_named(sheet, "decision"))
    ):
        return False
    return {text.lower() for text in sheet.categories(column, "")[1]} <= {"accept", "defer"}


def read(
    policy: Policy, sheets: Sequence[Sheet], flags: dict[str, Any], of_truth: dict[str, Any]
) -> MonitoredBatch:
    """`flags` say how to read the predictions, and `of_truth` the labels, groups and clusters."""
    sheet = sheets[0]
    decision = _decided(policy, sheet) if is_decided(sheet) else decide(policy, sheets, **flags)
    layout = Layout(**policy.input.truth | of_truth)
    for name in filter(None, [of_truth.get("label"), of_truth.get("correct"), *layout.group]):
        _ = groups.column_named(sheet, name) or sheet.fail(f"there is no column `{name}`.")
    batch = of_decision(policy, decision, layout, truth.labels_of(sheet, layout, decision.reading))
    if batch.is_marked and is_biased([batch]):
        note = (
            f"In {batch.name}, the marked rows that have a label are unlike those that lack one, "
            "so none of them counts yet. Label them all."
        )
        return replace(batch, checked=batch.checked & False, notes=[*batch.notes, note])
    return batch


def of_decision(
    policy: Policy, decision: Decision, layout: Layout, labels: Array | None = None
) -> MonitoredBatch:
    sheet, notes, scores = decision.sheet, [], decision.scores
    labels = np.full(len(sheet), truth.MISSING) if labels is None else labels
    marked, every = groups.marked(sheet), np.ones(len(sheet), bool)
    sampled = every if marked is None else marked
    members, columns = decision.groups, layout.group or policy.input.groups
    if members is None and columns and all(groups.column_named(sheet, name) for name in columns):
        names, codes = groups.of_new_rows(sheet, columns, None)
        members = np.array(names)[codes]
    counts, checked = every, sampled & (labels != truth.MISSING)
    cluster = None if layout.cluster == groups.NO_CLUSTER else layout.cluster
    if (
        cluster
        and groups.column_named(sheet, cluster)
        and (found := groups.clusters(sheet, layout))
    ):
        counts, checked = (_one_of_each(found[1], scores, own) for own in (counts, checked))
        notes.append(f"In each batch, one random row of each `{found[0]}` counts.")
    elif cluster:
        notes.append(
            f"The policy was certified by `{layout.cluster}`, but a batch lacks that column. Its "
            "rows count as independent, which can raise a false alarm."
        )
    cases = Cases(scores, decision.reading.rows.answers, labels)
    return MonitoredBatch(
        sheet.name,
        cases,
        decision.accepted,
        counts,
        checked,
        sampled,
        members,
        marked is not None,
        notes,
    )


def check_samples(batches: Sequence[MonitoredBatch]) -> None:
    """Without a mark, the labelled rows are the sample only if they look like the others."""
    partial = [own for own in batches if not own.is_marked and 0 < _labelled(own).mean() < 1]
    for part in [*([own] for own in partial), *([partial] if len(partial) > 1 else [])]:
        if is_biased(part):
            raise InputError(
                f"{part[-1].name}: its labelled rows are no random sample, since their scores "
                "differ from the others'. Labels of the reviewed rows alone hide the errors that "
                f"get through. Mark a random sample in a column `{groups.MARK}`, as `selgap apply "
                "--spot-check` does, or leave the labels out."
            )


def is_biased(batches: Sequence[MonitoredBatch]) -> bool:
    sampled = [batch.take(batch.sampled & batch.counts) for batch in batches]
    parts = [(_labelled(own), own.accepted, own.cases.ranking) for own in sampled]
    is_labelled, accepted, scores = map(np.concatenate, zip(*parts, strict=True))
    if not (is_labelled.any() and is_labelled.mean() < 0.98):
        return False
    from scipy.stats import hypergeom  # which `apply` need not wait for

    others = scores[~is_labelled]
    sizes, count = (len(accepted), accepted.sum(), is_labelled.sum()), accepted[is_labelled].sum()
    of_share = 2 * min(hypergeom.cdf(count, *sizes), hypergeom.sf(count - 1, *sizes))
    return bool(
        min(of_share, ks_test(sketch(others), len(others), scores[is_labelled])[1]) < _LEVEL
    )


def _labelled(batch: MonitoredBatch) -> Array:
    return batch.cases.labels != truth.MISSING


def _one_of_each(clusters: Array, scores: Array, among: Array) -> Array:
    """Seeded by the scores, so that neither the order of the rows nor their labels matter."""
    order = np.lexsort([scores, clusters])
    seed = hashlib.sha256(np.sort(scores).astype(np.float32).tobytes()).digest()
    order = np.random.default_rng(int.from_bytes(seed)).permutation(order)
    order, chosen = order[among[order]], np.zeros(len(scores), bool)
    chosen[order[np.unique(clusters[order], return_index=True)[1]]] = True
    return chosen


def _decided(policy: Policy, sheet: Sheet) -> Decision:
    layout = Layout(confidence="score")
    reading = read_unlabelled(replace(sheet, notes=[]), layout, "confidence", policy.input.classes)
    scores = sheet.numbers(str(groups.column_named(sheet, "score")), gaps=True)
    accepted = (
        np.strings.lower(sheet.texts(str(groups.column_named(sheet, "decision")))) == "accept"
    )
    members = None if policy.by_group is None else groups_of(policy, sheet)
    limits = thresholds(policy, reading, members)
    # The file holds only ten digits of each score.
    differs = (accepted != (scores >= limits)) & ~np.isclose(scores, limits, 1e-6, 1e-9)
    if differs.any():
        sheet.fail(
            f"in {sheet.place(int(differs.argmax()))}, `decision` is not what this policy decides. "
            "Give the policy that made the file, or the model's predictions."
        )
    if (kind := policy.input.kind) != "confidence":
        reading = replace(reading, kind=kind, classes=policy.input.classes)
    return Decision(sheet, reading, scores, accepted, members)
