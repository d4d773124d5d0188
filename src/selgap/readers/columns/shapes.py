"""What kind of predictions a sheet holds, and the fields of `Predictions` that they give."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from selgap.checks import Array
from selgap.predictions import NO_CLASS
from selgap.readers.columns import classes, outputs
from selgap.readers.columns.layout import Family, Roles
from selgap.readers.columns.names import candidates, is_summary, is_usual, spelling
from selgap.readers.formats.sheet import Flags

_KINDS = ("logits", "probabilities", "scores")
_NO_OUTPUTS = (
    "no column holds the model's outputs. Name its logits or probabilities by class with "
    "--columns, or its confidence with --confidence (or --uncertainty, if lower is surer)."
)
_NO_TRUTH = (
    "no column holds the true labels. Name it with --label, or give a file of them with --labels. "
    "Or name a column that says which predictions are right with --correct."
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
                f"both `{column}` and `{rival[0]}` could say what is right. Give --judge, or "
                f"--{role} {rival[0]}.",
                {role: rival[0]},
            )
    return column


class Shape(NamedTuple):
    """`fields` are those of `Predictions`. A column of predictions counts classes from `base`.

    `column` is the model's only output, where it has but one: a confidence or one probability.
    """

    kind: str
    classes: list[str]
    fields: Flags
    base: int | None = None
    column: str | None = None


def class_columns(roles: Roles, first: str = "logits") -> Family | None:
    if roles.layout.columns:
        return roles.flagged_family(roles.layout.columns)
    family = roles.family(*dict.fromkeys([roles.layout.kind or first, *_KINDS]))
    tables = [] if family else candidates("predicted", roles.free(), 1)
    if len(tables) == 1 and isinstance(roles.sheet.columns[tables[0]], np.ndarray):
        return Family("scores", tables, [""])  # a matrix that is called `predictions`
    return family


def labelled(roles: Roles, label: str | None) -> Shape:
    sheet, layout = roles.sheet, roles.layout
    is_bare = layout.confidence or layout.uncertainty or layout.correct
    family = None if is_bare else class_columns(roles)
    texts = [t for t in sheet.categories(label)[1] if t not in layout.outside] if label else []
    if not (label or layout.columns) and roles.has("correct") and roles.has("confidence"):
        family = None
    elif not (layout.confidence or layout.uncertainty or layout.classes):
        family = named_after(roles, family, texts)
    if family is None or (not layout.columns and _is_confidence(roles, family, texts)):
        return _bare(roles, label)
    if label is None:
        sheet.ask(_NO_TRUTH)
    lone = roles.is_lone(family)
    if lone and len({*map(spelling, texts)}) > 2:
        classes.binary(sheet, family.columns[0], texts, "")  # which asks
    kind, logits, _ = outputs.by_class(roles, family)
    named = bool(lone or layout.classes or (len(family.columns) > 1 and sheet.has_header))
    if layout.classes:
        names = flagged_classes(roles, logits.shape[1])
    elif lone:
        names = _of_lone_column(roles, family, texts, logits)
    else:
        names = family.classes if named else classes.numbered(logits.shape[1])
    labels = classes.labels(sheet, label, names, named, layout, lone or bool(layout.classes))
    if kind == "logits" and not lone:
        absent = np.isneginf(logits[np.arange(len(labels)), labels]) & (labels != NO_CLASS)
        sheet.refuse(absent, label, "that class's logit is -inf, which marks an absent option")
    sheet.notes.append(f"`{label}`: the label.")
    predicted, base = stated(roles, names, classes.base_of(sheet, label, labels), is_audited=True)
    fields = {"logits": logits, "labels": labels, "predicted": predicted}
    return Shape(kind, names, fields, base, family.columns[0] if lone else None)


def flagged_classes(roles: Roles, count: int) -> list[str]:
    if len(set(names := roles.layout.classes)) != count or len(names) != count:
        roles.sheet.fail(f"--classes must list {count} different classes, one for each column.")
    return list(names)


def stated(
    roles: Roles, known: list[str], base: int | None, is_audited: bool
) -> tuple[Array | None, int | None]:
    """The model's own choices, if a column holds them, and from which number that column counts.

    It names the classes or counts as the labels do, from `base`. In new rows, a cell that is no
    class is negative.
    """
    sheet = roles.sheet
    # Unless a flag names it, a column such as `response` may be free text beside the classes.
    loose = [] if roles.has("predicted", depth=1) else candidates("predicted", roles.free(), 2)
    loose = [name for name in loose if not sheet.holds_lists(name)]
    loose = [
        n for n in loose if classes.places(sheet.texts(n, False)[:50].tolist(), known).min() >= 0
    ]
    column = roles.find("predicted") if roles.has("predicted", depth=1) else None
    if not (column := column or (loose and roles.named(loose[0])) or None):
        return None, base
    codes, texts = sheet.categories(column, "")
    places, numbers = classes.counted(texts, known, base), {classes.whole(text) for text in texts}
    if (places < 0).any() and (by_name := classes.places(texts, known)).min() >= 0:
        places, base = by_name, None
    elif is_audited and (places < 0).all() and len(ends := numbers & {0, len(known)}) == 1:
        places = classes.counted(texts, known, base := int(0 not in ends))
    if is_audited or ((places < 0).all() and None not in numbers and not classes.whole(known[-1])):
        rule = f"a prediction is one of the classes: {classes.listed(known)}"
        sheet.refuse(places[codes] < 0, column, rule)
    sheet.notes.append(f"`{column}`: the prediction.")
    return places[codes], base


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


def _of_lone_column(roles: Roles, family: Family, texts: list[str], logits: Array) -> list[str]:
    """Its two classes. Where its name has neither, a threshold on it gives the predicted ones."""
    sheet, column, positive = roles.sheet, family.columns[0], family.classes[0]
    if roles.has("predicted", depth=1) and classes.places(texts, [positive, ""]).max() < 0:
        guesses = str(Roles(sheet, roles.layout).find("predicted"))
        codes, names = classes.merged(replace(sheet, notes=[]), guesses, "")
        odds = logits[:, 1] - logits[:, 0]
        if len(names) == 2 and _covers(names, texts) and not _covers(["0", "1"], texts):
            for low, high in ((0, 1), (1, 0)):
                if odds[codes == low].max() <= odds[codes == high].min():
                    return [names[low], names[high]]
    return classes.binary(sheet, column, texts, positive)


def _is_confidence(roles: Roles, family: Family, labels: list[str]) -> bool:
    """A lone `probability` is one class's where there are two, and else the confidence."""
    if not roles.is_lone(family) or not roles.has("predicted", "correct"):
        return False
    if roles.has("confidence") or (not labels and roles.has("correct")):
        return True
    name = family.classes[0]
    return is_summary(name) or (not name and len({*map(spelling, labels)}) > 2)


