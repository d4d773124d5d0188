"""Generated answers, judged against their references or by a grade."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from selgap.checks import Array
from selgap.readers.answers import judges
from selgap.readers.columns import names
from selgap.readers.columns.layout import Judge, Layout, Roles
from selgap.readers.formats.sheet import Sheet, column_of

DEFAULT: Judge = "normalised"
PASS_MARK = 0.5
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_SPANS = re.compile(r"""\[?\s*\{.*['"]answer_start['"]""", re.S)
_WHOLE = re.compile(r"^(-?\d+)\.0+$")
_MOST_COMPARED = 20_000
CUT_OFF = "a cut-off answer"


def judge(sheet: Sheet, answer: str, references: str, rule: str) -> Array:
    known = [texts_in(cell) for cell in sheet.cells(references)]
    sheet.refuse([not texts for texts in known], references, "it needs a reference")
    if rule == "number":
        needs = "--judge number needs a number there"
        sheet.refuse([not _has_number(texts) for texts in known], references, needs)
    how = judges.DESCRIPTIONS[rule]
    sheet.notes.append(f"`{answer}`: generated answers, judged against `{references}` by {how}.")
    return _verdicts(sheet.cells(answer), known, rule)


def other_judges(sheet: Sheet, answer: str, references: str, used: str) -> list[str]:
    """A warning, if another judge would change the accuracy by more than a point."""
    rows = slice(None, None, 1 + len(sheet) // _MOST_COMPARED)
    given, known = sheet.cells(answer)[rows], list(map(texts_in, sheet.cells(references)[rows]))
    rules = [r for r in judges.DESCRIPTIONS if r != "number" or all(map(_has_number, known))]
    accuracies = {rule: _verdicts(given, known, rule).mean() for rule in rules}
    own = accuracies[used]
    others = [
        f"{accuracy:.1%} with --judge {rule}"
        for rule, accuracy in accuracies.items()
        if round(abs(accuracy - own), 9) > 0.01
    ]
    warning = f"The accuracy depends on the judge. It is {own:.1%}, but {' and '.join(others)}."
    return [warning] if others else []


def graded(sheet: Sheet, layout: Layout) -> tuple[Sheet, Layout]:
    """Where a grade says what is right, the sheet with columns for that and for the loss."""
    roles = Roles(sheet, layout)
    is_told = layout.judge or roles.has("label", "correct", "references", depth=2)
    if (is_told and not layout.grade) or not (column := roles.find("grade")):
        return sheet, layout
    if not (layout.grade or sheet.holds_numbers(column)):
        return sheet, layout
    values, right, loss = grades(sheet, column), f"{column} passes", f"{column} loss"
    values = np.where(failures(sheet, layout) == "", values, 0)
    sheet.refuse(np.isnan(values), column, "it needs a grade")
    columns = {name: cells for name, cells in sheet.columns.items() if name != column}
    columns |= {right: column_of(values >= PASS_MARK), loss: column_of(1 - values)}
    note = f"`{column}`: a grade. The loss is 1 minus it, and {PASS_MARK} or more counts as right."
    return (
        replace(sheet, columns=columns, notes=[*sheet.notes, note]),
        replace(layout, grade=column, correct=right, loss=layout.loss or loss),
    )


def grades(sheet: Sheet, column: str) -> Array:
    """NaN stands for an empty cell."""
    values = sheet.numbers(column, gaps=True)
    is_valid = sheet.blanks(column) | ((values >= 0) & (values <= 1))
    sheet.refuse(~is_valid, column, "a grade is from 0 to 1")
    return values


def failures(sheet: Sheet, layout: Layout) -> Array:
    """For each row, why it has no whole answer, or else the empty text."""
    roles, reasons = Roles(sheet, layout), np.full(len(sheet), "", object)
    answers = [layout.predicted] if layout.predicted in sheet.columns else None
    answers = answers or names.candidates("predicted", roles.free(), 2 if layout.correct else None)
    if len(answers) == 1 and not sheet.holds_lists(answers[0] or ""):
        reasons[[not text for text in sheet.cells(answers[0] or "")]] = "no answer"
    for column in names.candidates("finish", sheet.columns)[:1]:
        finish = np.strings.lower(sheet.texts(column))
        reasons[np.isin(finish, ["failed", "error", "abort", "content_filter"])] = (
            "a failed request"
        )
        if not layout.judge_cut_off:
            reasons[np.isin(finish, ["length", "max_tokens"])] = CUT_OFF
    return reasons


def has_text(sheet: Sheet, references: str) -> Array:
    return np.array([bool(texts_in(cell)) for cell in sheet.cells(references)])


def texts_in(cell: Any, keep_empty: bool = False) -> list[str]:
    """A cell holds one text, or a list as JSON or Python writes it, also of SQuAD's spans."""
    if isinstance(cell, str) and _SPANS.match(cell):
        load = json.loads if '"answer_start"' in cell else ast.literal_eval
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            cell = load(cell)
    elif isinstance(cell, str) and re.match(r"""\[\s*['"\]]""" + r"|\[" * keep_empty, cell):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            # One by one: numpy prints a list without commas, and Python would join its texts.
            with suppress(ValueError, SyntaxError):
                cell = [ast.literal_eval(text) for text in _QUOTED.findall(cell)] or cell
    return [text for text in _leaves(cell) if text or keep_empty]


def _leaves(cell: Any) -> list[str]:
    if isinstance(cell, list):
        return [text for item in cell for text in _leaves(item)]
    if isinstance(cell, dict) and "text" in cell:
        return _leaves(cell["text"])
    return ["" if cell is None else str(cell)]


def _verdicts(given: list[Any], known: list[list[str]], rule: str) -> Array:
    def spelt(text: str) -> str:
        text = _WHOLE.sub(r"\1", text)  # pandas writes 10 as 10.0
        return judges.with_signs_spelt(text) if rule in ("normalised", "contains") else text

    pairs = zip(map(spelt, map(str, given)), known, strict=True)
    return np.array([judges.is_right(text, [*map(spelt, texts)], rule) for text, texts in pairs])


def _has_number(texts: list[str]) -> bool:
    return any(judges.last_number(text) is not None for text in texts)
