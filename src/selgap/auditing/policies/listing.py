"""The table of decisions that `selgap apply` writes."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from selgap.auditing.policies.deciding import Decision, decide
from selgap.auditing.policies.stored import StoredPolicy
from selgap.auditing.policies.tiers import Passage, passage, tier_of
from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.answers import responses
from selgap.readers.columns import names
from selgap.readers.columns.groups import MARK, column_named
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sources import Source
from selgap.readers.unlabelled import UNSEEN

LAST = "last_predicted"  # under regret, what the last tier says of a row
_FEWEST_TO_SEED = 20


class Applied(NamedTuple):
    """`first` is the decision of the only model, or of the first given tier."""

    table: dict[str, Array]
    first: Decision
    goes_on: Array


def applied(
    policy: StoredPolicy,
    sources: Sequence[Source],
    spot_check: float | None,
    tier: int,
    group: Any = None,
    **flags: Any,
) -> Applied:
    """With spot checks or a policy by group, it also has the columns that the monitor reads."""
    if spot_check is not None and not 0 < spot_check <= 1:
        raise InputError(f"--spot-check is {spot_check:g}, but it is a share: 5% is 0.05.")
    if policy.later:
        way = passage(policy, sources, tier, **flags)
        first, decided = way.first, _of_tiers(policy, way)
    else:
        first = decide(tier_of(policy, tier), sources, group, **flags)
        decided = _of_decision(first, policy if spot_check else None)
    table, sheet = dict([first.reading.row_names]), first.sheet
    if spot_check or policy.by_group:
        dates = names.candidates("date", sheet.columns)[:1]
        for name in filter(None, [*dates, *policy.input.groups, policy.input.truth.get("cluster")]):
            table |= {name: sheet.texts(column)} if (column := column_named(sheet, name)) else {}
        if first.groups is not None and not table.keys() >= {*policy.input.groups}:
            table[policy.input.groups[0]] = first.groups  # they were given apart
    reasons, goes_on = decided.pop("reason"), decided["decision"] == "next"
    table |= decided | ({MARK: _sample(first, spot_check)} if spot_check else {})
    if spot_check and "regret" in policy.guarantee:  # a check compares with the last tier
        goes_on |= table[MARK] == 1
    return Applied(table | {"reason": reasons}, first, goes_on)


def going_on(applied: Applied) -> dict[str, Array]:
    """The rows for the next tier: their ids, and any columns of text, such as a prompt."""
    rows, reading = np.flatnonzero(applied.goes_on), applied.first.reading
    sheet, (key, ids) = applied.first.sheet, reading.row_names
    kept = [
        name
        for name in sheet.columns
        if name != key
        and not (names.is_usual(name) or sheet.holds_lists(name) or sheet.holds_numbers(name))
    ]
    return {key: ids[rows]} | {name: np.array(sheet.cells(name), object)[rows] for name in kept}


def _of_decision(decision: Decision, tier: StoredPolicy | None = None) -> dict[str, Array]:
    reading, table = decision.reading, {}
    reasons = (
        np.full(len(decision.scores), "", object) if reading.faults is None else reading.faults
    )
    if reading.classes:
        is_blank = np.strings.startswith(reasons.astype(str), "no number among") | (
            reasons == UNSEEN
        )
        is_blank &= reading.kind != "confidence"
        table["predicted"] = np.where(is_blank, "", np.array(reading.classes)[reading.rows.answers])
    elif tier:  # generated answers, which a cascade chooses between and a spot check judges
        sheet = responses.unpacked(decision.sheet, Layout(**tier.input.layout))
        flagged = column_named(sheet, tier.input.layout.get("predicted", ""))
        column = Roles(sheet, Layout(predicted=flagged)).find("predicted")
        table |= (
            {"predicted": np.array(list(map(str, sheet.cells(column))), object)} if column else {}
        )
    table |= {"score": decision.scores, "decision": np.where(decision.accepted, "accept", "defer")}
    return table | {"reason": reasons}


def _of_tiers(policy: StoredPolicy, way: Passage) -> dict[str, Array]:
    """The answer, score and reason are those of the last tier that saw the row."""
    count, table = len(policy.later) + 1, {"tier": way.tier}
    for at, (decision, places) in way.decisions.items():
        own, is_seen = _of_decision(decision, tier_of(policy, at)), (places >= 0) & (way.tier >= at)
        for name, values in own.items():
            earlier = table.get(name, np.nan if name == "score" else "")
            table[name] = np.where(is_seen, values[places], earlier)
        if at == count - 1 and "regret" in policy.guarantee and "predicted" in own:
            table[LAST] = np.where(places >= 0, own["predicted"][places], "")
    open_rows = np.where(way.tier < count, "next", "defer")
    table["decision"] = np.where(way.is_answered, "accept", open_rows)
    return table | {"tier": np.where(way.tier < count, way.tier.astype(object), "")}


def _sample(decision: Decision, share: float) -> Array:
    """Each row has the same chance. The same batch gets the same marks again.

    A small batch without ids could recur by chance, so its marks are drawn afresh.
    """
    names, scores = decision.reading.row_names[1], decision.scores
    order = np.lexsort([scores, names])
    digest = hashlib.sha256(names[order].tobytes() + scores[order].tobytes()).digest()
    is_distinct = decision.reading.ids is not None or len(np.unique(scores)) >= _FEWEST_TO_SEED
    draws = np.random.default_rng(int.from_bytes(digest) if is_distinct else None).random(
        len(order)
    )
    return (draws < share)[np.argsort(order)].astype(int)
