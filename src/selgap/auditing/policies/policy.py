"""A certified rule for accepting or deferring a model's new predictions."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import ValidationError

from selgap.analysis.score_table import STACKED
from selgap.auditing.decisions.promises import Promise, PromiseFlags
from selgap.auditing.policies import inputs
from selgap.auditing.policies.scoring import scored
from selgap.auditing.policies.stored import StoredPolicy, first_fault
from selgap.checks import Array
from selgap.errors import InputError
from selgap.files import read_json, write_json
from selgap.readers import witnesses
from selgap.readers.columns import classes, features, groups
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source, several
from selgap.readers.reading import Reading
from selgap.readers.several import aligned, ensembled


class Policy(StoredPolicy):
    """Decides which of a model's new predictions to accept, and which to defer to a person.

    Get one from an audit, or from `Policy.load`.

    Attributes
    ----------
    score : str
        The name of the score that ranks the predictions, such as ``"msp"``.
    parameters : mapping
        What was fitted for that score, such as a temperature.
    threshold : float or None
        A row is accepted if its score is at least this. None defers the row.
    by_class : mapping
        Other thresholds, for the rows that are predicted as these classes.
    by_group : mapping or None
        Where the promises hold within each group: each group's own `threshold` and `by_class`.
    guarantee : mapping
        The promises (`risk`, `miss`, `precision` and `least_coverage`), their `delta`, and the
        `coverage` on the `rows` that certified them.

    Examples
    --------
    >>> import selgap
    >>> confidence = [row / 1000 for row in range(1000)]
    >>> rows = {"confidence": confidence, "correct": [value > 0.3 for value in confidence]}
    >>> policy = selgap.audit(rows, risk=0.05).policy
    >>> policy.accept([0.9, 0.1]).tolist()
    [True, False]
    """

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a policy that an audit wrote.

        Parameters
        ----------
        path : str or path
            The file, usually ``selgap-audit/policy.json``.
        """
        try:
            return cls.model_validate(read_json("policy", Path(path)))
        except ValidationError as error:
            raise InputError(
                f"{path} is a damaged policy. {first_fault(error)}. Run the audit again."
            ) from None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the policy as JSON, for `Policy.load`, ``selgap apply`` and ``selgap monitor``.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        write_json("policy", Path(path), self.model_dump())

    def accept(self, *predictions: Source, group: Any = None, witness: Source = None) -> Array:
        """Decide on new rows. It warns where they are such that the guarantee may not hold.

        Parameters
        ----------
        *predictions : array, dict of arrays, data frame or path
            What the audited file held: logits, probabilities or confidences. An ensemble takes
            one for each member.
        group : value or array, optional
            For a policy by group: each row's group, unless `predictions` has that column.
        witness : source or list of sources, optional
            For the score ``"stacked"``: the witnesses' predictions, in the order of the audit.

        Returns
        -------
        array of bool
            True for each row to accept, and False for each to defer.
        """
        decision = decide(self, [*predictions, *several(witness)], group)
        for warning in decision.warnings:
            warnings.warn(warning, stacklevel=2)
        return decision.accepted


class Decision(NamedTuple):
    """`groups` holds each row's group, under a policy by group."""

    sheet: Sheet
    reading: Reading
    scores: Array
    accepted: Array
    groups: Array | None
    warnings: list[str]


def promises_of(policy: Policy) -> list[Promise]:
    return PromiseFlags.from_guarantee(policy.guarantee).promises(policy.input.classes.index)


def decide(policy: Policy, sources: Sequence[Source], group: Any = None, **flags: Any) -> Decision:
    """`flags` override the audit's."""
    expected = policy.input
    count, witnessed = expected.members, len(expected.witnesses)
    if witnessed and len(sources) != count + witnessed:
        raise InputError(
            f"The policy's score needs the predictions of its {witnessed} witnesses too, in the "
            "order of the audit. Give each with --witness, or in Python as `witness=[...]`."
        )
    if len(sources) != count + witnessed:
        raise InputError(f"The policy takes the predictions of {count} models, not {len(sources)}.")
    layout = Layout(**expected.layout | flags)
    sheets = [inputs.opened(source, layout, expected) for source in sources[:count]]
    members = [inputs.read(sheet, layout, expected) for sheet in sheets]
    doubts = [doubt for own in members for doubt in inputs.doubts(own, expected.prediction)]
    if expected.prediction == "likeliest" and expected.kind != "confidence":
        members = [replace(own, rows=replace(own.rows, predicted=None)) for own in members]
    reading = _combined(members)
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
    scores = scored(policy.score, policy.parameters, reading)
    accepted = scores >= limits
    doubts += [
        *_rounding(policy, members, reading, limits, accepted),
        *_unknown(policy, row_groups),
    ]
    return Decision(sheets[0], reading, scores, accepted, row_groups, doubts)


