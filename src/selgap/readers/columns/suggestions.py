"""For a file that we could not interpret: flags with which we can, found by trying them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import filter as matching
from itertools import islice, permutations, product

import numpy as np

from selgap.analysis.curves import evaluate
from selgap.analysis.scores import msp
from selgap.errors import InputError
from selgap.predictions import Predictions
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Flags, Sheet, UnclearError

Interpret = Callable[[Sheet, Layout], Predictions]
_MOST_TRIES, _MOST_CELLS, _MOST_OF_A_KIND = 300, 100_000, 6
_WORDS = {
    "label": "tru|gold|actual|label|target|real|gt|ref|obs|class|outcome",
    "predicted": "pred|guess|out|model|call|answer|hat|decis",
    "confidence": "conf|prob|score|cert|sure",
    "correct": "corr|right|ok|match|hit",
}


def working_flags(sheet: Sheet, layout: Layout, hints: list[Flags], interpret: Interpret) -> Flags:
    """Of those that work, the ones under which the model makes the most sense. Or else none."""
    rows = max(200, min(2000, _MOST_CELLS // len(sheet.columns)))
    part = sheet.take(np.unique(np.linspace(0, len(sheet) - 1, rows).astype(int)))
    for guesses in (hints, _respelt(sheet, layout), _guesses(part, layout)):
        tried = list(_tried(part, layout, islice(guesses, _MOST_TRIES), interpret))
        for _, flags in sorted(tried, key=lambda pair: -pair[0])[:2]:
            for _, whole in _tried(sheet, layout, [flags], interpret):
                return whole
    return {}


def _tried(
    sheet: Sheet, layout: Layout, guesses: Iterable[Flags], interpret: Interpret, depth: int = 2
) -> Iterator[tuple[float, Flags]]:
    for flags in guesses:
        try:
            yield _merit(interpret(sheet, replace(layout, **flags)), flags), flags
        except UnclearError as error:  # one answer may raise the next question
            further = [hint | flags for hint in error.hints if hint.keys() - flags.keys()]
            yield from _tried(sheet, layout, further, interpret, depth - 1) if depth else ()
        except InputError:
            continue


def _merit(rows: Predictions, flags: Flags) -> float:
    """Accuracy above chance, a confidence that ranks, and names that fit. Never a perfect model."""
    evaluation = evaluate(msp(rows), rows.correct)
    shares = [
        np.unique(side, return_counts=True)[1].max() / len(rows)
        for side in (rows.labels, rows.answers)
    ]
    named = sum(bool(re.search(_WORDS[r], str(flags[r]), re.I)) for r in _WORDS.keys() & flags)
    skill = evaluation.accuracy - (0.5 if shares[1] == 1 else shares[0])
    by_class = 0.3 * (rows.logits is not None) + 0.1 * ("," in str(flags.get("columns")))
    return skill + np.nan_to_num(evaluation.auroc, nan=-1) + 0.1 * named + by_class


def _respelt(sheet: Sheet, layout: Layout) -> Iterator[Flags]:
    def nearest(name: str) -> str:
        return (get_close_matches(name, list(sheet.columns), 1) or [name])[0]

    flags: Flags = {}
    for role in (*_WORDS, "id", "loss", "cluster", "group", "score"):
        given = getattr(layout, role)
        own = tuple(map(nearest, given)) if isinstance(given, tuple) else given and nearest(given)
        flags |= {role: own} if own != given else {}
    yield from [flags] if flags else ()


def _guesses(sheet: Sheet, layout: Layout) -> Iterator[Flags]:
    lists, measures, categories = _kinds_of_column(sheet)

    def choices(role: str, columns: list[str]) -> list[str]:
        if getattr(layout, role) in sheet.columns:
            return [getattr(layout, role)]
        ranked = sorted(columns, key=lambda name: not re.search(_WORDS[role], name, re.I))
        return ranked[:_MOST_OF_A_KIND]

    labels, confidences = choices("label", categories), choices("confidence", measures)
    for columns, label in product([*lists, *_families(sheet, measures), *confidences], labels):
        yield {"label": label, "columns": columns}
    for confidence in confidences:
        for correct in choices("correct", categories):
            yield {"confidence": confidence, "correct": correct}
        for label, predicted in permutations(
            dict.fromkeys(labels + choices("predicted", categories)), 2
        ):
            yield {"label": label, "predicted": predicted, "confidence": confidence}


def _kinds_of_column(sheet: Sheet) -> tuple[list[str], list[str], list[str]]:
    lists, measures, categories = [], [], []
    for name in sheet.columns:
        with suppress(InputError):
            if sheet.holds_lists(name):
                lists.append(name)
            elif sheet.holds_numbers(name) and (np.nan_to_num(sheet.numbers(name)) % 1).any():
                measures.append(name)
            elif len(texts := sheet.categories(name, "")[1]) < max(len(sheet), 10):
                categories.append(name)
                is_graded = sheet.holds_numbers(name) and len(texts) > 2  # as a percentage is
                if is_graded and re.search(_WORDS["confidence"], name, re.I):
                    measures.append(name)
    return lists, measures, categories


def _families(sheet: Sheet, measures: list[str]) -> Iterator[str]:
    """Columns whose names start or end alike, and then all of them, as --columns takes them."""
    alike = defaultdict(list)
    for name in measures:
        words = re.findall(r"[^\W\d_]+", name) or [""]
        for key in (f"{words[0]}*", f"*{words[-1]}", "*"):
            alike[key].append(name)
    for columns in dict.fromkeys(tuple(own) for own in alike.values() if len(own) > 1):
        pattern = f"{os.path.commonprefix(columns)}*"  # noqa: RUF071
        is_exact = len(columns) > 8 and tuple(matching(sheet.columns, pattern)) == columns
        yield pattern if is_exact else ",".join(columns)
