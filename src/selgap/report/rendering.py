"""Tables, records and numbers as text: for a CSV file, Markdown, or a terminal."""

import csv
import io
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, TextIO

import numpy as np

from selgap.analysis.intervals import Estimate
from selgap.files import FORMULA, Json

Record = dict[str, str | int | float]
_WIDTH = 96
# The metadata of a field that is left out where it is None, and of one whose keys join its owner's.
IF_SET, INLINE = {"json": "if set"}, {"json": "inline"}


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: list[dict[str, str]]  # for readers
    records: list[Record] = field(default_factory=list)  # for the CSV
    best: frozenset[tuple[int, int]] = frozenset()  # the row and column of each value in bold
    breaks: frozenset[int] = frozenset()  # the rows that start a block
    shared: int = 0  # how many of the first columns are the same throughout a block
    groups: dict[str, str] = field(default_factory=dict)  # of the heads that read "group: name"
    notes: list[str] = field(default_factory=list)  # on method, which go below it
    maths: bool = False  # whether text between dollar signs is LaTeX


def to_plain_lines(table: Table) -> list[str]:
    grid = to_grid(table)
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]


def to_csv(table: Table) -> str:
    text = io.StringIO()
    write_csv(text, table.records[0] if table.records else [], (r.values() for r in table.records))
    return text.getvalue()


def write_csv(file: TextIO, head: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(head)
    writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if re.match(FORMULA, value) else value
    return value if isinstance(value, int) else "" if value != value else f"{value:.10g}"


def to_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        parts = split_maths(" ".join(text.split()), table.maths)
        parts[::2] = (re.sub(r"([\\|<>&*`_$]|\](?=\())", r"\\\1", part) for part in parts[::2])
        parts[1::2] = (part.replace("|", r"\vert ").replace("<", r"\lt ") for part in parts[1::2])
        return "".join(parts)

    head, *body = ([escape(cell) for cell in row] for row in to_grid(table))
    for row, column in table.best:
        body[row][column] = re.sub(r"^\S+", r"**\g<0>**", body[row][column])
    lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body)]
    notes = ["", escape(" ".join(table.notes))] if table.notes else []
    return "\n".join([escape(table.caption), "", *lines, *notes, ""])


def split_maths(text: str, maths: bool) -> list[str]:
    """Plain text and `$formulae$`, in turn."""
    return re.split(r"(\$[^$]+\$)", text) if maths else [text]


def to_grid(table: Table) -> list[list[str]]:
    head = list(table.rows[0]) if table.rows else ["No rows"]
    return [head, *(list(row.values()) for row in table.rows)]


def number(value: float) -> str:
    """Four decimals: enough for a gap of 0.002."""
    return "undefined" if np.isnan(value) else f"{round(value, 4) + 0.0:.4f}"


def with_interval(estimate: Estimate) -> str:
    low, high = estimate.interval
    return number(estimate.value) + ("" if np.isnan(low) else f" [{number(low)}, {number(high)}]")


def wrapped(text: str, indent: str = "  ") -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=" " * len(indent),
        break_on_hyphens=False,
    )


def section(table: Table) -> list[str]:
    grid = to_plain_lines(table) if table.rows else []
    return ["", table.title, *wrapped(table.caption), *(f"  {line}" for line in grid)]


def laid_out(value: Any) -> Any:
    if isinstance(value, Estimate):
        return {"value": value.value, "interval": value.interval}
    if isinstance(value, dict):
        return {key: laid_out(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(laid_out, value))
    if not is_dataclass(value):
        return value
    layout: Json = {}
    for part in fields(value):
        inner = laid_out(getattr(value, part.name))
        if part.metadata == INLINE:
            layout |= inner or {}
        elif inner is not None or part.metadata != IF_SET:
            layout[part.name] = inner
    return layout
