"""A `Sheet` from whatever a user hands over: a path, a data frame, named arrays or one array."""

import re
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from selgap import checks
from selgap.errors import InputError
from selgap.readers.formats import records
from selgap.readers.formats.arrays import from_arrays
from selgap.readers.formats.opening import open_sheet
from selgap.readers.formats.sheet import NoRowsError, Sheet, check_size, column_of, joined

Source = Any
_NAME = re.compile(r"samples_(.+?)(_\d{4}-\d\d-\d\dT[\d.:-]+)?\.jsonl")


def path_of(source: Source) -> Path | None:
    return Path(source) if isinstance(source, str | PathLike) else None


def several(given: Source) -> list[Source]:
    """A list stands for several sources, unless it holds rows."""
    if not isinstance(given, list | tuple) or not given:
        return [] if given is None or isinstance(given, list | tuple) else [given]
    first = given[0]
    is_record = isinstance(first, Mapping) and any(map(np.isscalar, first.values()))
    return [given] if is_record or isinstance(first, list | tuple | int | float) else list(given)


def sheet_of(source: Source, name: str, max_gb: float | None = None, bare: str = "scores") -> Sheet:
    """What is no file is called `name` in messages. A lone array's column is called `bare`."""
    if isinstance(source, Sheet):
        return source
    if path := path_of(source):
        if not path.is_dir():
            return open_sheet(path, max_gb, bare)
        parts = sorted(path.glob("part[-._]*.parquet"))
        return _of_parts(path, parts, max_gb) if parts else _of_folder(path, max_gb)
    if isinstance(source, Mapping):
        columns = dict(source)
    elif hasattr(source, "columns"):
        columns = _of_frame(source, name)
    elif isinstance(source, list) and source and isinstance(source[0], Mapping):
        return records.sheet_of(name, enumerate(map(records.flat, source), 1), "Records.")
    elif np.isscalar(source) or source is None:
        raise InputError(f"{name} is {source!r}. Give a path, a data frame or a dict of arrays.")
    else:
        columns = {bare: source}
    if columns and all(hasattr(own, "__len__") and not len(own) for own in columns.values()):
        raise NoRowsError(name)
    arrays = {str(key): _cells(values, str(key)) for key, values in columns.items()}
    return from_arrays(name, arrays, "Arrays." if isinstance(source, Mapping) else "A table.")


def _of_frame(frame: Any, name: str) -> dict[Any, Any]:
    heads = list(getattr(frame, "column_names", frame.columns))
    if len(set(map(str, heads))) < len(heads):
        raise InputError(f"{name}: two columns have the same name. Rename one.")
    index = getattr(frame, "index", None)
    if index is not None and index.nlevels == 1 and (index.name or index.dtype.kind == "O"):
        return {index.name or "index": index.to_series()} | {head: frame[head] for head in heads}
    return {head: frame[head] for head in heads}


def _cells(values: Any, name: str) -> Any:
    if hasattr(values, "isna") and values.ndim == 1 and values.isna().any():
        return values.astype(object).where(values.notna(), None).to_numpy()
    if isinstance(values, list) and any(isinstance(cell, list | dict) for cell in values[:1]):
        return np.fromiter(values, object)  # its lists may differ in length
    return checks.array(values, name, None)


def _of_parts(folder: Path, parts: list[Path], max_gb: float | None) -> Sheet:
    """One Parquet table in parts, as Spark and Dask write it."""
    check_size(folder, sum(part.stat().st_size for part in parts), max_gb)
    sheets = []
    for part in parts:
        with suppress(NoRowsError):
            sheets.append(open_sheet(part, max_gb))
    if not sheets:
        raise NoRowsError(folder)
    if other := next((s for s in sheets if s.columns.keys() != sheets[0].columns.keys()), None):
        other.fail(f"its columns are not those of {sheets[0].name}. Give one table.")
    columns = {name: joined([s.columns[name] for s in sheets]) for name in sheets[0].columns}
    return Sheet(str(folder), columns, [f"Parquet, in {len(parts)} parts."])


def _of_folder(folder: Path, max_gb: float | None) -> Sheet:
    """A folder of lm-evaluation-harness logs, with the task as the group."""
    paths: dict[str, Path] = {}
    for path in sorted(folder.rglob("samples_*.jsonl")):
        if (match := _NAME.fullmatch(path.name)) and paths.setdefault(match[1], path) != path:
            raise InputError(
                f"{folder}: {paths[match[1]]} and {path} are two runs of the task `{match[1]}`. "
                "Give a folder that holds one run of one model."
            )
    if not paths:
        raise InputError(
            f"{folder}: it holds no Parquet parts, and no samples_*.jsonl of "
            "lm-evaluation-harness. Give a file."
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