def groups_of(policy: Policy, sheet: Sheet, given: Any = None) -> Array:
    """Each row's group, spelt as the policy spells it."""
    names, codes = groups.of_new_rows(sheet, policy.input.groups, given)
    known = list(policy.by_group or ())
    if not set(names) <= set(known):
        places = classes.places(names, known)
        names = [known[at] if at >= 0 else name for name, at in zip(names, places, strict=True)]
    return np.array(names)[codes]


def thresholds(policy: Policy, reading: Reading, row_groups: Array | None) -> Array:
    """Each row's threshold, or NaN where it is deferred whatever its score."""
    rules, answers = _rules(policy), reading.rows.answers
    limits = np.full(len(answers), np.nan)
    for name in rules if row_groups is None else rules.keys() & set(row_groups.tolist()):
        rule, rows = rules[name], slice(None) if row_groups is None else row_groups == name
        own = [rule["by_class"].get(title, rule["threshold"]) for title in reading.classes or [""]]
        limits[rows] = np.array(own, float)[answers[rows]]
    return limits


def _with_witnesses(
    policy: Policy, reading: Reading, sheet: Sheet, sources: Sequence[Source], max_gb: float | None
) -> Reading:
    if policy.score != STACKED:
        return reading
    audited, joined = replace(reading, classes=policy.input.classes), []
    for source, expected in zip(sources, policy.input.witnesses, strict=True):
        layout = Layout(**expected.layout, max_gb=max_gb)
        other = inputs.read(inputs.opened(source, layout, expected), layout, expected)
        joined.append(witnesses.joined(audited, other, layout))
    is_needed = policy.parameters["neighbours"]
    table = features.find(Roles(replace(sheet, notes=[]), Layout())) if is_needed else None
    return replace(reading, witnesses=joined, features=table)


def _rules(policy: Policy) -> Mapping[str, Mapping[str, Any]]:
    everyone = {"threshold": policy.threshold, "by_class": policy.by_class}
    return {"": everyone} if policy.by_group is None else policy.by_group


def _unknown(policy: Policy, row_groups: Array | None) -> Iterator[str]:
    if row_groups is not None and (new := set(row_groups.tolist()) - set(policy.by_group or ())):
        yield (
            f"{np.isin(row_groups, list(new)).sum():,} rows are deferred because the policy has no "
            f"rule for their group, such as `{min(new)}`. Audit again with rows of that group."
        )


def _rounding(
    policy: Policy, members: list[Reading], reading: Reading, limits: Array, accepted: Array
) -> Iterator[str]:
    """Warn of values coarser than the certified ones: always at 2 decimals, else if it matters."""
    if not accepted.any():
        return
    decimals, certified = members[0].decimals, policy.input.decimals
    is_few = len(accepted) < 20  # these may be round by chance
    if decimals is not None and is_few:
        decimals = max(decimals, 2)
    if decimals is None or (certified is not None and decimals >= certified):
        return
    weakest = _combined([inputs.before_rounding(member, decimals) for member in members])
    weakest = replace(weakest, witnesses=reading.witnesses, features=reading.features)
    unsure = accepted & (scored(policy.score, policy.parameters, weakest) < limits)
    if unsure.sum() > 0.005 * accepted.sum() or (decimals <= 2 and not is_few):
        moved = f" {unsure.sum():,} rows may be accepted only because of that."
        yield (
            f"{members[0].name}: its values are rounded to {decimals} decimals, unlike those that "
            f"certified the policy, so the guarantee may not hold.{moved if unsure.any() else ''} "
            "Give the full precision, or audit a file rounded in the same way."
        )


def _combined(members: list[Reading]) -> Reading:
    first, *others = members
    return ensembled([first, *(aligned(first, other) for other in others)]) if others else first
