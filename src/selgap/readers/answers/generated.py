"""The columns of scores that follow from token log-probabilities and from sampled answers."""

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from selgap.errors import InputError
from selgap.readers.answers import judges, judging, responses
from selgap.readers.columns import names
from selgap.readers.columns.layout import Layout, Roles
from selgap.readers.formats.sheet import Sheet, column_of

PROBABILITY = "answer_probability"
Derived = dict[str, list[float]]


def of_labelled(given: Sheet, layout: Layout) -> tuple[Sheet, Layout]:
    """The sheet with those columns, and flags that name them. A classifier's stays as it is."""
    sheet = responses.unpacked(given, layout)
    roles = Roles(sheet, layout)
    tokens, samples = _lists(sheet, "logprobs"), _lists(sheet, "samples")
    if tokens and sheet is given and not layout.judge and _is_by_class(sheet, tokens, layout):
        return sheet, layout
    roles.used.update(filter(None, [tokens]))
    family = roles.family("logits", "probabilities", "scores")
    if layout.columns or (family and not roles.is_lone(family)):
        return sheet, layout
    if tokens and family and family.classes[0] and not layout.confidence:
        # A column such as `p_true` is one more score, and does not displace the answer's own.
        layout, family = replace(layout, score=(*layout.score, *family.columns)), None
    has_confidence = bool(family or layout.uncertainty or roles.has("confidence"))
    if not (tokens or samples or has_confidence or sheet is given):
        sheet.fail(
            "the responses hold no score. Request them with `logprobs: true`, or `n` above 2."
        )
    sheet, derived = with_scores(sheet, layout, is_needed=not has_confidence)
    if derived and not has_confidence:
        layout = replace(layout, confidence=derived[0])
        derived = derived[1:]
        if roles.has("label") and not roles.has("correct", "grade"):
            # Beside references, a column `answer` is the model's own.
            is_clear = layout.label or not roles.has("references")
            layout = replace(layout, judge=layout.judge or (judging.DEFAULT if is_clear else None))
    further = [name for name in derived if name != PROBABILITY]
    return sheet, replace(layout, score=tuple(dict.fromkeys([*layout.score, *further])))


def with_scores(sheet: Sheet, layout: Layout, is_needed: bool) -> tuple[Sheet, list[str]]:
    """The sheet with new columns, and their names. Unless needed, a faulty list is only noted."""
    derived: Derived = {}
    notes = list(sheet.notes)
    sources: dict[str, Callable[[Sheet, str, Layout], Derived]]
    sources = {"logprobs": _of_tokens, "samples": _of_samples}
    columns = dict(sheet.columns)
    for role, derive in sources.items():
        if column := _lists(sheet, role):
            try:
                own = derive(sheet, column, layout)
            except InputError as error:
                if is_needed:
                    raise
                notes.append(f"`{column}` gives no scores. {error}")
                continue
            derived |= own
            del columns[column]
            notes.append(f"`{column}` gives `{'`, `'.join(own)}`.")
    if not derived and notes == sheet.notes:
        return sheet, []
    # A column that the file itself has under such a name is kept.
    columns = {name: column_of(np.array(own)) for name, own in derived.items()} | columns
    return replace(sheet, columns=columns, notes=notes), list(derived)


def of_new_rows(sheet: Sheet, layout: Layout) -> Sheet:
    ours = {PROBABILITY, *judges.OF_TOKENS, *judges.OF_SAMPLES}
    sheet = responses.unpacked(sheet, layout)
    if not (needed := ours & {layout.confidence or "", *layout.score} - sheet.columns.keys()):
        return sheet
    sheet, _ = with_scores(sheet, layout, is_needed=True)
    if (missing := sorted(needed - sheet.columns.keys())) and all(judging.failures(sheet, layout)):
        blank = column_of(np.full(len(sheet), np.nan))
        return replace(sheet, columns=sheet.columns | dict.fromkeys(missing, blank))
    if missing:
        source = "`answer` and `samples`" if missing[0] in judges.OF_SAMPLES else "`logprobs`"
        sheet.fail(f"the policy needs `{missing[0]}`. Give {source}, as the audited file did.")
    return sheet


def _lists(sheet: Sheet, role: str) -> str | None:
    first = sheet.take(np.arange(min(len(sheet), 200)))
    for name in names.candidates(role, sheet.columns):
        if any(isinstance(c, list) or str(c).startswith("[") for c in first.cells(name)):
            return name
    return None


def _is_by_class(sheet: Sheet, column: str, layout: Layout) -> bool:
    """A classifier's `logprobs` have one length, and come with a label or add up to 1."""
    first = sheet.take(np.arange(min(len(sheet), 1000)))
    rows = [_numbers(cell) for cell in first.cells(column)]
    has = Roles(sheet, layout).has
    if layout.kind or not has("predicted", "correct", "grade"):
        return True
    if len(set(map(len, rows))) > 1 or (has("references") and not layout.label):
        return False
    return has("label") or np.allclose(np.exp(rows).sum(axis=1), 1, atol=0.01)


def _numbers(cell: Any) -> list[float]:
    """None at all, if any entry is no number."""
    entries = responses.parsed(cell) if "," in str(cell) or "{" in str(cell) else cell
    if isinstance(entries, str):  # numpy prints no commas
        entries = re.split(r"[\s,;]+", entries.strip("[]() \n"))
    try:
        return [float(one["logprob"] if isinstance(one, dict) else one) for one in entries]
    except (KeyError, TypeError, ValueError):
        return []


def _is_empty(cell: Any) -> bool:
    return cell in (None, "", "[]", [])


def _of_tokens(sheet: Sheet, column: str, layout: Layout) -> Derived:
    rows = [None if _is_empty(cell) else _numbers(cell) for cell in sheet.cells(column)]
    rule = "it must list the log-probability of each of the answer's tokens, none of them above 0"
    sheet.refuse([own is not None and not (own and max(own) <= 1e-4) for own in rows], column, rule)
    derived = _by_name([judges.of_tokens(own) if own else {} for own in rows], judges.OF_TOKENS)
    return {PROBABILITY: np.exp(np.minimum(derived["logprob_sum"], 0)).tolist()} | derived


def _of_samples(sheet: Sheet, column: str, layout: Layout) -> Derived:
    def meaning(text: object) -> Hashable:
        if layout.judge == "number":
            return judges.meaning(str(text), "number")
        return judges.normalised(judges.with_signs_spelt(str(text)))

    cells: list[Any] = [[] if _is_empty(cell) else cell for cell in sheet.cells(column)]
    is_list = [isinstance(cell, list) or str(cell).startswith("[") for cell in cells]
    sheet.refuse(np.logical_not(is_list), column, "it must list sampled answers")
    if not (answer := Roles(sheet, layout).find("predicted")):
        sheet.fail(f"`{column}` is compared with the given answer. Name that with --predicted.")
    rows = [[meaning(text) for text in judging.texts_in(cell, keep_empty=True)] for cell in cells]
    pairs = zip(map(meaning, sheet.cells(answer)), rows, strict=True)
    return _by_name(
        [judges.of_samples(a, own) if own else {} for a, own in pairs], judges.OF_SAMPLES
    )


def _by_name(rows: list[dict[str, float]], scores: tuple[str, ...]) -> Derived:
    """NaN stands for a row that has none."""
    return {name: [row.get(name, np.nan) for row in rows] for name in scores}
