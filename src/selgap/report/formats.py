"""A table as CSV, Markdown or LaTeX. In each, users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any, TextIO

import numpy as np

from selgap.report.tables import Table

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "\N{GREEK SMALL LETTER SIGMA}": r"$\sigma$",
}


def to_csv(table: Table) -> str:
    text = io.StringIO()
    write_csv(text, table.records[0] if table.records else [], (r.values() for r in table.records))
    return text.getvalue()


def write_csv(file: TextIO, head: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(head)
    writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would run these as formulas
        return f"'{value}" if re.match(r"(?!-\d+\Z)\s*[=+@-]", value) else value
    return value if isinstance(value, int) else "" if value != value else f"{value:.10g}"


def to_markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\|<>&*`_]|\](?=\())", r"\\\1", " ".join(text.split()))

    head, *body = ([escape(cell) for cell in row] for row in _grid(table))
    lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body)]
    return "\n".join([escape(table.caption), "", *lines, ""])


def to_latex(table: Table) -> str:
    """Needs the packages booktabs and adjustbox, or longtable for over 30 rows."""

    def escape(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))

    grid = _grid(table)

    def cell(text: str) -> str:
        # A wide table stays legible only with each interval under its value.
        lines = re.split(r"(?<=\d) (?=\[-?\d)|(?<=\]) (?=bracket)", text)
        if len(grid) > 31:
            return escape(text).replace(r"\_", r"\_\allowbreak{}")
        if len(grid[0]) <= 6 or len(lines) == 1:
            return escape(text)
        stacked = r"\\".join(map(escape, lines))
        return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{stacked}\end{{tabular}}"

    head, *body = (" & ".join(map(cell, row)) + r" \\" for row in grid)
    caption = rf"\caption{{{escape(table.caption)}}}"
    if len(body) <= 30:
        opening = [r"\begin{table}", r"\centering", caption, r"\smallskip"]
        opening += [r"\begin{adjustbox}{max width=\linewidth}"]
        opening += [rf"\begin{{tabular}}{{{'l' * len(grid[0])}}}", r"\toprule", head, r"\midrule"]
        closing = [r"\end{tabular}", r"\end{adjustbox}", r"\end{table}"]
    else:
        widths = np.array(
            [min(max(map(len, column)), 24) + 4 for column in zip(*grid, strict=True)]
        )
        columns = "".join(rf"p{{{0.88 * w / widths.sum():.3f}\linewidth}}" for w in widths)
        opening = [r"{\tiny\setlength{\tabcolsep}{2pt}", rf"\begin{{longtable}}{{{columns}}}"]
        opening += [caption + r" \\", r"\toprule", head, r"\midrule", r"\endfirsthead"]
        opening += [r"\toprule", head, r"\midrule", r"\endhead"]
        closing = [r"\end{longtable}}"]
    return "\n".join([*opening, *body, r"\bottomrule", *closing, ""])


def _grid(table: Table) -> list[list[str]]:
    head = list(table.shown[0]) if table.shown else ["No rows"]
    return [head, *(list(row.values()) for row in table.shown)]
