"""Columns that belong together by the stem of their names, as `is_fraud` and `fraud_score` do."""

from collections import defaultdict
from dataclasses import replace

from selgap.readers.columns import classes, names
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import Flags, Sheet


def paired(sheet: Sheet, layout: Layout) -> Flags:
    """The flags that stems supply. Where they name several models, it asks which."""
    roles = Roles(sheet, layout)
    family = roles.family("logits", "probabilities", "scores")
    flagged = layout.columns or layout.confidence or layout.uncertainty
    has_output = bool(flagged or roles.has("confidence") or (family and not family.classes[0]))
    stems = _by_stem(roles)
    outputs = [stem for stem, own in stems.items() if own.keys() & set(names.OUTPUTS)]
    if has_output:
        own = (names.role_of(flagged or "") or ("", ""))[1]
        chosen = [own] if own in stems else _predicted_labels(stems)
    else:
        chosen = [stem for stem in outputs if stems[stem].keys() - set(names.OUTPUTS)]
        has_output = family is not None and (not chosen or not roles.is_lone(family))
        if has_output and len(chosen) < len(outputs):
            chosen = [stem for stem in _predicted_labels(stems) if stem not in outputs]
        elif not chosen:
            chosen = _unpaired(roles, stems, outputs)
        else:
            has_output = False
    offers = [flags for stem in chosen if (flags := _flags(roles, stems[stem], has_output))]
    if len(offers) > 1:
        listed = ", ".join(f"`{stem}`" for stem in chosen[:12])
        sheet.ask(f"it holds several models or targets: {listed}. Audit one at a time.", *offers)
    if offers or has_output:
        return offers[0] if offers else {}
    column = roles.find("uncertainty") if roles.has("predicted", "correct") else None
    return {"uncertainty": column} if column else {}


def _by_stem(roles: Roles) -> dict[str, dict[str, str]]:
    """A column that is named by a stem alone, such as `churn`, is its label."""
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in roles.free() if roles.sheet.has_header else ():
        role, stem = names.role_of(name) or ("label", "" if names.is_usual(name) else name)
        if stem and not names.is_summary(stem):
            found[names.plain(stem)][role].append(name)
    return {
        stem: {role: columns[0] for role, columns in own.items() if len(columns) == 1}
        for stem, own in found.items()
    }


def _predicted_labels(stems: dict[str, dict[str, str]]) -> list[str]:
    return [stem for stem, own in stems.items() if {"label", "predicted"} <= own.keys()]


def _unpaired(roles: Roles, stems: dict[str, dict[str, str]], outputs: list[str]) -> list[str]:
    """A lone `credit_score` may be an input, unless `credit` is a class."""
    labels = _labels(roles, {})
    of_classes = [stem for stem in outputs if classes.places([stem], labels)[0] >= 0]
    if len(outputs) > 1 and len(labels) > 1 and (len(of_classes) > 1 or not _are_binary(labels)):
        return [] if any("confidence" not in stems[stem] for stem in outputs) else outputs
    return [stem for stem in outputs if stem in of_classes or stems[stem].keys() != {"scores"}]


def _are_binary(labels: list[str]) -> bool:
    return classes.UNKNOWN not in classes.places(labels, ["0", "1"])


def _labels(roles: Roles, flags: Flags) -> list[str]:
    fresh = Roles(roles.sheet, replace(roles.layout, **flags))
    column = fresh.find("label")
    if column is None or roles.sheet.holds_lists(column):
        return []
    return list(set(roles.sheet.texts(column, as_written=False).tolist()) - {*roles.layout.outside})


def _flags(roles: Roles, own: dict[str, str], has_output: bool) -> Flags:
    is_told = roles.has("label", "correct", "references", "grade", depth=2)
    flags = {"label": own["label"]} if "label" in own and not is_told else {}
    if "predicted" in own and not roles.has("predicted", depth=1):
        flags["predicted"] = own["predicted"]
    if "correct" in own and not (is_told or flags.get("label")):
        flags["correct"] = own["correct"]
    if has_output:
        return flags
    kind = next(kind for kind in (*names.OUTPUTS[1:], "confidence") if kind in own)
    count = len({names.spelling(label) for label in _labels(roles, flags)})
    is_bare = "correct" in flags or (not count and roles.has("correct", "references", "grade"))
    is_bare |= count > 2 and ("predicted" in flags or roles.has("predicted"))
    is_bare = kind == "confidence" or (is_bare and not roles.sheet.holds_lists(own[kind]))
    return flags | {"confidence" if is_bare else "columns": own[kind]}
