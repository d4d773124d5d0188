"""Paragraphs and tables as lines for a terminal."""

import textwrap

from selgap.report.rendering import Table, to_plain_lines

_WIDTH = 96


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
