"""A small table of a file's columns, for a user who has to say which is what."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selgap.errors import printable

_MOST_LINES, _MOST_ROWS = 60, 100_000


def overview(columns: Mapping[str, Any]) -> str:
    """A long run of columns that differ only in a number is given by its ends."""
    titles: dict[str, str] = {}
    for _, group in groupby(columns, lambda name: re.sub(r"\d+", "0", name)):
        run = list(group)
        titles |= {n: n for n in run} if len(run) < 13 else {f"{run[0]} to {run[-1]}": run[0]}
    shown, rest = list(titles)[:_MOST_LINES], list(titles)[_MOST_LINES:]
    rows = [("Column", "Holds", "First values")]
    rows += [(f"{title:.40}", *_described(columns[titles[title]][:_MOST_ROWS])) for title in shown]
    name, holds = (max(len(row[at]) for row in rows) for at in (0, 1))
    lines = [f"  {a:{name}}  {b:{holds}}  {c}" for a, b, c in rows]
    lines += [f"  And {len(rest):,} more: {', '.join(rest):.2000}"] if rest else []
    return "\n".join(map(printable, lines))


def _described(cells: Any) -> tuple[str, str]:
    if isinstance(cells, np.ndarray):
        return f"lists of {cells.shape[1]:,}", f"{cells[0, :8].tolist()!s:.50}"
    holds = "lists"
    with suppress(pa.ArrowException):
        texts = cells.cast(pa.large_string()).fill_null("")
        filled = texts.filter(pc.not_equal(texts, ""))
        holds = f"{pc.count_distinct(filled).as_py():,} values"
        with suppress(pa.ArrowException):
            low, high = pc.min_max(filled.cast(pa.float64())).as_py().values()
            holds += "" if low is None else f" from {low:.4g} to {high:.4g}"
        holds += f", {len(texts) - len(filled):,} blank" if len(filled) < len(texts) else ""
    return holds, ", ".join(f"{'' if c is None else c!s:.16}" for c in cells[:3].to_pylist())
