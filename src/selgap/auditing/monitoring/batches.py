"""A batch of new rows: what the policy decided, and which of the rows have been checked."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from selgap.analysis.shift import ks_test, sketch
from selgap.auditing.decisions.promises import Cases
from selgap.auditing.monitoring.observing import Observed
from selgap.auditing.policies.stored import StoredPolicy
from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.columns import groups, truth
from selgap.readers.columns.layout import Layout

_MOST_KINDS = 50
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
    tiers: Array | None
    predicted: Array

    def take(self, rows: Array) -> "MonitoredBatch":
        names = ("accepted", "counts", "checked", "sampled", "groups", "tiers", "predicted")
        taken = {name: own[rows] for name in names if (own := getattr(self, name)) is not None}
        return replace(self, cases=self.cases.take(rows), **taken)


def batch_of(policy: StoredPolicy, rows: Observed, layout: Layout) -> MonitoredBatch:
    sheet, notes, cases = rows.sheet, [], rows.cases
    marked, every = groups.marked(sheet), np.ones(len(sheet), bool)
    sampled = every if marked is None else marked
    members, columns = rows.groups, layout.group or policy.input.groups
    if members is None and columns and all(groups.column_named(sheet, name) for name in columns):
        names, codes = groups.of_new_rows(sheet, columns, None)
        members = np.array(names)[codes]
    counts, checked = every, sampled & (cases.labels != truth.MISSING)
    cluster = None if layout.cluster == groups.NO_CLUSTER else layout.cluster
    if (
        cluster
        and groups.column_named(sheet, cluster)
        and (found := groups.clusters(sheet, layout))
    ):
        counts, checked = (one_of_each(found[1], cases.scores, own) for own in (counts, checked))
        cases = cases._replace(clusters=found[1])
        notes.append(f"In each batch, one random row of each `{found[0]}` counts.")
    elif cluster:
        notes.append(
            f"The policy was certified by `{layout.cluster}`, but a batch lacks that column. Its "
            "rows count as independent, which can raise a false alarm."
        )
    is_marked = marked is not None
    batch = MonitoredBatch(
        sheet.name,
        cases,
        rows.accepted,
        counts,
        checked,
        sampled,
        members,
        is_marked,
        notes,
        rows.tiers,
        cases.answers if rows.predicted is None else rows.predicted,
    )
    if not (is_marked and _is_biased([batch])):
        return batch
    note = (
        f"In {batch.name}, the marked rows that have a label are unlike those that lack one, so "
        "none of them counts yet. Label them all."
    )
    return replace(batch, checked=checked & False, notes=[*notes, note])


def check_samples(batches: Sequence[MonitoredBatch]) -> None:
    """Without a mark, the labelled rows are the sample only if they look like the others."""
    partial = [own for own in batches if not own.is_marked and 0 < _labelled(own).mean() < 1]
    for part in [*([own] for own in partial), *([partial] if len(partial) > 1 else [])]:
        if _is_biased(part):
            raise InputError(
                f"{part[-1].name}: its labelled rows are no random sample, since their scores, "
                "predictions or groups differ from the others'. Labels of the reviewed rows alone "
                "hide the errors that get through. Have `selgap apply` mark a random sample with "
                "--spot-check, or leave the labels out."
            )


def _is_biased(batches: Sequence[MonitoredBatch]) -> bool:
    sampled = [batch.take(batch.sampled & batch.counts) for batch in batches]
    parts = [(_labelled(own), own.cases.ranking) for own in sampled]
    is_labelled, scores = map(np.concatenate, zip(*parts, strict=True))
    if not (is_labelled.any() and is_labelled.mean() < 0.98):
        return False
    others = scores[~is_labelled]
    chances = [ks_test(sketch(others), len(others), scores[is_labelled])[1]]
    for name in ("accepted", "predicted", "groups"):
        kinds = [getattr(own, name) for own in sampled]
        if all(own is not None for own in kinds):
            chances.append(_evenness(np.concatenate(kinds), is_labelled))
    return bool(min(chances) < _LEVEL)


def _evenness(kinds: Array, is_labelled: Array) -> float:
    """The p-value of the hypothesis that rows of each kind are labelled equally often."""
    from scipy.stats import hypergeom  # which `apply` need not wait for

    codes, sizes = np.unique(kinds, return_inverse=True, return_counts=True)[1:]
    largest = np.argsort(-sizes)[: _MOST_KINDS if len(sizes) > 2 else 1]
    counts = np.bincount(codes, is_labelled)[largest]
    draws = hypergeom(len(kinds), sizes[largest], is_labelled.sum())
    return 2 * len(largest) * np.minimum(draws.cdf(counts), draws.sf(counts - 1)).min()


def _labelled(batch: MonitoredBatch) -> Array:
    return batch.cases.labels != truth.MISSING


def one_of_each(clusters: Array, scores: Array, among: Array) -> Array:
    """Seeded by the scores, so that neither the order of the rows nor their labels matter."""
    order = np.lexsort([scores, clusters])
    seed = hashlib.sha256(np.sort(scores).astype(np.float32).tobytes()).digest()
    order = np.random.default_rng(int.from_bytes(seed)).permutation(order)
    order, chosen = order[among[order]], np.zeros(len(scores), bool)
    chosen[order[np.unique(clusters[order], return_index=True)[1]]] = True
    return chosen
