"""Named columns from any kind of file, and their cells as numbers, flags or text."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selgap.checks import Array
from selgap.errors import InputError
from selgap.readers.columns.names import spelling
from selgap.readers.formats.overview import overview

TRUE = ("true", "yes", "y", "t", "1", "correct", "right", "wahr", "vrai", "verdadero")
FALSE = ("false", "no", "n", "f", "0", "incorrect", "wrong", "falsch", "faux", "falso")
BLANKS = ("", "nan", "na", "n/a", "#n/a", "#nv", "<na>", "null", "\\n", "none", "?", "-")  # SQL: \N
_LONGEST_NAME = 300
_TYPED = r"np\.float\d+\(([^()]*)\)"  # as numpy prints a number within a list
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"


Flags = dict[str, Any]  # fields of a `Layout`
_MAX_GB = 4.0
# Predictions hardly compress. What unpacks to this many times its size, and is large, is a bomb.
_RATIO, _LARGE = 200, 256e6


class NoRowsError(InputError):
    def __init__(self, name: Path | str) -> None:
        super().__init__(f"{name}: there are no rows.")


class UnclearError(InputError):
    """A file that flags could explain. Each of the `offers` is a reading that its names settle."""

    def __init__(self, message: str, *offers: Flags) -> None:
        super().__init__(message)
        self.offers = list(offers)


@dataclass(eq=False)
class Sheet:
    """A column is an Arrow array, or a numpy table. `lines` holds each row's line in the file."""

    name: str
    columns: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    lines: Array | None = None
    zero_based: bool = False  # whether the format itself says so of its labels
    has_header: bool = True
    _decimal_marks: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        lengths = {name: len(column) for name, column in self.columns.items()}
        if not any(lengths.values()):
            raise NoRowsError(self.name)
        if len(set(lengths.values())) > 1:
            self.fail(f"the columns differ in their numbers of rows: {lengths}.")

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def fail(self, message: str) -> NoReturn:
        raise InputError(f"{self.name}: {message}")

    def ask(self, message: str, *offers: Flags) -> NoReturn:
        error = UnclearError(f"{self.name}: {message}", *offers)
        error.add_note(overview(self.columns))
        raise error

    def take(self, rows: Array) -> "Sheet":
        columns = {
            name: column.take(rows, 0) if isinstance(column, np.ndarray) else column.take(rows)
            for name, column in self.columns.items()
        }
        lines = None if self.lines is None else self.lines[rows]
        return replace(self, columns=columns, lines=lines, notes=list(self.notes))

    def refuse(self, bad: Any, column: str, rule: str) -> None:
        """Raise on the first row that `bad` marks. Rows count from 1."""
        bad = np.asarray(bad)
        if bad.any():
            row, *entry = (int(i) for i in np.unravel_index(bad.argmax(), bad.shape))
            cell = self.columns[column][row]
            cell = cell.tolist() if isinstance(cell, np.ndarray) else cell.as_py()
            cell = cell[entry[0]] if entry and isinstance(cell, list) else cell
            shown = "is empty" if cell in (None, "") else f"holds {cell!r:.60}"
            place = f"{column}[{entry[0]}]" if entry else column
            self.fail(f"{self.place(row)}, column `{place}` {shown}, but {rule}.")

    def place(self, row: int) -> str:
        return f"row {row + 1}" + ("" if self.lines is None else f" (line {self.lines[row]})")

    def holds_lists(self, name: str) -> bool:
        column = self.columns[name]
        if isinstance(column, np.ndarray) or pa.types.is_nested(column.type):
            return True
        first = next(filter(None, column[:20].to_pylist()), "")
        return str(first).lstrip().startswith(("[", "("))

    def holds_numbers(self, name: str) -> bool:
        """By its first cells."""
        cells = [] if self.holds_lists(name) else self.columns[name][:20].to_pylist()
        return any(re.match(_NUMBER, str(cell).strip().replace(",", ".")) for cell in cells)

    def blanks(self, name: str) -> Array:
        texts = pc.utf8_lower(self._strings(name))
        return np.asarray(pc.is_in(texts, pa.array(BLANKS, pa.large_string())))

    def numbers(self, name: str, gaps: bool = False) -> Array:
        """They may be infinite. With `gaps`, NaN stands for a cell that holds none."""
        values = self._parse(self._flat(name), name)
        if not gaps:
            self.refuse(np.isnan(values), name, "it must be a number")
        return values

    def table(self, names: Sequence[str], gaps: bool = False) -> Array:
        """One row of numbers a row: from a column for each, or from one column of lists."""
        if len(names) > 1 or not self.holds_lists(names[0]):
            table = np.empty((len(self), len(names)))
            for start in range(0, len(names), 32):  # a column at a time would miss the cache
                part = [self.numbers(name, gaps) for name in names[start : start + 32]]
                table[:, start : start + 32] = np.transpose(part)
            return table
        name, column = names[0], self.columns[names[0]]
        if not isinstance(column, np.ndarray):
            if not pa.types.is_nested(column.type):
                bare = pc.replace_substring_regex(self._strings(name), _TYPED, r"\1")
                bare = pc.utf8_trim(bare, "[]() \t\r\n")
                column = pc.split_pattern_regex(bare, r"\s*[,;]\s*|\s+")
            elif not hasattr(column.type, "value_type"):
                self.fail(f"the column `{name}` must hold lists of numbers, not {column.type}.")
            widths = np.asarray(pc.list_value_length(column).fill_null(0))
            values, width = self._parse(pc.list_flatten(column), name), widths.max()
            is_whole = widths == width
            rule = f"it must list {width or 'some'} numbers (an absent option is -inf)"
            self.refuse((~is_whole | (widths == 0)) & ~(gaps & (widths < 2)), name, rule)
            column = np.full((len(self), max(width, 1)), np.nan, values.dtype)
            column[is_whole, :width] = values[is_whole.repeat(widths)].reshape(
                is_whole.sum(), width
            )
        if column.dtype.kind not in "biuf" or column.ndim != 2 or not column.size:
            self.fail(f"`{name}` is {column.dtype} {column.shape}, not numbers by row and class.")
        column = column if column.dtype.kind == "f" else column.astype(float)
        if not gaps and np.isnan(column.min()):
            self.refuse(np.isnan(column), name, "it must be a number")
        return column

    def categories(self, name: str, empty: str | None = None) -> tuple[Array, list[str]]:
        """Each row's place among the distinct texts. Whole numbers lose their decimals."""
        texts = self._strings(name)
        blank = pc.equal(texts, "")
        if empty is None:
            self.refuse(blank, name, "it needs a value")
        too_long = pc.greater(pc.utf8_length(texts), _LONGEST_NAME)
        self.refuse(too_long, name, f"a name has at most {_LONGEST_NAME} characters")
        texts = _without_decimals(pc.if_else(blank, empty or "", texts))
        encoded = texts.combine_chunks().dictionary_encode()
        return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()

    def texts(self, name: str, as_written: bool = True) -> Array:
        """Otherwise as they are compared: whole numbers lose their decimals."""
        texts = self._strings(name)
        return (texts if as_written else _without_decimals(texts)).to_numpy().astype(str)

    def flags(self, name: str, skip: Array | None = None) -> Array:
        """The rows that `skip` marks may hold anything."""
        codes, texts = self.categories(name, None if skip is None else "")
        is_unknown = np.array([spelling(text) not in TRUE + FALSE for text in texts])[codes]
        rule = "it must be true or false, yes or no, or 1 or 0"
        self.refuse(is_unknown if skip is None else is_unknown & ~skip, name, rule)
        return np.array([spelling(text) in TRUE for text in texts])[codes]

    def cells(self, name: str) -> list[Any]:
        """Free text, or lists of it, as they stand or as JSON writes them."""
        column = self.columns[name]
        if isinstance(column, np.ndarray):
            return column.tolist()
        if pa.types.is_nested(column.type):
            return column.to_pylist()
        return self._strings(name).to_pylist()

    def _flat(self, name: str) -> Any:
        column = self.columns[name]
        if isinstance(column, np.ndarray) or pa.types.is_nested(column.type):
            self.fail(
                f"the column `{name}` must hold one value a row, not several. If it has one for "
                f"each class, give --columns {name}."
            )
        return column

    def _strings(self, name: str) -> Any:
        try:
            return pc.utf8_trim_whitespace(self._flat(name).cast(pa.large_string()).fill_null(""))
        except pa.ArrowException:
            self.fail(f"the column `{name}` holds neither text nor numbers.")

    def _parse(self, cells: Any, name: str) -> Array:
        """Floats, with NaN for what is no number."""
        if pa.types.is_floating(cells.type):
            return np.asarray(cells)
        try:
            if pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type):
                return np.asarray(cells.cast(pa.float64(), safe=False))
            texts = pc.utf8_trim(pc.utf8_normalize(cells.cast(pa.large_string()), "NFKC"), " \t'")
        except pa.ArrowException:
            self.fail(f"the column `{name}` must hold numbers, not {cells.type}.")
        self._decimal_marks |= {m for m in ".," if pc.any(pc.match_substring(texts, m)).as_py()}
        if len(self._decimal_marks) > 1 and len(texts) == len(self):
            rule = "it must be a plain number: use one decimal mark, and none for thousands"
            self.refuse(pc.match_substring(texts, ",").fill_null(False), name, rule)
        texts = pc.replace_substring(pc.replace_substring(texts, ",", "."), "\N{MINUS SIGN}", "-")
        percent = np.asarray(pc.ends_with(texts, "%").fill_null(False))
        texts = pc.utf8_rtrim(texts, "% \N{NO-BREAK SPACE}")
        texts = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
        return np.asarray(texts.cast(pa.float64())) / np.where(percent, 100, 1)


