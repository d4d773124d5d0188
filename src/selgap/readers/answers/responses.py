"""Stored responses of OpenAI's API and of servers that copy it, such as vLLM.

They may be chat completions, plain completions or objects of the Responses API, each alone or as a
line of a batch's output.
"""

import ast
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from selgap.readers.columns import names
from selgap.readers.columns.layout import Layout
from selgap.readers.formats.sheet import Sheet, column_of

_USUAL = ("choices", "response", "responses", "completion", "output", "result", "body")


class _Choice(NamedTuple):
    text: str
    logs: list[float]
    finish: str | None


def unpacked(sheet: Sheet, layout: Layout) -> Sheet:
    """With the answer in `response`, its `logprobs`, and any further choices as `samples`."""
    column = next((name for name in sheet.columns if _holds_responses(sheet, name, layout)), None)
    errors = [name for name in sheet.columns if re.search(r"(^|\.)error\.(code|message)$", name)]
    if column is None and not (errors and not sheet.blanks(errors[0]).any()):
        return sheet
    cells = sheet.cells(column) if column else [None] * len(sheet)
    rows = [_choices(cell) or [_Choice("", [], "failed")] for cell in cells]
    columns = {name: cells for name, cells in sheet.columns.items() if name != column}
    if "custom_id" in columns:  # the line's `id` is the provider's, which no other file has
        columns["id"] = columns["custom_id"]
    title = column if column and layout.predicted == column else "response"
    columns[title] = column_of([choices[0].text for choices in rows])
    columns["finish_reason"] = column_of([choices[0].finish or "" for choices in rows])
    if any(choices[0].logs for choices in rows):
        columns["logprobs"] = column_of([choices[0].logs for choices in rows])
    if any(len(choices) > 1 for choices in rows):
        columns["samples"] = column_of([[own.text for own in choices[1:]] for choices in rows])
    note = f"`{column}`: a model's responses, whose first choice is the answer."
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
    return any(map(_choices, sheet.take(np.arange(min(len(sheet), 200))).cells(name)))


def _choices(cell: Any) -> list[_Choice]:
    content = parsed(cell)
    for key in ("body", "choices", "output"):
        content = content.get(key) or content if isinstance(content, dict) else content
    try:
        if content[0].get("type"):
            return [_of_items(content)]
        return [_choice(own) for own in sorted(content, key=lambda own: own.get("index") or 0)]
    except (AttributeError, IndexError, KeyError, TypeError):
        return []


def _choice(choice: Any) -> _Choice:
    """A refusal counts as the answer."""
    logprobs, finish = choice.get("logprobs") or {}, choice.get("finish_reason")
    if not choice.get("message"):
        return _Choice(choice["text"].strip(), logprobs.get("token_logprobs") or [], finish)
    part = "refusal" if choice["message"].get("content") is None else "content"
    logs = [token["logprob"] for token in logprobs.get(part) or []]
    return _Choice((choice["message"].get(part) or "").strip(), logs, finish)


def _of_items(items: Any) -> _Choice:
    """The last message of the Responses API. Reasoning may have used up the tokens before it."""
    message: Any = next((item for item in reversed(items) if item["type"] == "message"), {})
    parts = message.get("content") or []
    text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
    logs = [token["logprob"] for part in parts for token in part.get("logprobs") or []]
    return _Choice(text.strip(), logs, "length" if message.get("status") == "incomplete" else None)
