"""Generated answers, judged against their references."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from selgap.checks import Array
from selgap.readers.sheet import Sheet

_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def judge(sheet: Sheet, answer: str, references: str, rule: str) -> Array:
    known = [_texts(cell) for cell in sheet.cells(references)]
    sheet.refuse([not texts for texts in known], references, "it needs a reference")
    similarity = np.array(list(map(anls, map(str, sheet.cells(answer)), known)))
    how = "an ANLS of 0.5 or more" if rule == "anls" else "exact match, in any case"
    sheet.notes.append(f"`{answer}`: generated answers, judged against `{references}` by {how}.")
    return similarity >= (0.5 if rule == "anls" else 1)


def anls(answer: str, references: list[str]) -> float:
    """The normalised Levenshtein similarity to the closest reference. An exact match has 1."""
    given, *known = (text.strip().lower() for text in (answer, *references))
    return max(Levenshtein.normalized_similarity(given, text) for text in known)


def _texts(cell: Any) -> list[str]:
    """A cell holds one reference, or a list as JSON or Python writes it."""
    if isinstance(cell, str) and cell.startswith(("['", '["', "[]")):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            # One by one: numpy prints a list without commas, and Python would join its texts.
            with suppress(ValueError, SyntaxError):
                cell = [ast.literal_eval(text) for text in _QUOTED.findall(cell)] or cell
    texts = cell if isinstance(cell, list) else [cell]
    return [str(text) for text in texts if text not in (None, "")]
