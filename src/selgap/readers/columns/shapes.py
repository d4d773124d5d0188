"""What kind of predictions a sheet holds, and the fields of `Predictions` that they give."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from selgap.checks import Array
from selgap.predictions import NO_CLASS
from selgap.readers.columns import classes, outputs, stated
from selgap.readers.columns.layout import Family, Roles
from selgap.readers.columns.names import candidates, is_usual, spelling
from selgap.readers.formats.sheet import Flags

_FLAGGED = ("correct", "confidence")
_SHAPES = (
    "It needs logits or probabilities by class (`logit_0`, `prob_cat`; or give --columns), or a "
    "`confidence` beside `predicted` or `correct`."
)


def references(roles: Roles) -> str | None:
    """The column that generated answers are judged by, unless a flag says how to judge."""
    layout = roles.layout
    if layout.label or layout.grade or (not layout.judge and (layout.correct or layout.columns)):
        return None
    column = roles.find("references")
    for role in ("correct", "label") if column and not layout.judge else ():
        if rival := candidates(role, roles.sheet.columns, 1):
            roles.sheet.ask(
                f"both `{column}` and `{rival[0]}` could say what is right. Give --judge exact, or "
                f"--{role} {rival[0]}.",
                {role: rival[0]},
            )
    return column


class Shape(NamedTuple):
    """`fields` are those of `Predictions`. A column of predictions counts classes from `base`."""

    kind: str
    classes: list[str]
    fields: Flags
    base: int | None = None


def class_columns(roles: Roles, first: str = "logits") -> Family | None:
    if roles.layout.columns:
        return roles.flagged_family(roles.layout.columns)
    return roles.family(
        *dict.fromkeys([roles.layout.kind or first, "logits", "probabilities", "scores"])
    )


def labelled(roles: Roles, label: str | None) -> Shape:
    sheet, layout = roles.sheet, roles.layout
    family = None if layout.confidence or layout.correct else class_columns(roles)
    texts = [t for t in sheet.categories(label)[1] if t not in layout.outside] if label else []
    if not label and not layout.columns and all(candidates(r, roles.free()) for r in _FLAGGED):
        family = None
    elif not layout.confidence:
        family = named_after(roles, family, texts)
    lone = family is not None and roles.is_lone(family)
    if family is None or (
        lone and not layout.columns and _is_confidence(roles, family, label, texts)
    ):
        return _bare(roles, label)
    if label is None:
        sheet.ask(
            "no column is `label`. Name it with --label, or give the audited file's with --labels. "
            + roles.listing()
        )
    kind, logits = outputs.by_class(roles, family)
    named = len(family.columns) > 1 and sheet.has_header
    if named:
        names = family.classes
    elif lone:
        names, named = _of_lone_column(roles, family, label, texts, logits), True
    else:
        names = classes.numbered(logits.shape[1])
    labels = classes.labels(sheet, label, names, named, layout, by_name=lone)
    if kind == "logits" and not lone:
        absent = np.isneginf(logits[np.arange(len(labels)), labels]) & (labels != NO_CLASS)
        sheet.refuse(absent, label, "that class's logit is -inf, which marks an absent option")
    sheet.notes.append(f"`{label}`: the label.")
    predicted, base = stated.predictions(
        roles, logits, names, classes.base_of(sheet, label, labels)
    )
    return Shape(kind, names, {"logits": logits, "labels": labels, "predicted": predicted}, base)


def named_after(roles: Roles, family: Family | None, labels: list[str]) -> Family | None:
    """Columns such as `cat` and `dog`, or `pcat_x` and `pdog_x`, if every label has one."""
    is_chosen = family is not None and (bool(roles.layout.columns) or not roles.is_lone(family))
    if family and is_chosen:
        are_counted = all(classes.whole(label) is not None for label in labels)
        if len(family.columns) < 2 or are_counted or _covers(family.classes, labels):
            return family
    columns = family.columns if family and is_chosen else roles.free()
    if len(labels) < 2 or not roles.sheet.has_header:
        return family
    longest = re.compile(re.escape(max(labels, key=len)), re.I)
    frames = [(c[: m.start()], c[m.end() :]) for c in columns for m in longest.finditer(c)]
    for before, after in list(dict.fromkeys([("", ""), *frames]))[:20]:
        framed = {
            name: name[len(before) : len(name) - len(after)]
            for name in columns
            if name.startswith(before) and name.endswith(after)
        }
        if not _covers(list(framed.values()), labels):
            continue
        if family and is_chosen and len(framed) == len(columns):
            return family._replace(classes=list(framed.values()))
        if not is_chosen and not before + after:
            return None if family and family.classes[0] else _bare_names(roles, columns, labels)
        own = [name for name in framed if roles.sheet.holds_numbers(name) and not is_usual(name)]
        if not is_chosen and re.search("logit|prob|pred|score|conf", before + after, re.I):
            kind = "logits" if "logit" in (before + after).lower() else "scores"
            return Family(kind, own, [framed[name] for name in own]) if len(own) > 1 else family
    return family


def _covers(names: list[str], labels: list[str]) -> bool:
    return classes.UNKNOWN not in classes.places(labels, names)


def _bare_names(roles: Roles, columns: list[str], labels: list[str]) -> Family:
    known = {spelling(label): label for label in labels}
    is_class = dict(zip(columns, classes.places(columns, [*known.values()]) >= 0, strict=True))
    own = [name for name in columns if is_class[name]]
    for name in columns:
        if not is_class[name] and not is_usual(name) and roles.sheet.holds_numbers(name):
            if abs(roles.sheet.table(own).sum(axis=1) - 1).max() < 0.005:
                break
            roles.sheet.ask(
                f"`{name}` could be the column of a class that is never the label. List the "
                "classes' columns with --columns."
            )
    return Family("scores", own, own)


def _of_lone_column(
    roles: Roles, family: Family, label: str, texts: list[str], logits: Array
) -> list[str]:
    """Its two classes. The predictions, where there are any, show which one it speaks of."""
    sheet, column, positive = roles.sheet, family.columns[0], family.classes[0]
    flagged = roles.layout.predicted
    if guesses := [roles.named(flagged)] if flagged else candidates("predicted", roles.free(), 1):
        codes, names = classes.merged(replace(sheet, notes=[]), guesses[0], "")
        odds = logits[:, 1] - logits[:, 0]
        if len(names) == 2 and _covers(names, texts) and not _covers([positive, ""], texts[:1]):
            for low, high in ((0, 1), (1, 0)):
                if odds[codes == low].max() <= odds[codes == high].min():
                    return [names[low], names[high]]
    elif not (roles.layout.columns or positive) and (
        other := stated.is_confidence_in(roles, label, np.exp(logits[:, 1]))
    ):
        sheet.ask(
            f"`{column}` is never below 0.5, so it may be the confidence in `{other}`, and not "
            "one class's probability. Name it with --confidence or --columns.",
            {"label": label, "predicted": other, "confidence": column},
            {"label": other, "predicted": label, "confidence": column},
        )
    return classes.binary(sheet, column, texts, positive, bool(roles.layout.columns))


def _is_confidence(roles: Roles, family: Family, label: str | None, labels: list[str]) -> bool:
    """Whether a lone column is the confidence in a prediction, or speaks of one of two classes."""
    sheet, column, free = roles.sheet, family.columns[0], Roles(roles.sheet, roles.layout)
    free.used |= roles.used
    middle = 0 if family.kind == "logits" else 0.5
    unclear = (
        f"`{column}` could be one class's probability or the confidence. Give --columns {column} "
        f"or --confidence {column}."
    )
    if family.classes[0] and len({*map(spelling, labels)}) <= 2 and not free.find("confidence"):
        return False
    if not (predicted := free.find("predicted")):
        correct = free.find("correct")
        if not (correct and label and len(labels) == 2):
            return bool(correct)
        values, codes = sheet.numbers(column), sheet.categories(label)[0]
        implied = ((values > middle) == sheet.flags(correct)) == (codes == 0)
        if len(set(implied[values != middle])) == 1:
            return False
        if values.min() < middle:
            sheet.ask(unclear, {"columns": column}, {"confidence": column})
        return True
    codes, texts = classes.merged(replace(sheet, notes=[]), predicted, "")
    values = sheet.numbers(column)
    if (
        len(texts) > 2
        or len({*map(spelling, labels)}) > 2
        or "" in texts
        or free.find("confidence")
    ):
        return True
    if len(texts) == 1:  # no confidence in one of two classes is mostly below a half
        return bool(len(labels) < 2 or np.median(values) >= middle)
    low, high = sorted((values[codes == 0], values[codes == 1]), key=np.min)
    # One class's probability splits the predictions at a threshold. A confidence does not.
    is_telling = low.max() <= middle <= high.min() or min(len(low), len(high)) >= 5
    return not (
        low.max() <= high.min() and low.min() < high.max() and (is_telling or low.min() < middle)
    )


def confidence(roles: Roles) -> Array:
    column = roles.find("confidence")
    if column is None:
        family = class_columns(roles)
        if family is None or not roles.is_lone(family):
            roles.sheet.ask(f"no column is a confidence. {_SHAPES} {roles.listing()}")
        column = roles.named(family.columns[0])
    return outputs.confidence(roles.sheet, column)


def flagged(roles: Roles, correct: Array) -> Flags:
    predicted = np.zeros(len(correct), int)
    return {"confidence": confidence(roles), "predicted": predicted, "labels": ~correct}


def _bare(roles: Roles, label: str | None) -> Shape:
    sheet, layout = roles.sheet, roles.layout
    predicted = None if layout.correct else roles.find("predicted")
    correct = None if layout.predicted else roles.find("correct")
    if not (label and predicted):
        if correct is None:
            sheet.ask(f"its predictions were not found. {_SHAPES} {roles.listing()}")
        sheet.notes.append(f"`{correct}`: whether the prediction was right.")
        return Shape("confidence", [], flagged(roles, sheet.flags(correct)))
    names, labels, guesses = classes.shared(sheet, label, predicted, layout)
    if correct:
        rule = f"`{predicted}` and `{label}` say otherwise. Choose with --correct or --predicted"
        sheet.refuse(
            sheet.flags(correct) != (labels == guesses), correct, rule, [{"correct": correct}]
        )
    sheet.notes.append(f"`{label}`: the label. `{predicted}`: the prediction.")
    fields = {"confidence": confidence(roles), "predicted": guesses, "labels": labels}
    return Shape("confidence", names, fields)
