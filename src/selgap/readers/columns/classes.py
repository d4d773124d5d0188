"""Labels, as names or numbers, to the places of their classes."""

import re
from collections.abc import Sequence
from itertools import compress
from unicodedata import normalize

import numpy as np

from selgap.checks import Array
from selgap.errors import InputError
from selgap.predictions import NO_CLASS
from selgap.readers.columns.layout import Layout
from selgap.readers.columns.names import candidates, spelling
from selgap.readers.formats.sheet import FALSE, TRUE, Sheet

UNKNOWN = -2
NO_ANSWER = "(no answer)"


def whole(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[+-]?[0-9]{1,18}", text) else None


def numbered(count: int) -> list[str]:
    return [str(place) for place in range(count)]


def places(texts: Sequence[str], classes: Sequence[str]) -> Array:
    """By exact name; else by the name in any case or spelling, where that leaves no doubt."""
    exact = {name: place for place, name in enumerate(classes)}
    if all(text in exact for text in texts):
        return np.array([exact[text] for text in texts], int)
    loose: dict[str, int] = {}
    for place, name in enumerate(classes):
        key = _loose(name, len(classes))
        loose[key] = UNKNOWN if key in loose else place
    return np.array([exact.get(t, loose.get(_loose(t, len(classes)), UNKNOWN)) for t in texts], int)


def counted(texts: Sequence[str], classes: Sequence[str], base: int | None) -> Array:
    """As `places`, or with a `base`, by counting the classes from that number."""
    if base is None:
        return places(texts, classes)
    indices = np.array([-1 if (number := whole(text)) is None else number - base for text in texts])
    return np.where((indices < 0) | (indices >= len(classes)), UNKNOWN, indices)


def base_of(sheet: Sheet, column: str, labels: Array) -> int | None:
    """The number from which the column counts these classes, if it does."""
    codes, texts = sheet.categories(column)
    pairs = {
        (whole(texts[code]), labels[row]) for code, row in zip(*np.unique(codes, True), strict=True)
    }
    bases = {None if number is None else number - at for number, at in pairs if at != NO_CLASS}
    return int(base) if len(bases) == 1 and (base := bases.pop()) in (0, 1) else None


def listed(classes: Sequence[str]) -> str:
    return ", ".join(classes if len(classes) < 30 else [*classes[:3], "...", classes[-1]])


def merged(sheet: Sheet, column: str, empty: str | None = None) -> tuple[Array, list[str]]:
    """Its categories, where spellings of one name have become the commonest of them."""
    codes, texts = sheet.categories(column, empty)
    sizes = np.bincount(codes, minlength=len(texts))
    chosen: dict[str, str] = {}
    for _, text in sorted(zip(-sizes, texts, strict=True)):
        chosen.setdefault(spelling(text), text)
    names = [normalize("NFC", name) for name in chosen.values()]
    if others := [text for text in texts if chosen[spelling(text)] != text]:
        sheet.notes.append(
            f"`{column}`: names that differ only in spelling count as one, such as "
            f"{others[0]!r} and {chosen[spelling(others[0])]!r}."
        )
    place = {key: at for at, key in enumerate(chosen)}
    return np.array([place[spelling(text)] for text in texts])[codes], names


def _loose(name: str, count: int) -> str:
    name = spelling(name)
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
    indices = places(texts, classes)
    values = [whole(text) for text, out in zip(texts, outside, strict=True) if not out]
    numbers = [whole(name) for name in classes]
    are_numbered = numbers in (list(range(len(classes))), list(range(1, len(classes) + 1)))
    by_place = are_numbered or (UNKNOWN in indices[~outside] and all(n is None for n in numbers))
    hint = "Declare a label from outside them with --outside"
    if by_place and not by_name and values and None not in values:
        own = numbers[0] if named and are_numbered else None
        base = _base(sheet, column, [v or 0 for v in values], len(classes), own, layout)
        indices = counted(texts, classes, base)
        hint = f"If labels count from {1 - base}, give --label-base {1 - base}. {hint}"
        if base != numbers[0]:
            sheet.notes.append(f"Label {base} is the first class column, {base + 1} the second.")
    elif not named:
        hint = "Give the classes of the columns, in their order, with --classes"
    if not named and len(values) == len(classes):
        hint = (
            f"There are {len(values)} distinct labels for {len(classes)} columns. If each has a "
            "column, list them in the columns' order with --classes"
        )
    indices[outside] = NO_CLASS
    sheet.refuse(indices[codes] == UNKNOWN, column, f"the classes are {listed(classes)}. {hint}")
    return indices[codes]


def _base(
    sheet: Sheet, column: str, values: list[int], count: int, own: int | None, layout: Layout
) -> int:
    if layout.label_base is not None or sheet.zero_based:
        return layout.label_base or 0
    low, high = min(values), max(values)
    if low >= 1 and high < count:
        sheet.ask(
            f"the labels in `{column}` run from {low} to {high}, so with {count} classes they "
            "could count from 0 or from 1. Give --label-base 0 or --label-base 1."
        )
    return int(low >= 1 and high == count) if own is None else own


def binary(sheet: Sheet, column: str, texts: Sequence[str], positive: str) -> list[str]:
    """The two classes behind a lone column of probabilities, the `positive` one last."""
    is_positive = places(texts, [positive, ""]) == 0
    others = list({spelling(t): t for t in compress(texts[::-1], ~is_positive[::-1])}.values())
    if not (positive and is_positive.any()):
        for pair in (["0", "1"], ["-1", "1"], ["negative", "positive"], ["neg", "pos"]):
            if UNKNOWN not in places(texts, pair):
                return pair
    if positive and len(others) <= 1:
        return [others[0] if others else f"not {positive}", positive]
    return sheet.ask(
        f"a lone column, `{column}`, is read as the probability of one of two classes, but the "
        f"labels are {listed(sorted(texts)):.200}. List the two with --classes, its own class "
        "last. If it is the confidence in a prediction, give --confidence and --predicted. "
        "If each class has a column, list them with --columns (--top-tokens counts blanks as 0)."
    )


def shared(
    sheet: Sheet, label: str, predicted: str, layout: Layout
) -> tuple[list[str], Array, Array]:
    """The classes that a column of labels and one of predictions name, and both as places."""
    (codes, texts), (guess_codes, guesses) = (
        sheet.categories(label),
        sheet.categories(predicted, NO_ANSWER),
    )
    # Where both columns have `a` and `A`, as for handwriting, those are two classes.
    if not any(
        len(t) == 1 and t != t.swapcase() and {t, t.swapcase()} <= {*texts} & {*guesses}
        for t in texts
    ):
        (codes, texts), (guess_codes, guesses) = (
            merged(sheet, label),
            merged(sheet, predicted, NO_ANSWER),
        )
    known = [text for text in texts if text not in layout.outside]
    matched = (matches := places(guesses, known)) != UNKNOWN
    if len(sheet) >= 10 and not matched.any():
        sheet.ask(
            f"no prediction in `{predicted}`, such as {guesses[0]!r}, is ever a label in "
            f"`{label}`, such as {texts[0]!r}. Give the classes the same names in both, or name "
            "a column that says which are right with --correct.",
            *({"correct": name} for name in candidates("correct", sheet.columns)),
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
    names = sorted([*known, *compress(guesses, ~matched)], key=_sorting)
    indices = places(texts, names)
    indices[[text in layout.outside for text in texts]] = NO_CLASS
    spelt = [known[at] if at >= 0 else text for text, at in zip(guesses, matches, strict=True)]
    return names, indices[codes], places(spelt, names)[guess_codes]


def order(name: str, own: Sequence[str], wanted: Sequence[str], strict: bool = False) -> Array:
    """Where each `wanted` class stands among a file's `own`: by name, or in turn if one counts.

    If `strict`, they go in turn only where the names are sorted, as scikit-learn's columns are.
    """
    if list(own) == list(wanted):
        return np.arange(len(own))
    indices = places(wanted, own)
    if len(own) == len(wanted) and sorted(indices) == list(range(len(own))):
        return indices
    if len(own) == len(wanted) and numbered(len(own)) in (list(own), list(wanted)):
        if not strict or list(wanted) == sorted(wanted, key=_sorting) != numbered(len(own)):
            return np.arange(len(own))
        raise InputError(
            f"{name}: the order of its columns is in doubt, since the audited classes are "
            f"{listed(wanted):.200}. Name the columns after those classes, or for predictions "
            "list the class of each column with --classes."
        )
    raise InputError(
        f"{name}: its {len(own)} classes ({', '.join(own[:5]):.80}) are not the {len(wanted)} "
        f"expected ({', '.join(wanted[:5]):.80}). Give both the same classes."
    )


def _sorting(name: str) -> tuple[int, str]:
    return whole(name) or 0, name
