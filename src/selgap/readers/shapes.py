"""What kind of predictions a sheet holds, and the fields of `Predictions` that they give."""

from typing import Any

import numpy as np

from selgap.checks import Array
from selgap.predictions import NO_CLASS
from selgap.readers import classes, outputs
from selgap.readers.layout import Family, Roles
from selgap.readers.names import candidates, is_usual

_SHAPES = (
    "It needs logits or probabilities by class (`logit_0`, `prob_cat`; or give --columns), or a "
    "`confidence` beside `predicted` or `correct`."
)


def references(roles: Roles) -> str | None:
    """The column that generated answers are judged by, unless a flag says how to judge."""
    layout = roles.layout
    if layout.label or (not layout.judge and (layout.correct or layout.columns)):
        return None
    found = roles.find("references")
    for role in ("correct", "label") if found and not layout.judge else ():
        if rival := candidates(role, roles.sheet.columns, 1):
            roles.sheet.fail(
                f"both `{found}` and `{rival[0]}` could say what is right. Give --judge exact, or "
                f"--{role} {rival[0]}."
            )
    return found


def class_columns(roles: Roles, first: str = "logits") -> Family | None:
    if roles.layout.columns:
        return roles.flagged_family(roles.layout.columns)
    return roles.family(
        *dict.fromkeys([roles.layout.kind or first, "logits", "probabilities", "scores"])
    )


def labelled(roles: Roles, label: str | None) -> tuple[str, list[str], dict[str, Any]]:
    """The kind, the classes, and the fields of `Predictions` that say what was predicted."""
    sheet, layout = roles.sheet, roles.layout
    family = None if layout.confidence or layout.correct else class_columns(roles)
    texts = [t for t in sheet.categories(label)[1] if t not in layout.outside] if label else []
    if family is None and not layout.confidence:
        family = _named_after(roles, texts)
    lone = family is not None and roles.is_lone(family)
    if family is None or (
        lone and not layout.columns and _is_confidence(roles, family, label, texts)
    ):
        return _bare(roles, label)
    if label is None:
        sheet.fail(
            "no column is `label`. Name it with --label, or give the audited file's with --labels. "
            + roles.listing()
        )
    found_by_class = outputs.by_class(roles, family)
    logits, named = found_by_class.logits, len(family.columns) > 1
    if named:
        names = family.classes
    elif lone:
        names, named = classes.binary(sheet, family.columns[0], texts, family.classes[0]), True
    else:
        names = classes.numbered(logits.shape[1])
    labels = classes.labels(sheet, label, names, named, layout, by_name=lone)
    if found_by_class.kind == "logits" and not lone:
        absent = np.isneginf(logits[np.arange(len(labels)), labels]) & (labels != NO_CLASS)
        sheet.refuse(absent, label, "that class's logit is -inf, which marks an absent option")
    sheet.notes.append(f"`{label}`: the label.")
    return found_by_class.kind, names, {"logits": logits, "labels": labels}


def _named_after(roles: Roles, labels: list[str]) -> Family | None:
    """Columns such as `cat` and `dog`, if every label has one."""
    free = [name for name in roles.sheet.columns if name not in roles.used]
    found = dict(zip(free, classes.places(free, labels), strict=True))
    if len(labels) < 2 or not set(found.values()) >= set(range(len(labels))):
        return None
    for name in free:
        if found[name] < 0 and not is_usual(name) and roles.sheet.holds_numbers(name):
            roles.sheet.fail(
                f"`{name}` could be the column of a class that is never the label. List the "
                "classes' columns with --columns."
            )
    return roles.family_of([name for name in free if found[name] >= 0])


def _is_confidence(roles: Roles, family: Family, label: str | None, labels: list[str]) -> bool:
    """Whether a lone column is the confidence in a prediction, or speaks of one of two classes."""
    sheet, column, free = roles.sheet, family.columns[0], Roles(roles.sheet, roles.layout)
    free.used |= roles.used
    middle = 0 if family.kind == "logits" else 0.5
    unclear = (
        f"`{column}` could be one class's probability or the confidence. Give --columns {column} "
        f"or --confidence {column}."
    )
    if family.classes[0] and len(labels) <= 2 and not free.find("confidence"):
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
            sheet.fail(unclear)
        return True
    (codes, texts), values = sheet.categories(predicted), sheet.numbers(column)
    if len(texts) != 2 or len(labels) > 2 or free.find("confidence"):
        return True
    low, high = sorted((values[codes == 0], values[codes == 1]), key=np.min)
    if low.max() <= middle <= high.min():
        return False
    if low.max() < high.min() and min(len(low), len(high)) >= 5:
        sheet.fail(unclear)
    return True


def confidence(roles: Roles) -> Array:
    column = roles.find("confidence")
    if column is None:
        family = class_columns(roles)
        if family is None or not roles.is_lone(family):
            roles.sheet.fail(f"no column is a confidence. {_SHAPES} {roles.listing()}")
        column = roles.named(family.columns[0])
    return outputs.confidence(roles.sheet, column)


def flagged(roles: Roles, correct: Array) -> dict[str, Any]:
    predicted = np.zeros(len(correct), int)
    return {"confidence": confidence(roles), "predicted": predicted, "labels": ~correct}


def _bare(roles: Roles, label: str | None) -> tuple[str, list[str], dict[str, Any]]:
    sheet, layout = roles.sheet, roles.layout
    predicted = None if layout.correct else roles.find("predicted")
    correct = None if layout.predicted else roles.find("correct")
    if not (label and predicted):
        if correct is None:
            sheet.fail(f"its predictions were not found. {_SHAPES} {roles.listing()}")
        sheet.notes.append(f"`{correct}`: whether the prediction was right.")
        return "confidence", [], flagged(roles, sheet.flags(correct))
    names, labels, guesses = classes.shared(sheet, label, predicted, layout)
    if correct:
        rule = f"`{predicted}` and `{label}` say otherwise. Choose with --correct or --predicted"
        sheet.refuse(sheet.flags(correct) != (labels == guesses), correct, rule)
    sheet.notes.append(f"`{label}`: the label. `{predicted}`: the prediction.")
    fields = {"confidence": confidence(roles), "predicted": guesses, "labels": labels}
    return "confidence", names, fields
