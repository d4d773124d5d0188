"""Labels, as names or numbers, to the places of their classes."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from selgap.checks import Array
from selgap.predictions import NO_CLASS
from selgap.readers.layout import Layout
from selgap.readers.sheet import FALSE, TRUE, Sheet

UNKNOWN = -2


def whole(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[+-]?[0-9]{1,18}", text) else None


def numbered(count: int) -> list[str]:
    return [str(place) for place in range(count)]


def places(texts: Sequence[str], classes: Sequence[str]) -> Array:
    """By exact name; else by the name in any case or spelling, where that leaves no doubt."""
    exact = {name: place for place, name in enumerate(classes)}
    loose: dict[str, int] = {}
    for place, name in enumerate(classes):
        key = _loose(name, len(classes))
        loose[key] = UNKNOWN if key in loose else place
    return np.array([exact.get(t, loose.get(_loose(t, len(classes)), UNKNOWN)) for t in texts], int)


def _loose(name: str, count: int) -> str:
    name = re.sub(r"[\s_]+", " ", name.casefold())
    if count == 2 and name in TRUE + FALSE:
        return str(int(name in TRUE))
    return name if whole(name) is None else str(whole(name))


def labels(
    sheet: Sheet,
    column: str,
    classes: Sequence[str],
    named: bool,
    layout: Layout,
    by_name: bool = False,
) -> Array:
    """`named` is whether the file itself gives the classes these names.

    Unless `by_name`, whole numbers may count the classes, from 0 or from 1.
    """
    codes, texts = sheet.categories(column)
    outside = np.array([t in layout.outside or (sheet.zero_based and t == "-1") for t in texts])
    found = places(texts, classes)
    values = [whole(text) for text, out in zip(texts, outside, strict=True) if not out]
    numbers = [whole(name) for name in classes]
    counted = numbers in (list(range(len(classes))), list(range(1, len(classes) + 1)))
    by_place = counted or (UNKNOWN in found[~outside] and all(n is None for n in numbers))
    hint = "Declare a label from outside them with --outside"
    if by_place and not by_name and values and None not in values:
        own = numbers[0] if named and counted else None
        base = _base(sheet, column, [v or 0 for v in values], len(classes), own, layout)
        found = np.array([(whole(text) or 0) - base for text in texts])
        found[(found < 0) | (found >= len(classes))] = UNKNOWN
        hint = f"If labels count from {1 - base}, give --label-base {1 - base}. {hint}"
        if base != numbers[0]:
            sheet.notes.append(f"Label {base} is the first class column, {base + 1} the second.")
    elif not named:
        hint = "Name the columns after the classes, as in `prob_cat`, or give labels as numbers"
    found[outside] = NO_CLASS
    shown = ", ".join(classes if len(classes) < 8 else [*classes[:3], "...", classes[-1]])
    sheet.refuse(found[codes] == UNKNOWN, column, f"the classes are {shown}. {hint}")
    return found[codes]


def _base(
    sheet: Sheet, column: str, values: list[int], count: int, own: int | None, layout: Layout
) -> int:
    if layout.label_base is not None or sheet.zero_based:
        return layout.label_base or 0
    low, high = min(values), max(values)
    if low >= 1 and high < count:
        sheet.fail(
            f"the labels in `{column}` run from {low} to {high}, so with {count} classes they "
            "could count from 0 or from 1. Give --label-base 0 or --label-base 1."
        )
    return int(low >= 1 and high == count) if own is None else own


def binary(sheet: Sheet, column: str, texts: Sequence[str], positive: str) -> list[str]:
    """The two classes behind a lone column of probabilities, the `positive` one last."""
    if positive.lower() in ("", "pos", "positive") and positive not in texts:
        if UNKNOWN not in places(texts, ["0", "1"]):
            return ["0", "1"]
        if set(texts) <= {"-1", "1"}:
            return ["-1", "1"]
    elif len(others := [t for t in texts if places([t], [positive, ""])[0]]) <= 1:
        return [others[0] if others else f"not {positive}", positive]
    raise ValueError(
        f"{sheet.name}: a lone column, `{column}`, is read as the probability of one of two "
        f"classes, but the labels are {', '.join(sorted(texts)[:5]):.80}. Name it after its class, "
        "as in `prob_spam`; or, if it is the confidence in a prediction, add a column `predicted`."
    )


def shared(
    sheet: Sheet, label: str, predicted: str, layout: Layout
) -> tuple[list[str], Array, Array]:
    """The classes that a column of labels and one of predictions name, and both as places."""
    (codes, texts), (guess_codes, guesses) = sheet.categories(label), sheet.categories(predicted)
    known = [text for text in texts if text not in layout.outside]
    matched = places(guesses, known) != UNKNOWN
    if len(sheet) >= 10 and not matched.any():
        sheet.fail(
            f"no prediction in `{predicted}`, such as {guesses[0]!r}, is ever a label in "
            f"`{label}`, such as {texts[0]!r}. Give the classes the same names in both."
        )
    if (
        len(sheet) >= 10
        and "0" in set(texts) ^ set(guesses)
        and str(len(texts)) in set(texts) ^ set(guesses)
        and len(texts) == len(guesses)
    ):
        sheet.fail(
            f"one of `{label}` and `{predicted}` counts from 0 and the other from 1. Shift one."
        )
    names = sorted([*known, *compress(guesses, ~matched)], key=lambda n: (whole(n) or 0, n))
    found = places(texts, names)
    found[[text in layout.outside for text in texts]] = NO_CLASS
    return names, found[codes], places(guesses, names)[guess_codes]


def order(name: str, own: Sequence[str], wanted: Sequence[str]) -> Array:
    """Where each `wanted` class stands among a file's `own`: by name, or in turn if one counts."""
    found = places(wanted, own)
    if len(own) == len(wanted) and sorted(found) == list(range(len(own))):
        return found
    if len(own) == len(wanted) and numbered(len(own)) in (list(own), list(wanted)):
        return np.arange(len(own))
    raise ValueError(
        f"{name}: its {len(own)} classes ({', '.join(own[:5]):.80}) are not the {len(wanted)} "
        f"expected ({', '.join(wanted[:5]):.80}). Give both the same classes."
    )
