"""The short summary."""

import re
import textwrap
from collections.abc import Iterator

from selgap.audit import views
from selgap.audit.views import Findings, View

_WIDTH, _MOST_GROUPS = 96, 8


def summary(found: Findings) -> str:
    tables = [views.scores(found, ("eaurc", "auroc"))._replace(caption="")]
    tables += [views.budget(found)] if found["budget"] else []
    tables += views.optional(found)
    for view in views.groups(found):
        most_deferred = sorted(view.rows, key=lambda row: row["Deferred"], reverse=True)
        cut = " The page has the rest." * (len(view.rows) > _MOST_GROUPS)
        tables.append(View(view.title, view.caption + cut, most_deferred[:_MOST_GROUPS]))
    lines = [found["input"]["file"], *_wrapped(" ".join(found["input"]["notes"])), ""]
    lines += _wrapped(f"{views.headline(found)} Intervals are 95%.", "")
    for view in tables:
        lines += ["", view.title, *_wrapped(view.caption), *_grid(view.rows)]
    if guarantee := views.guarantee(found):
        lines += ["", "Threshold", *_wrapped(guarantee)]
    lines += ["", "Advice"]
    for advice in found["advice"]:
        lines += _wrapped(f"{advice['fix']}: {advice['text']}", "  - ")
    return "\n".join(map(printable, lines))


def printable(text: str) -> str:
    """Users' text may not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _wrapped(text: str, indent: str = "  ") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=" " * len(indent))


def _grid(rows: list[dict[str, str]]) -> Iterator[str]:
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
