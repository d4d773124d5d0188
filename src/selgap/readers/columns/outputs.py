"""What the model said of each row: logits or probabilities by class, or a bare confidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selgap.checks import Array
from selgap.readers.columns.layout import Family, Roles
from selgap.readers.formats.sheet import Flags, Sheet

_ROUNDING = 1e-3
_AS_LOGITS = {"kind": "logits"}
_FINITE = "a row's largest logit must be finite"


class ByClass(NamedTuple):
    kind: str  # what the file held: logits or probabilities
    logits: Array


def by_class(roles: Roles, family: Family) -> ByClass:
    """The kind is settled once for a file: by the flag, the columns' names, or else the values."""
    sheet, columns, lone = roles.sheet, family.columns, roles.is_lone(family)
    roles.used.update(columns)
    table = sheet.table(columns)
    lone = lone or table.shape[1] == 1
    kind = roles.layout.kind or family.kind
    span = f"`{columns[0]}`" + (f" to `{columns[-1]}`" if len(columns) > 1 else "")
    bounded = table.min() >= 0 and table.max() <= 1 + _ROUNDING
    total = table.sum(axis=1, dtype=float) if bounded or kind != "logits" else np.ones(1)
    # Each entry may have been rounded to two decimals, or many small ones to 0.
    summed = lone | (abs(total - 1) <= min(0.05, 0.005 * table.shape[1] + _ROUNDING))
    if kind == "scores":
        if table.min() >= 0 and not (bounded and summed.all()):
            doubt = f"{span} could hold logits or probabilities. Say which with --kind."
            sheet.ask(doubt, _AS_LOGITS)
        kind = "probabilities" if bounded else "logits"
    by_name = (
        " They lie between 0 and 1: if they are probabilities, give --kind." if bounded else ""
    )
    what = "of the second of two classes" if lone else f"of {table.shape[1]} classes"
    sheet.notes.append(f"{span}: {kind} {what}.{by_name if kind == 'logits' else ''}")
    if kind == "logits":
        if lone:  # an infinite logit is a sure class, and the other one absent
            return ByClass(kind, np.hstack([np.minimum(-table, 0), np.minimum(table, 0)]))
        if not np.isfinite(top := table.max(axis=1)).all():
            refuse(sheet, columns, ~np.isfinite(top)[:, None] & (table == top[:, None]), _FINITE)
        return ByClass(kind, table)
    if not bounded:
        rule = "a probability lies between 0 and 1. If these are logits, give --kind logits"
        refuse(
            sheet,
            columns,
            (table < 0) | (table > 1 + _ROUNDING),
            rule,
            ([_AS_LOGITS] if table.min() < 0 else []),
        )
    if not summed.all():
        row = int(summed.argmin())
        message = (
            f"in {sheet.place(row)}, {span} sum to {total[row]:.4g}, not 1. Give every class a "
            "column; or, if these are logits, give --kind logits."
        )
        sheet.fail(message) if summed.mean() > 0.5 else sheet.ask(message)
    table = table.astype(np.float64, copy=len(columns) == 1)
    table = np.hstack([np.maximum(1 - table, 0).round(15), table]) if lone else table
    with np.errstate(divide="ignore"):
        return ByClass(kind, np.log(table, out=table))


def confidence(sheet: Sheet, column: str) -> Array:
    values = sheet.numbers(column).astype(np.float64)
    if values.min() >= 0 and values.max() <= 1 + _ROUNDING:
        sheet.notes.append(f"`{column}`: the confidence.")
        return np.minimum(values, 1)
    sheet.notes.append(f"`{column}`: the confidence. It is no probability, so it has no ECE.")
    return values


def refuse(
    sheet: Sheet, columns: list[str], bad: Array, rule: str, hints: Sequence[Flags] = ()
) -> None:
    """Raise on the first cell that `bad` marks in the table of these `columns`."""
    if len(columns) == 1:
        sheet.refuse(bad if sheet.holds_lists(columns[0]) else bad[:, 0], columns[0], rule, hints)
    elif bad.any():
        place = int(bad[bad.any(axis=1).argmax()].argmax())
        sheet.refuse(bad[:, place], columns[place], rule, hints)
