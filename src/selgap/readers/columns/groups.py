"""Rows that belong together: by group, by model, or by a cell that they share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.columns import classes, names
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import FALSE, TRUE, Sheet, column_of

MARK, NO_CLUSTER = "spot_check", "none"
_EMPTY = "(empty)"
_SPLITS = ("split", "data_split", "subset", "partition", "set", "dataset", "is_train", "is_test")


def members(sheet: Sheet, column: str) -> Array:
    codes, texts = classes.merged(sheet, column, empty=_EMPTY)
    return np.array(texts)[codes]


def combined(columns: Sequence[Array]) -> Array:
    return reduce(lambda left, right: np.strings.add(np.strings.add(left, " / "), right), columns)


def column_named(sheet: Sheet, name: str) -> str | None:
    wanted = (names.plain(name), names.plain(f"groups.{name}"))
    return next((column for column in sheet.columns if names.plain(column) in wanted), None)


def of_new_rows(sheet: Sheet, columns: Sequence[str], given: Any) -> tuple[list[str], Array]:
    """The distinct groups, and each row's place among them. `given` stands in for the columns."""
    if isinstance(given, str):
        return [given], np.zeros(len(sheet), int)
    if given is not None:
        cells = np.asarray(given) if np.ndim(given) else np.full(len(sheet), given)
        if cells.shape != (len(sheet),):
            raise InputError(f"group has {len(cells)} rows, but the predictions {len(sheet)}.")
        sheet, columns = Sheet("group", {"group": column_of(cells)}), ["group"]
    parts = []
    for name in columns:
        column = column_named(sheet, name) or sheet.fail(
            f"the policy has a rule for each `{name}`. Give that column too, or in Python `group=`."
        )
        parts.append(members(replace(sheet, notes=[]), column))
    distinct, codes = np.unique(combined(parts), return_inverse=True)
    return distinct.tolist(), codes


def selected(sheet: Sheet, conditions: Sequence[str]) -> Sheet:
    """The rows that meet each `COLUMN=VALUE`."""
    for condition in conditions:
        name, equals, value = map(str.strip, condition.partition("="))
        if not equals:
            sheet.fail(f"--where is {condition!r}. Give a column and a value, as in task=mmlu.")
        column = Roles(sheet, Layout()).named(name)
        codes, texts = sheet.categories(column, "")
        if (place := classes.places([value], texts)[0]) < 0:
            sheet.fail(f"no row has {condition}. `{column}` holds {classes.listed(texts)}.")
        sheet = sheet.take(np.flatnonzero(codes == place))
        sheet.notes.append(f"Only the rows whose `{column}` is `{texts[place]}`.")
    return sheet


def by_model(sheet: Sheet, name: str) -> list[Sheet]:
    """A sheet for each value of this column, in the order of the file."""
    codes, texts = sheet.categories(Roles(sheet, Layout()).named(name))
    return [replace(sheet.take(np.flatnonzero(codes == at)), name=t) for at, t in enumerate(texts)]


def refuse_pooled_models(sheet: Sheet, layout: Layout) -> None:
    """In a long table, every model has a row for each id."""
    roles = Roles(sheet := selected(sheet, layout.where), layout)
    for column in names.candidates("model", roles.free())[:1]:
        models, ids = sheet.categories(column, "")[1], roles.find("id")
        if ids and len(models) > 1 and len(np.unique(sheet.texts(ids))) < len(sheet) / 1.5:
            sheet.ask(
                f"it holds several models in `{column}`. Compare them with --models {column}, or "
                "audit one at a time.",
                *({"where": f"{column}={name}"} for name in models[:20]),
            )


def refuse_training_rows(sheet: Sheet) -> None:
    """A model is right too often on those, so they must not be pooled with the others."""
    for column in (name for name in sheet.columns if names.plain(name) in _SPLITS):
        parts = [] if sheet.holds_lists(column) else sheet.categories(column, "")[1]
        flag = names.plain(column).removeprefix("is_")
        trained = {"train": TRUE, "test": FALSE}.get(flag, ("train", "training"))
        if 0 < len(others := [own for own in parts if own.lower() not in trained]) < len(parts):
            sheet.ask(
                f"by `{column}`, the model was trained on some of these rows. Choose the others "
                "with --where, or else give --trust-reading.",
                *({"where": f"{column}={part}"} for part in others[:5]),
            )


def marked(sheet: Sheet) -> Array | None:
    """The random sample that `selgap apply --spot-check` drew, if the sheet has its mark."""
    column = column_named(sheet, MARK)
    return None if column is None else sheet.flags(column, skip=sheet.blanks(column))


def clusters(sheet: Sheet, layout: Layout) -> tuple[str, Array] | None:
    """The flagged column, or else one whose name marks a unit and whose values repeat."""
    if layout.cluster == NO_CLUSTER:
        return None
    roles, found = Roles(sheet, layout), {}
    named = [roles.named(layout.cluster)] if layout.cluster else []
    for name in named or names.candidates("cluster", roles.free()):
        if named or not sheet.holds_lists(name):
            texts = sheet.texts(name, as_written=False)
            found[name] = np.where(texts == "", np.arange(len(texts)).astype(str) + " ", texts)
    counts = {name: len(np.unique(own)) for name, own in found.items()}
    units = named or sorted(
        (n for n in found if 1 < counts[n] < len(sheet)), key=counts.__getitem__
    )
    for other in units[1:]:  # the visits of one patient lie within that patient
        if len(np.unique(combined([found[units[0]], found[other]]))) > counts[other]:
            sheet.ask(
                f"both `{units[0]}` and `{other}` repeat, so the rows are not independent. Name "
                "the one whose rows are most alike with --cluster, or give --cluster none."
            )
    return (units[0], found[units[0]]) if units else None
