"""The tiers' files, on the same rows and with their prices."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from selgap.auditing import ordering
from selgap.errors import InputError
from selgap.readers.columns import groups, truth
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Sheet
from selgap.readers.formats.sources import Source
from selgap.readers.interpreting import read
from selgap.readers.reading import Reading
from selgap.readers.several import aligned
from selgap.readers.unlabelled import stand_in
from selgap.readers.witnesses import applicable


class ReadTiers(NamedTuple):
    """In an order that is not the files'. Each reading's `losses` are its prices."""

    readings: list[Reading]
    layouts: list[Layout]
    against_last: bool


def read_tiers(
    sheets: Sequence[Sheet], prices: Sequence[Any], layout: Layout, labels: Source, is_regret: bool
) -> ReadTiers:
    sheets = [groups.selected(sheet, layout.where) for sheet in sheets]
    sheets = truth.with_shared_columns(sheets, layout)
    layouts = [applicable(replace(layout, where=()), sheet) for sheet in sheets]
    for flag in ("label", "predicted", "confidence", "uncertainty", "correct", "id", "grade"):
        name = getattr(layout, flag)
        if name and labels is None and not any(getattr(own, flag) for own in layouts):
            sheets[0].ask(f"neither it nor another tier has a column `{name}`.")
    has_truth = [truth.has_truth(sheet, own) for sheet, own in zip(sheets, layouts, strict=True)]
    against_last = labels is None and not any(has_truth)
    if against_last and not is_regret:
        sheets[0].ask(
            "--risk needs the true labels. Give --label or --labels, or promise --regret."
        )
    if labels is None:
        pairs = zip(sheets, layouts, strict=True)
        lenders = [sheet for sheet, own in pairs if truth.has_truth(sheet, own, *truth.SHARED)]
        known = stand_in(sheets[-1], layouts[-1]) if against_last else next(iter(lenders), None)
        if known is None and not all(has_truth):
            sheets[has_truth.index(False)].ask(
                "it does not say which answers are right. Give it `correct`."
            )
    readings = []
    for at, (sheet, price) in enumerate(zip(sheets, prices, strict=True)):
        if at:  # the first file says which rows belong together
            layouts[at] = replace(layouts[at], cluster=groups.NO_CLUSTER)
        factor, column = _price(price, sheet)
        own, source = replace(layouts[at], loss=column), labels
        if labels is not None:
            own = replace(own, label=layout.label)
        elif not has_truth[at]:
            own, source = replace(own, label=None if against_last else layout.label), known
        reading = read(sheet, own, source)
        units = reading.losses if column else np.ones(len(reading.rows))
        if units is None or units.min() < 0:
            sheet.fail(f"a price in `{column}` is negative.")
        readings.append(replace(reading, losses=factor * units))
    first, *others = readings
    others = [aligned(first, other) for other in others]
    order = ordering.shuffled(first, others)
    first = ordering.with_clusters(first.take(order), layout)
    return ReadTiers([first, *(other.take(order) for other in others)], layouts, against_last)


def _price(price: Any, sheet: Sheet) -> tuple[float, str | None]:
    """A number, a column, or a number times a column."""
    if isinstance(price, str):
        match = re.fullmatch(
            r"\s*(?:([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(?:\*|$))?\s*(.*?)\s*", price, re.I | re.S
        )
        assert match is not None
        if match[2] and not groups.column_named(sheet, match[2]):
            sheet.ask(f"its price is {price!r}, but it has no column `{match[2]}`.")
        try:
            price, column = float(match[1] or (1 if match[2] else "nan")), match[2] or None
        except ValueError:
            column = None
    else:
        column = None
    if not (isinstance(price, Real) and 0 <= float(price) < math.inf):
        raise InputError(
            f"A price is {price!r}. Give a number from 0, a column, or `0.002*tokens`."
        )
    return float(price), column
