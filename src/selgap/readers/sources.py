"""A `Sheet` from whatever a user hands over: a path, a data frame, named arrays or one array."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from selgap import checks
from selgap.errors import InputError
from selgap.readers import folders, records
from selgap.readers.arrays import from_arrays
from selgap.readers.formats import open_sheet
from selgap.readers.sheet import Sheet

Source = Any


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
        return folders.read(path, max_gb) if path.is_dir() else open_sheet(path, max_gb, bare)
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
