"""Generated answers, judged against their references."""

import ast
from typing import Any

from selgap.analysis.answers import anls
from selgap.checks import Array
from selgap.readers.sheet import Sheet


def judge(sheet: Sheet, answer: str, references: str, rule: str) -> Array:
    known = [_texts(cell) for cell in sheet.cells(references)]
    sheet.refuse([not texts for texts in known], references, "it needs a reference")
    similarity = anls(map(str, sheet.cells(answer)), known)
    how = "an ANLS of 0.5 or more" if rule == "anls" else "exact match, in any case"
    sheet.notes.append(f"`{answer}`: generated answers, judged against `{references}` by {how}.")
    return similarity >= (0.5 if rule == "anls" else 1)


def _texts(cell: Any) -> list[str]:
    """A cell holds one reference, or a list as JSON or Python writes it."""
    if isinstance(cell, str) and cell.startswith(("['", '["', "[]")):
        try:
            # numpy prints a list without commas, and Python would join its texts into one.
            cell = ast.literal_eval(cell.replace("' '", "', '"))
        except (ValueError, SyntaxError, MemoryError, RecursionError):
            return [cell]
    texts = cell if isinstance(cell, list) else [cell]
    return [str(text) for text in texts if text not in (None, "")]