def _without_decimals(texts: Any) -> Any:
    return pc.replace_substring_regex(texts, r"^\+?(-?\d+)[.,]0+$", r"\1")


def column_of(values: Any) -> Any:
    """A column from an array or a list. Cells of mixed types all become text."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim > 1:
            return values
        if values.dtype.kind not in "biufUS":
            values = values.astype(str)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    # Arrow would make a field of every token that the objects of a response have as a key.
    if not any(isinstance(v, list) and v and isinstance(v[0], dict) for v in values[:20]):
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            return pa.chunked_array([pa.array(values)])
    texts = (v if isinstance(v, str) else json.dumps(v, default=str) for v in values)
    valid = [text.encode(errors="replace").decode() for text in texts]
    return pa.chunked_array([pa.array(valid, mask=np.array([value is None for value in values]))])


def joined(parts: Sequence[Any]) -> Any:
    """One column from its parts, which may differ in type."""
    tables = [pa.table({"cells": part}) for part in parts]
    try:
        return pa.concat_tables(tables, promote_options="permissive")["cells"]
    except pa.ArrowException:
        return column_of([cell for part in parts for cell in part.to_pylist()])


def check_size(path: Path, size: float, max_gb: float | None) -> None:
    if size > (limit := _MAX_GB if max_gb is None else max_gb) * 1e9:
        raise InputError(
            f"{path}: it takes {size / 1e9:.3g} GB, and the limit is {limit:g} GB. "
            "If you have the memory, raise --max-gb."
        )
    if max_gb is None and size > max(_LARGE, _RATIO * path.stat().st_size):
        raise InputError(
            f"{path}: it would unpack to {size / 1e9:.3g} GB, over {_RATIO} times its size, which "
            "is past the limit. If you trust it, set --max-gb."
        )
