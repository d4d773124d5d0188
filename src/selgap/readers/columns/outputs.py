"""What the model said of each row: logits or probabilities by class, or a bare confidence."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from selgap.checks import Array
from selgap.readers.columns.layout import Family, Roles
from selgap.readers.formats.sheet import Sheet

_ROUNDING = 1e-3
_OVERSHOOT = 0.25  # how far a linear model's probabilities may leave the range from 0 to 1
_FINITE = "a row's largest logit must be finite"


class ByClass(NamedTuple):
    kind: str  # what the file held: logits or probabilities
    logits: Array
    is_missing: Array


def by_class(roles: Roles, family: Family, gaps: bool = False) -> ByClass:
    """The kind is settled once for a file: by the flag, the columns' names, or else the range.

    With `gaps`, a row that lacks a number is marked as missing, and is no error.
    """
    sheet, columns = roles.sheet, family.columns
    roles.used.update(columns)
    table, kind = sheet.table(columns, gaps=True), roles.layout.kind or family.kind
    span = f"`{columns[0]}`" + (f" to `{columns[-1]}`" if len(columns) > 1 else "")
    lone, is_missing = table.shape[1] == 1, np.zeros(len(table), bool)
    # Each entry may have been rounded to two decimals, or many small ones to 0.
    tolerance = min(0.05, 0.005 * table.shape[1] + _ROUNDING)
    if np.isnan(table.min()):
        is_blank = np.isnan(table)
        table = np.where(is_blank, 0, table)
        if not (gaps or lone or kind == "logits") and abs(table.sum(axis=1) - 1).max() <= tolerance:
            roles.layout = replace(roles.layout, top_tokens=True)
        if roles.layout.top_tokens:
            sheet.notes.append(f"{is_blank.sum():,} blank probabilities count as 0.")
            is_blank &= is_blank.all(axis=1, keepdims=True)
        if not gaps:
            hint = "" if lone or kind == "logits" else ". To count blanks as 0, give --top-tokens"
            refuse(sheet, columns, is_blank, f"it must be a number{hint}")
        is_missing |= is_blank.any(axis=1)
        table[is_missing] = 0.5 if lone else 1 / table.shape[1]
    low, high = table.min(), table.max()
    if lone and kind != "logits" and low > -_OVERSHOOT and high < 1 + _OVERSHOOT:
        if low < 0 or high > 1 + _ROUNDING:
            sheet.notes.append(f"{span}: a few values lie just outside 0 to 1, and are cut there.")
        table, low, high = table.clip(0, 1), 0, 1
    bounded = low >= 0 and high <= 1 + _ROUNDING
    total = table.sum(axis=1, dtype=float) if bounded or kind != "logits" else np.ones(1)
    summed = lone | (abs(total - 1) <= tolerance) | (roles.layout.top_tokens & (total < 1))
    if kind == "scores":
        is_near = lone and not bounded and low > -1 and high < 2
        if is_near or (low >= 0 and high > 1 + _ROUNDING):
            sheet.ask(f"{span} could hold logits or probabilities. Say which with --kind.")
        kind = "probabilities" if bounded else "logits"
    what = "of the second of two classes" if lone else f"of {table.shape[1]} classes"
    sheet.notes.append(f"{span}: {kind} {what}.")
    if kind == "logits":
        if bounded:
            sheet.notes[-1] += " They lie between 0 and 1: if they are probabilities, give --kind."
        if lone:  # an infinite logit is a sure class, and the other one absent
            table = np.hstack([np.minimum(-table, 0), np.minimum(table, 0)])
        elif not np.isfinite(top := table.max(axis=1)).all():
            refuse(sheet, columns, ~np.isfinite(top)[:, None] & (table == top[:, None]), _FINITE)
        return ByClass(kind, table, is_missing)
    if not bounded:
        remedy = "If these are logits, give --kind logits"
        if lone and low >= 0:
            remedy = "Divide a score from 0 to 100, say, by its highest value"
        rule = f"a probability lies between 0 and 1. {remedy}"
        refuse(sheet, columns, (table < 0) | (table > 1 + _ROUNDING), rule)
    if not (summed := summed & (lone | (total > 0))).all():
        row = int(summed.argmin())
        sheet.ask(
            f"in {sheet.place(row)}, {span} sum to {total[row]:.4g}, not 1. Give every class a "
            "column, or choose them with --columns. For logits give --kind logits, and for some of "
            "a language model's tokens --top-tokens. If a row can have several labels "
            "(multi-label), audit each label on its own."
        )
    table = table.astype(np.float64, copy=len(columns) == 1)
    if (
        roles.layout.top_tokens and not lone
    ):  # what other tokens took speaks against the prediction too
        rest, top = np.maximum(1 - total, 0) / (table.shape[1] - 1), table.max(axis=1)[:, None]
        table = np.where(table < top, np.minimum(table + rest[:, None], top * (1 - 1e-9)), table)
    table = np.hstack([np.maximum(1 - table, 0).round(15), table]) if lone else table
    with np.errstate(divide="ignore"):
        return ByClass(kind, np.log(table, out=table), is_missing)


def confidence(sheet: Sheet, column: str, is_uncertainty: bool, gaps: bool) -> Array:
    """NaN stands for a blank cell, and with `gaps` for any that holds no number."""
    values = sheet.numbers(column, gaps=True).astype(np.float64)
    if (is_missing := np.isnan(values)).any() and not gaps:
        is_blank = sheet.blanks(column) & (is_missing.mean() <= 0.5)
        sheet.refuse(is_missing & ~is_blank, column, "it must be a number")
    if is_uncertainty:
        sheet.notes.append(f"`{column}`: lower where the model is surer, so it is negated.")
        return 0 - values
    if not ((values < 0) | (values > 1 + _ROUNDING)).any():
        sheet.notes.append(f"`{column}`: the confidence.")
        return np.minimum(values, 1)
    sheet.notes.append(f"`{column}`: the confidence. It is no probability, so it has no ECE.")
    return values


def refuse(sheet: Sheet, columns: list[str], bad: Array, rule: str) -> None:
    """Raise on the first cell that `bad` marks in the table of these `columns`."""
    if len(columns) == 1:
        sheet.refuse(bad if sheet.holds_lists(columns[0]) else bad[:, 0], columns[0], rule)
    elif bad.any():
        place = int(bad[bad.any(axis=1).argmax()].argmax())
        sheet.refuse(bad[:, place], columns[place], rule)
