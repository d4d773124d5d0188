"""Judging generated answers by their references."""

from collections.abc import Iterable

import numpy as np
from rapidfuzz.distance import Levenshtein

from selgap import checks
from selgap.checks import Array


def anls(answers: Iterable[str], references: Iterable[str | Iterable[str]]) -> Array:
    """Each answer's normalised Levenshtein similarity to the closest of its references.

    Texts are lower-cased and stripped. So 1 is an exact match; from 0.5 is usually taken as right.
    """
    answers, references = list(answers), list(references)
    checks.same_rows(answers=np.empty(len(answers)), references=np.empty(len(references)))
    found = np.empty(len(answers))
    for row, (answer, known) in enumerate(zip(answers, references, strict=True)):
        if not isinstance(answer, str):
            raise ValueError(f"answers: row {row} is {answer!r}, but it must be text.")
        texts = (
            list(known) if isinstance(known, Iterable) and not isinstance(known, str) else [known]
        )
        if not texts or not all(isinstance(text, str) for text in texts):
            raise ValueError(
                f"references: row {row} is {known!r}, but it must be one text or more."
            )
        given = answer.strip().lower()
        found[row] = max(Levenshtein.normalized_similarity(given, t.strip().lower()) for t in texts)
    return found
