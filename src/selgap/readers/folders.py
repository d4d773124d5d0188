"""A folder of lm-evaluation-harness logs as one sheet, with the task as the group."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from selgap.errors import InputError
from selgap.readers.formats import open_sheet
from selgap.readers.limits import check_size
from selgap.readers.sheet import Sheet, column_of, joined

_NAME = re.compile(r"samples_(.+?)(_\d{4}-\d\d-\d\dT[\d.:-]+)?\.jsonl")


def read(folder: Path, max_gb: float | None) -> Sheet:
    paths: dict[str, Path] = {}
    for path in sorted(folder.rglob("samples_*.jsonl")):
        if (match := _NAME.fullmatch(path.name)) and paths.setdefault(match[1], path) != path:
            raise InputError(
                f"{folder}: {paths[match[1]]} and {path} are two runs of the task `{match[1]}`. "
                "Give a folder that holds one run of one model."
            )
    if not paths:
        raise InputError(
            f"{folder}: it holds no samples_*.jsonl of lm-evaluation-harness. Give a file."
        )
    check_size(folder, sum(path.stat().st_size for path in paths.values()), max_gb)
    sheets = {task: open_sheet(path, max_gb) for task, path in paths.items()}
    first = next(iter(sheets.values()))
    for sheet in sheets.values():
        if _kind(sheet) != _kind(first):
            sheet.fail(f"its task is not scored like that of {first.name}. Audit the two apart.")
    shared = [name for name in first.columns if all(name in s.columns for s in sheets.values())]
    columns = {
        name: _stacked([sheet.columns[name] for sheet in sheets.values()])
        for name in shared
        if name not in ("id", "subject")
    }
    if "id" in shared:
        ids = [f"{task}/{own}" for task, sheet in sheets.items() for own in sheet.texts("id")]
        columns["id"] = column_of(ids)
    columns["groups.task"] = column_of(np.repeat(list(sheets), [len(s) for s in sheets.values()]))
    notes = list(dict.fromkeys(note for sheet in sheets.values() for note in sheet.notes))
    return Sheet(str(folder), columns, [f"{len(sheets)} tasks.", *notes], zero_based=True)


def _kind(sheet: Sheet) -> set[str]:
    return sheet.columns.keys() & {"logits", "samples", "label", "correct", "grade"}


def _stacked(parts: list[Any]) -> Any:
    """Tasks with fewer options get absent ones."""
    if not isinstance(parts[0], np.ndarray):
        return joined(parts)
    width = max(part.shape[1] for part in parts)
    return np.vstack(
        [np.pad(p, ((0, 0), (0, width - p.shape[1])), constant_values=-np.inf) for p in parts]
    )
