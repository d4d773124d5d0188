"""A batch of new rows: what the policy decided, and which of the rows have been checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from selgap.auditing.decisions.promises import Cases
from selgap.auditing.policies import inputs
from selgap.auditing.policies.listing import MARK
from selgap.auditing.policies.policy import Decision, Policy, decide, groups_of, thresholds
from selgap.checks import Array
from selgap.readers.columns import groups, truth
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source
from selgap.readers.interpreting import clusters_in, read_unlabelled


@dataclass(frozen=True, eq=False)
class MonitoredBatch:
    """`checked` marks the labelled rows of the random sample. `pending` others lack a label."""

    name: str
    cases: Cases
    accepted: Array
    checked: Array
    groups: Array | None
    clusters: Array | None
    is_marked: bool
    pending: int
    warnings: list[str]

    def take(self, rows: Array) -> "MonitoredBatch":
        arrays = {
            name: getattr(self, name) for name in ("accepted", "checked", "groups", "clusters")
        }
        taken = {name: values[rows] for name, values in arrays.items() if values is not None}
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
    labels = truth.labels_of(sheet, layout, decision.reading)
    sampled = is_labelled = labels != truth.MISSING
    if mark := groups.column_named(sheet, MARK):
        sampled = truth.optional_flags(sheet, mark) == 1
    members, columns = decision.groups, layout.group or policy.input.groups
    if members is None and columns and all(groups.column_named(sheet, name) for name in columns):
        names, codes = groups.of_new_rows(sheet, columns, None)
        members = np.array(names)[codes]
    warnings, clusters = list(decision.warnings), None
    if layout.cluster and (column := groups.column_named(sheet, layout.cluster)):
        clusters = clusters_in(sheet, column)
    elif layout.cluster:
        warnings.append(
            f"The policy was certified by `{layout.cluster}`, but a batch lacks that column. Its "
            "rows count as independent, which can raise false alarms."
        )
    return MonitoredBatch(
        sheet.name,
        Cases(decision.scores, decision.reading.rows.answers, labels),
        decision.accepted,
        sampled & is_labelled,
        members,
        clusters,
        bool(mark),
        int((sampled & ~is_labelled).sum()),
        warnings,
    )


def one_of_each_cluster(batches: Sequence[MonitoredBatch]) -> list[MonitoredBatch]:
    """A seeded row of each cluster that is new, since the certificate is about such a row."""
    seen, kept, rng = set[str](), [], np.random.default_rng(0)
    for batch in batches:
        if batch.clusters is None:
            kept.append(batch)
            continue
        order = rng.permutation(np.lexsort([batch.cases.scores, batch.clusters]))
        names, firsts = np.unique(batch.clusters[order], return_index=True)
        kept.append(batch.take(order[firsts[[name not in seen for name in names.tolist()]]]))
        seen.update(names.tolist())
    return kept


def _decided(policy: Policy, sheet: Sheet) -> Decision:
    layout = Layout(confidence="score")
    reading = read_unlabelled(replace(sheet, notes=[]), layout, "confidence", policy.input.classes)
    scores = sheet.numbers(str(groups.column_named(sheet, "score")))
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
    return Decision(sheet, replace(reading, kind=policy.input.kind), scores, accepted, members, [])
