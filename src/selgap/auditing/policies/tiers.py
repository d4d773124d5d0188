"""New rows on their way through a cascade. A tier's file needs only the rows that reach it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from selgap.auditing.policies.deciding import Decision, decide
from selgap.auditing.policies.stored import StoredPolicy
from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import locate
from selgap.readers.columns import joins
from selgap.readers.formats.sheet import NoRowsError
from selgap.readers.formats.sources import Source, path_of


class Passage(NamedTuple):
    """`tier` answers each of the `first` file's rows, or is the one that it waits for.

    `decisions` has each given tier's own, with the place there of each row, or -1.
    """

    first: Decision
    tier: Array
    is_answered: Array
    decisions: dict[int, tuple[Decision, Array]]


def tiers_of(policy: StoredPolicy) -> list[StoredPolicy]:
    return [policy, *policy.later]


def tier_of(policy: StoredPolicy, tier: int | None) -> StoredPolicy:
    if tier is None and not policy.later:
        return policy
    if tier not in range(1 + len(policy.later)):
        has = f"the tiers 0 to {len(policy.later)}" if policy.later else "one model, and no tiers"
        raise InputError(f"--tier is {tier}, but the policy has {has}. Say whose rows these are.")
    return tiers_of(policy)[tier or 0]


def passage(policy: StoredPolicy, sources: Sequence[Source], start: int, **flags: Any) -> Passage:
    """`sources` are for the tiers from `start` on. None or `-` stands for one that is skipped."""
    tiers = tiers_of(policy)
    tier_of(policy, start)
    given = {
        at: source
        for at, source in enumerate(sources, start)
        if source is not None and str(path_of(source)) != "-"
    }
    if not given or max(given) >= len(tiers):
        raise InputError(
            f"The cascade takes a file for each of its tiers {start} to {len(tiers) - 1}."
        )
    own = {min(given): decide(tiers[min(given)], [given[min(given)]], **flags)}
    for at in given.keys() - own.keys():
        with suppress(NoRowsError):  # no row may have reached it
            own[at] = decide(tiers[at], [given[at]], **flags)
    first, last = own[min(own)], max(given)
    answered_by, decisions = np.full(len(first.scores), len(tiers)), {}
    for at in range(start, len(tiers)):
        is_open, is_used = answered_by == len(tiers), tiers[at].threshold is not None
        if at in own:
            places = _places(first, own[at], is_open & is_used)
            decisions[at] = own[at], places
            answered_by[is_open & (places >= 0) & own[at].accepted[places]] = at
        elif at in given:
            if is_used and is_open.any():
                raise InputError(f"Tier {at} has no rows, but {is_open.sum():,} rows reach it.")
        elif is_used and at < last:
            raise InputError(f"The cascade does not skip its tier {at}. Give that tier's file.")
        elif is_used:
            return Passage(first, np.where(is_open, at, answered_by), ~is_open, decisions)
    return Passage(first, answered_by, answered_by < len(tiers), decisions)


def _places(first: Decision, other: Decision, is_needed: Array) -> Array:
    ours, theirs, name = first.reading.ids, other.reading.ids, other.reading.name
    if other is first:
        return np.arange(len(is_needed))
    if ours is None and theirs is None and "row" in other.sheet.columns:  # as `--next` wrote it
        ours, theirs = first.reading.rows.ids, other.sheet.numbers("row").astype(int)
    if ours is None or theirs is None or len(np.unique(theirs)) < len(theirs):
        return joins.join(ours, len(is_needed), theirs, len(other.scores), name)[0]
    if (lacking := is_needed & ((places := locate(ours, theirs)) < 0)).any():
        raise InputError(
            f"{name}: it lacks the id {ours[lacking.argmax()]}, and {lacking.sum():,} in all of "
            "the rows that reach its tier. Run its model on those that `apply --next` writes."
        )
    return places
