"""JSON Lines and JSON. An object within a record, as in `probs: {cat: 0.2}`, gives `probs.cat`."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from selgap.errors import InputError
from selgap.files import Json
from selgap.readers.formats import harness, harness_answers
from selgap.readers.formats.delimited import encoding_of
from selgap.readers.formats.sheet import NoRowsError, Sheet, column_of, joined

_BATCH_CELLS = 1 << 18
_IS_ASIDE = re.compile(r"\s*($|#|//|```)").match  # an empty line, a comment or a code fence
_MOST_KEYS = 100_000


def read(path: Path) -> Sheet:
    with path.open(encoding=encoding_of(path)) as file:
        starts = list(islice(filterfalse(_IS_ASIDE, file), 2))
        file.seek(0)
        if len(starts) == 2 and starts[0].strip()[-1] == "}" and starts[0].lstrip()[0] == "{":
            return sheet_of(path, _lines(path, file), "JSON Lines.")
        try:
            document = (
                json.loads("".join("\n" if _IS_ASIDE(text) else text for text in file))
                if starts
                else []
            )
        except ValueError as error:
            raise InputError(f"{path}: it is not valid JSON ({error}). Mend it there.") from None
    sheet = sheet_of(path, enumerate(map(flat, _records_in(path, document)), 1), "JSON.")
    sheet.lines = None
    return sheet


def _lines(path: Path, file: TextIO) -> Iterator[tuple[int, Json]]:
    for line, text in enumerate(file, 1):
        if not _IS_ASIDE(text):
            try:
                record = json.loads(text.rstrip().removesuffix(","))
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise InputError(f"{path}: line {line} must hold one whole JSON object.")
            yield line, flat(record)


def _records_in(path: Path, document: Any) -> list[Json]:
    """A list of records, alone or under a key; records by id; or columns, as pandas saves them."""
    if isinstance(document, list) and all(isinstance(item, dict) for item in document):
        return document
    if not isinstance(document, dict):
        raise InputError(f"{path}: it must hold objects, one a row, or a list for each column.")
    if {"columns", "data"} <= document.keys() and isinstance(document["data"], list):
        return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
    lists = {key: value for key, value in flat(document).items() if isinstance(value, list)}
    tables = {key: rows for key, rows in lists.items() if rows and isinstance(rows[0], dict)}
    if tables := {key: rows for key, rows in tables.items() if key != "schema.fields"}:
        if len(tables) > 1:
            raise InputError(f"{path}: {' and '.join(tables):.200} each hold rows. Keep one.")
        return _records_in(path, *tables.values())
    inner, *others = [*document.values()] or [document]
    if others and all(isinstance(own, dict) and own.keys() & inner for own in (inner, *others)):
        if len(document) > len(inner):
            return [{"id": key, **record} for key, record in document.items()]
        return [{name: column.get(key) for name, column in document.items()} for key in inner]
    longest = max(map(len, lists.values()), default=0)
    columns = {key: cells for key, cells in lists.items() if len(cells) == longest}
    if len(columns) < 2:
        return [document]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def flat(record: Json, prefix: str = "") -> Json:
    cells: Json = {}
    for key, value in record.items():
        cells |= (
            flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return cells


def _by_class(record: Json) -> Json:
    """Hugging Face's pipelines sort their classes by score, and say which is which."""
    match record:
        case {"labels": [str(), *_] as labels, "scores": [*scores], **rest} if len(labels) == len(
            scores
        ):
            return rest | {
                f"probs.{a}": b for a, b in sorted(zip(labels, scores, strict=True), key=str)
            }
    for key, value in record.items():
        match value:
            case [{"label": _, "score": _}, _, *_] if all(
                isinstance(own, dict) and own.keys() == {"label", "score"} for own in value
            ):
                rest = {name: cell for name, cell in record.items() if name != key}
                lists = {f"{part}s": [own[part] for own in value] for part in ("label", "score")}
                return _by_class(rest | lists)
    return record


def sheet_of(path: Path | str, numbered: Iterable[tuple[int, Json]], note: str) -> Sheet:
    records: Iterator[tuple[int, Json]] = ((line, _by_class(own)) for line, own in numbered)
    if not (first := list(islice(records, 100))):
        raise NoRowsError(path)
    records = chain(first, records)
    if "filtered_resps" in first[0][1]:
        reader = harness_answers if harness_answers.is_generated(first[0][1]) else harness
        return reader.read(str(path), records)
    # Keys that first appear later would let a small file fill the memory with empty cells.
    keys = dict.fromkeys(key for _, record in first for key in record)
    if len(keys) > _MOST_KEYS:
        raise InputError(f"{path}: it has over {_MOST_KEYS:,} keys. Save it as npz.")
    cells = sum(len(value) if isinstance(value, list) else 1 for value in first[0][1].values())
    parts: dict[str, list[Any]] = {key: [] for key in keys}
    lines: list[int] = []
    while batch := dict(islice(records, 1 + _BATCH_CELLS // max(cells, 1))):
        lines += batch
        for key, column in parts.items():
            column.append(column_of([record.get(key) for record in batch.values()]))
    columns = {key: joined(column) for key, column in parts.items()}
    return Sheet(str(path), columns, [note], np.array(lines))
