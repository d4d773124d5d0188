"""The table of decisions that `selgap apply` writes."""

import hashlib

import numpy as np

from selgap.auditing.policies.policy import Decision, Policy
from selgap.checks import Array
from selgap.readers.columns.groups import MARK, column_named
from selgap.readers.unlabelled import UNSEEN

_FEWEST_TO_SEED = 20


def columns(policy: Policy, decision: Decision, spot_check: float | None) -> dict[str, Array]:
    """With spot checks or a policy by group, it also has the columns that the monitor reads."""
    reading, sheet = decision.reading, decision.sheet
    table, faults = dict([reading.row_names]), reading.faults
    reasons = np.full(len(sheet), "") if faults is None else faults.astype(str)
    if spot_check or policy.by_group:
        for name in filter(None, [*policy.input.groups, policy.input.truth.get("cluster")]):
            table |= {name: sheet.texts(column)} if (column := column_named(sheet, name)) else {}
    if reading.classes:
        is_blank = np.strings.startswith(reasons, ("no number among")) | (reasons == UNSEEN)
        is_blank &= reading.kind != "confidence"
        table["predicted"] = np.where(is_blank, "", np.array(reading.classes)[reading.rows.answers])
    table |= {"score": decision.scores, "decision": np.where(decision.accepted, "accept", "defer")}
    table |= {MARK: _sample(decision, spot_check)} if spot_check else {}
    return table | {"reason": reasons}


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