def confidence(roles: Roles, gaps: bool = False) -> tuple[str, Array]:
    """Its column, and its values with NaN for a blank."""
    uncertainty = roles.layout.uncertainty
    column = roles.named(uncertainty) if uncertainty else roles.find("confidence")
    if column is None:
        family = class_columns(roles)
        if family is None or not roles.is_lone(family):
            roles.sheet.ask(_NO_OUTPUTS)
        column = roles.named(family.columns[0])
    return column, outputs.confidence(roles.sheet, column, bool(uncertainty), gaps)


def flagged(correct: Array, column: str, values: Array) -> Shape:
    """Without classes, the prediction is always 0, and so is the label where it is right."""
    fields = {"confidence": values, "predicted": np.zeros(len(values), int), "labels": ~correct}
    return Shape("confidence", [], fields, column=column)


def _bare(roles: Roles, label: str | None) -> Shape:
    sheet, layout = roles.sheet, roles.layout
    predicted = None if layout.correct else roles.find("predicted")
    correct = None if layout.predicted and label else roles.find("correct")
    if not (label or correct):
        has_outputs = layout.uncertainty or roles.has("confidence") or class_columns(roles)
        sheet.ask(_NO_TRUTH if has_outputs else f"{_NO_TRUTH} And {_NO_OUTPUTS}")
    column, values = confidence(roles)
    if correct and not (label and predicted):
        sheet.notes.append(f"`{correct}`: whether the prediction was right.")
        return flagged(sheet.flags(correct, skip=np.isnan(values)), column, values)
    if not (label and predicted):
        sheet.ask(
            "no column holds the predicted class. Name it with --predicted. If "
            f"`{column}` is the probability of one of two classes, give --columns {column}."
        )
    names, labels, guesses = classes.shared(sheet, label, predicted, layout)
    sheet.notes.append(f"`{label}`: the label. `{predicted}`: the prediction.")
    fields = {"confidence": values, "predicted": guesses, "labels": labels}
    return Shape("confidence", names, fields, column=column)
