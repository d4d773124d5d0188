"""Stored chat completions in OpenAI's layout, alone or as the lines of a batch's output."""

import ast
import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from selgap.readers.columns import names
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Sheet, column_of

_USUAL = ("choices", "response", "responses", "completion", "output", "result", "body")


def unpacked(sheet: Sheet, layout: Layout) -> Sheet:
    """With the answer in `response`, its `logprobs`, and any further choices as `samples`."""
    column = next((name for name in sheet.columns if _holds_responses(sheet, name, layout)), None)
    if column is None:
        return sheet
    rows = [_choices(cell) for cell in sheet.cells(column)]
    rule = "it must be a chat completion with a text. Repeat or remove the requests that failed"
    sheet.refuse([not choices for choices in rows], column, rule)
    columns = {name: cells for name, cells in sheet.columns.items() if name != column}
    if "custom_id" in columns:  # the line's `id` is the provider's, which no other file has
        columns["id"] = columns["custom_id"]
    title = column if layout.predicted == column else "response"
    columns[title] = column_of([choices[0][0] for choices in rows])
    if any(choices[0][1] for choices in rows):
        columns["logprobs"] = column_of([choices[0][1] for choices in rows])
    if any(len(choices) > 1 for choices in rows):
        columns["samples"] = column_of([[text for text, _ in choices[1:]] for choices in rows])
    note = f"`{column}`: chat completions, whose first choice is the answer."
    return replace(sheet, columns=columns, notes=[*sheet.notes, note])


def parsed(cell: Any) -> Any:
    """A list or an object that JSON or Python wrote into a cell. Other cells stay as they are."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError):
                return parse(cell)
    return cell


def _holds_responses(sheet: Sheet, name: str, layout: Layout) -> bool:
    if name != layout.predicted and names.plain(name).rpartition("_")[2] not in _USUAL:
        return False
    first = sheet.take(np.arange(min(len(sheet), 20)))
    return any(map(_choices, first.cells(name)))


def _choices(cell: Any) -> list[tuple[str, list[float]]]:
    """Each choice's text and log-probabilities. A refusal counts as the answer."""
    content, choices = parsed(cell), []
    for key in ("body", "choices"):
        content = content.get(key, content) if isinstance(content, dict) else content
    try:
        for choice in sorted(content, key=lambda choice: choice.get("index") or 0):
            part = "refusal" if choice["message"].get("content") is None else "content"
            tokens = (choice.get("logprobs") or {}).get(part) or []
            choices.append((choice["message"][part].strip(), [t["logprob"] for t in tokens]))
    except (AttributeError, KeyError, TypeError):
        return []
    return choices
