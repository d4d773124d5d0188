"""What one model's policy does with new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from selgap.analysis.score_table import STACKED
from selgap.auditing.decisions.promises import Promise, PromiseFlags
from selgap.auditing.policies import inputs
from selgap.auditing.policies.scoring import scored
from selgap.auditing.policies.stored import StoredPolicy
from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers import witnesses
from selgap.readers.columns import classes, features, groups, joins
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source
from selgap.readers.reading import Reading
from selgap.readers.several import aligned, check_members, ensembled


class Decision(NamedTuple):
    """`groups` holds each row's group, under a policy by group.

    A row with a fault in the `reading` has the score NaN.
    """

    sheet: Sheet
    reading: Reading
    scores: Array
    accepted: Array
    groups: Array | None


def promises_of(policy: StoredPolicy) -> list[Promise]:
    return PromiseFlags.from_guarantee(policy.guarantee).promises(policy.input.classes.index)


def decide(
    policy: StoredPolicy, sources: Sequence[Source], group: Any = None, **flags: Any
) -> Decision:
    """`flags` override the audit's."""
    expected = policy.input
    count, witnessed = expected.members, len(expected.witnesses)
    if witnessed and len(sources) != count + witnessed:
        raise InputError(
            f"The policy's score needs the predictions of its witnesses too ({witnessed}, in the "
            "order of the audit). Give each with --witness, or in Python as `witness=[...]`."
        )
    if len(sources) != count + witnessed:
        raise InputError(f"The policy takes the predictions of {count} models, not {len(sources)}.")
    layout = Layout(**expected.layout | flags)
    sheets = [inputs.opened(source, layout, expected) for source in sources[:count]]
    given = [inputs.read(sheet, layout, expected) for sheet in sheets]
    members = [inputs.checked(policy, member) for member in given]
    reading = _combined(members, expected.agreement)
    is_by_class = any(rule["by_class"] for rule in _rules(policy).values())
    if (
        (policy.score in ("learned", STACKED) or is_by_class)
        and expected.classes
        and not reading.classes
    ):
        raise InputError(f"{reading.name}: the policy also needs a column `predicted`.")
    row_groups = None if policy.by_group is None else groups_of(policy, sheets[0], group)
    limits = thresholds(policy, reading, row_groups)
    reading = _with_witnesses(policy, reading, sheets[0], sources[count:], layout.max_gb)
    if row_groups is not None:
        is_new = ~np.isin(row_groups, list(policy.by_group or ()))
        reading = inputs.with_fault(reading, is_new, "a group that the audit never saw")
    scores = scored(policy.score, policy.parameters, reading)
    if coarse := inputs.coarser(given[0], expected):
        is_unsure = _rounding(policy, members, reading, *coarse, scores >= limits, limits)
        reading = inputs.with_fault(reading, is_unsure, "too few decimals to decide")
        scores = np.where(is_unsure, np.nan, scores)
    return Decision(sheets[0], reading, scores, scores >= limits, row_groups)


def groups_of(policy: StoredPolicy, sheet: Sheet, given: Any = None) -> Array:
    """Each row's group, spelt as the policy spells it."""
    names, codes = groups.of_new_rows(sheet, policy.input.groups, given)
    known = list(policy.by_group or ())
    if not set(names) <= set(known):
        places = classes.places(names, known)
        names = [known[at] if at >= 0 else name for name, at in zip(names, places, strict=True)]
    return np.array(names)[codes]


def thresholds(policy: StoredPolicy, reading: Reading, row_groups: Array | None) -> Array:
    """Each row's threshold, or NaN where it is deferred whatever its score."""
    rules, answers = _rules(policy), reading.rows.answers
    limits = np.full(len(answers), np.nan)
    for name in rules if row_groups is None else rules.keys() & set(row_groups.tolist()):
        rule, rows = rules[name], slice(None) if row_groups is None else row_groups == name
        own = [rule["by_class"].get(title, rule["threshold"]) for title in reading.classes or [""]]
        limits[rows] = np.array(own, float)[answers[rows]]
    return limits


def _with_witnesses(
    policy: StoredPolicy,
    reading: Reading,
    sheet: Sheet,
    sources: Sequence[Source],
    max_gb: float | None,
) -> Reading:
    if policy.score != STACKED:
        return reading
    audited, joined = replace(reading, classes=policy.input.classes), []
    for source, expected in zip(sources, policy.input.witnesses, strict=True):
        layout = Layout(**expected.layout, max_gb=max_gb)
        other = inputs.read(inputs.opened(source, layout, expected), layout, expected)
        layout = replace(layout, trust_reading=not expected.agreement)
        joined.append(witnesses.joined(audited, other, layout, expected.agreement))
        if other.faults is not None and other.kind != "confidence":
            rows = joins.join(reading.ids, len(reading.rows), other.ids, len(other.rows), "")[0]
            reading = inputs.with_fault(reading, other.faults[rows] != "", "a gap in a witness")
    is_needed = policy.parameters["neighbours"]
    table = features.find(Roles(replace(sheet, notes=[]), Layout())) if is_needed else None
    return replace(reading, witnesses=joined, features=table)


def _rules(policy: StoredPolicy) -> Mapping[str, Mapping[str, Any]]:
    everyone = {"threshold": policy.threshold, "by_class": policy.by_class}
    return {"": everyone} if policy.by_group is None else policy.by_group


def _rounding(
    policy: StoredPolicy,
    members: list[Reading],
    reading: Reading,
    decimals: int,
    is_clear: bool,
    accepted: Array,
    limits: Array,
) -> Array:
    """The rows that only their rounding may have lifted. A batch with many such is an error."""
    weakest = _combined([inputs.before_rounding(member, decimals) for member in members])
    weakest = replace(weakest, witnesses=reading.witnesses, features=reading.features)
    is_unsure = accepted & (scored(policy.score, policy.parameters, weakest) < limits)
    is_harmful = is_unsure.sum() > 0.02 * accepted.sum() or (decimals <= 2 and accepted.any())
    if is_clear and is_harmful:
        raise InputError(
            f"{members[0].name}: its values are rounded to {decimals} decimals, unlike those that "
            "certified the policy, so the guarantee would not hold. Give the full precision, or "
            "audit a file that is rounded in the same way."
        )
    return is_unsure


def _combined(members: list[Reading], agreement: float = 0) -> Reading:
    first, *others = members
    if not others:
        return first
    members = [first, *(aligned(first, other) for other in others)]
    if agreement:
        check_members(members, agreement)
    return ensembled(members)
