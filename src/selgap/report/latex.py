"""A table as LaTeX. It needs the packages array, booktabs, adjustbox and longtable."""

import re
import textwrap
from functools import partial
from itertools import groupby

from selgap.report.rendering import Table, split_maths, to_grid

_ESCAPES = {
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
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
}
_MOST_ROWS = 30  # of a table that floats
_MOST_LETTERS = 40  # in a cell that is a name or a number, and not a sentence
_LINE_LETTERS = 100  # about as many as fit across a page at the size of a table
_NUMBER = re.compile(r"-?\d[\d.,]*( |\Z)")


def to_latex(table: Table) -> str:
    """A floating table, or one that runs over pages if it is long or full of text."""
    grid, escape = to_grid(table), partial(_escape, maths=table.maths)
    heads, *body = (row[table.shared :] for row in grid)
    groups = [table.groups.get(head, "") for head in heads]
    heads = [head.removeprefix(f"{group}: ") for head, group in zip(heads, groups, strict=True)]
    columns = list(zip(*body, strict=True)) or [("",)]
    is_stacked = sum(max(map(len, column)) + 1 for column in columns) > 1.1 * _LINE_LETTERS
    lines = [[_lines(text, is_stacked) for text in column] for column in columns]
    widths = [max(len(line) for cell in column for line in cell) for column in lines]
    is_wordy = max(widths) > _MOST_LETTERS and sum(widths) > 1.2 * _LINE_LETTERS
    is_long = len(body) > _MOST_ROWS or (is_wordy and not any(groups))
    sides = ["r" if any(map(_NUMBER.match, column)) else "l" for column in columns]
    sides[0] = "l"

    def cell(row: int, column: int) -> str:
        first, *rest = map(escape, lines[column][row])
        if (row, table.shared + column) in table.best:
            first = re.sub(r"^\S+", lambda value: rf"\textbf{{{value[0]}}}", first)
        if is_long:
            return " ".join([first, *rest]).replace(r"\_", r"\_\allowbreak{}")
        return _stack([first, *rest], sides[column], "t")

    rows = []
    for row, texts in enumerate(grid[1:]):
        rows += [r"\addlinespace"] if row in table.breaks else []
        if table.shared and row in {0, *table.breaks}:
            block = escape(", ".join(texts[: table.shared]))
            rows.append(_row([rf"\multicolumn{{{len(heads)}}}{{l}}{{\emph{{{block}}}}}"]))
        rows.append(_row([cell(row, column) for column in range(len(heads))]))
    titles = [
        escape(head) if is_long else _head(head, width, side, table.maths)
        for head, width, side in zip(heads, widths, sides, strict=True)
    ]
    top = [r"\toprule", *_spans(list(map(escape, groups))), _row(titles), r"\midrule"]
    name = re.sub(r"[^A-Za-z0-9_-]", "-", table.title)
    caption = rf"\caption{{{escape(table.caption)}}}\label{{tab:{name}}}"
    notes = escape(" ".join(table.notes))
    below = [rf"\par\smallskip\noindent\parbox{{\linewidth}}{{\footnotesize {notes}}}"] * bool(
        notes
    )
    if is_long:
        shares = [_share(head, column) for head, column in zip(heads, columns, strict=True)]
        return _over_pages(caption, top, rows, shares) + "".join(f"{own}\n" for own in below)
    opening = [r"\begin{table}", r"\centering", caption, r"\smallskip\small"]
    opening += [rf"\setlength{{\tabcolsep}}{{{2 if len(heads) > 10 else 4}pt}}"]
    opening += [
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
    ]
    closing = [r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", *below, r"\end{table}", ""]
    return "\n".join([*opening, *top, *rows, *closing])


def _share(head: str, column: tuple[str, ...]) -> int:
    """A column's width in letters. Long text wraps, but every word must fit."""
    longest_word = max(map(len, " ".join([head, *column]).split()), default=0)
    return max(min(max(map(len, column)), 22), round(1.4 * longest_word)) + 3


def _over_pages(caption: str, top: list[str], rows: list[str], shares: list[int]) -> str:
    columns = "".join(
        rf">{{\raggedright\arraybackslash}}p{{\dimexpr{share / sum(shares):.4f}\linewidth-4.1pt}}"
        for share in shares
    )
    size = r"\scriptsize" if sum(shares) <= 1.3 * _LINE_LETTERS else r"\tiny"
    opening = [rf"{{{size}\setlength{{\tabcolsep}}{{2pt}}\setlength{{\LTcapwidth}}{{\linewidth}}"]
    opening += [rf"\begin{{longtable}}{{{columns}}}", caption + r" \\"]
    heads = [*top, r"\endfirsthead", *top, r"\endhead"]
    return "\n".join([*opening, *heads, *rows, r"\bottomrule", r"\end{longtable}}", ""])


def _spans(groups: list[str]) -> list[str]:
    """The row of titles that each span several columns, and the rules under them."""
    cells, rules, start = [], [], 1
    for group, members in groupby(groups):
        count = len(list(members))
        cells.append(rf"\multicolumn{{{count}}}{{c}}{{{group}}}")
        rules += [rf"\cmidrule(lr){{{start}-{start + count - 1}}}"] if group else []
        start += count
    return [_row(cells), "".join(rules)] if rules else []


def _head(text: str, width: int, side: str, maths: bool) -> str:
    parts = split_maths(text, maths)
    parts[1::2] = (part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts[1::2])
    lines = textwrap.wrap(
        "".join(parts), max(width, 7), break_long_words=False, break_on_hyphens=False
    )
    return _stack([_escape(line, maths) for line in lines] or [""], side, "b")


def _lines(text: str, is_stacked: bool) -> list[str]:
    """A wide table stays legible only with each interval under its value."""
    spread = r"(?<=\d) (?=\[-?\d|\N{PLUS-MINUS SIGN} \d|\(-?\d[\d.]* to )|(?<=\]) (?=\(-?\d)"
    return re.split(spread, text) if is_stacked else [text]


def _stack(lines: list[str], side: str, anchor: str) -> str:
    if len(lines) == 1:
        return lines[0]
    stacked = r"\\".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escape(text: str, maths: bool) -> str:
    parts = split_maths(" ".join(text.split()), maths)
    escaped = ("".join(_ESCAPES.get(letter, letter) for letter in part) for part in parts[::2])
    parts[::2] = (re.sub(r"(?<![\w.-])-(?=\d)", "$-$", part) for part in escaped)
    return "".join(parts)
