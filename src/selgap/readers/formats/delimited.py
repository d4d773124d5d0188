"""CSV and its kin, as programs and spreadsheets really save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from selgap.errors import InputError
from selgap.files import FORMULA
from selgap.readers.columns import names
from selgap.readers.formats.sheet import NoRowsError, Sheet

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_HEAD = 1 << 12
_BLOCK_BYTES = 1 << 24
_MOST_COLUMNS = 100_000
_NUMERIC = re.compile(r"[\[(]?[-+]?[.,]?\d")


def encoding_of(path: Path) -> str:
    matches = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=10)
    if not matches:
        raise UnicodeError("it is not text in UTF-8, UTF-16, UTF-32 or Windows-1252")
    encoding = min(matches, key=_oddness).encoding
    return encoding.replace("_", "-") + ("-sig" if encoding == "utf_8" else "")


def _oddness(match: charset_normalizer.CharsetMatch) -> tuple[bool, bool]:
    """The library ranks by how well the text reads, which says little of a table of numbers.

    Those are mostly plain ASCII, and bytes are hardly ever valid UTF-8 by chance.
    """
    start = match.raw[:_HEAD].decode(match.encoding, "ignore")
    is_garbled = len(re.findall(r"[\t\n\r -~]", start)) < 0.05 * len(start) or "\0" in start[:4]
    return is_garbled, match.encoding == "cp1252"


def read(path: Path) -> Sheet:
    encoding = encoding_of(path)
    with path.open(encoding=encoding) as file:
        start = file.read(1 << 22)
    if re.match(r"(\s*%.*\n)*\s*@relation\s", start, re.I):
        raise InputError(
            f"{path}: it is an ARFF file, which selgap does not read. Save it as CSV, as with "
            "`pandas.DataFrame(scipy.io.arff.loadarff(path)[0]).to_csv(...)`."
        )
    delimiter, line, header = _header(path, start)
    notes = [f"Text in {encoding.removesuffix('-sig')}, separated by {_DELIMITERS[delimiter]}."]
    if not (has_header := _is_header(header)):
        line, header = line - 1, [str(place) for place in range(len(header))]
        notes.append("It has no header, so its columns are numbered from 0.")
    elif twice := [name for name, count in Counter(header).items() if count > 1]:
        raise InputError(f"{path}: line {line}, the header, has `{twice[0]:.60}` twice.")
    elif line > 1:
        notes.append(f"The header is on line {line}.")
    parts: dict[str, list[Any]] = {name: [] for name in header}
    # A thousand columns of logits would not fit in memory as text.
    eager = {name for name in header if names.by_class(name) and has_header}
    kept, spans = [np.empty(0, bool)], [np.array([line + 1])]
    for batch in _batches(path, encoding, delimiter, line, header):
        kept.append(_filled(batch) & ~_repeats(batch) if has_header else _filled(batch))
        spans.append(np.ones(len(batch), int))  # a quoted cell may span several lines
        for name, cells in zip(header, batch.filter(kept[-1]).columns, strict=True):
            if name not in eager:
                spans[-1][kept[-1]] += np.asarray(pc.count_substring(cells, "\n"))
            parts[name].append(_floats(cells) if name in eager else _unguarded(cells))
    columns = {name: _joined(cells) for name, cells in parts.items()}
    lines = np.cumsum(np.concatenate(spans))[:-1][np.concatenate(kept)]
    return Sheet(str(path), columns, notes, lines, has_header=has_header)


def _is_header(cells: list[str]) -> bool:
    """No class is named 0.8213, and one that is named 0.5 stands beside a usual name."""
    fractions = [cell for cell in cells if re.fullmatch(r"[-+]?\d*[.,]\d+(e[-+]?\d+)?", cell, re.I)]
    return not fractions or (any(map(names.is_usual, cells)) and max(map(len, fractions)) < 5)


def _header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The delimiter, line and names of the early line with the most usual names, else cells."""
    best: tuple[tuple[int, int], str, int, list[str]] = ((-1, 0), ",", 0, [])
    for line, content in enumerate(islice(io.StringIO(text), 30), 1):
        for delimiter in _DELIMITERS:
            if content.startswith("sep=") or (delimiter == " " and re.search("[,;\t|]", content)):
                continue
            try:
                cells = [cell.strip() for cell in next(csv.reader([content], delimiter=delimiter))]
            except csv.Error:  # too long a cell to be a name
                continue
            cells = [cell.strip('"\N{ZERO WIDTH NO-BREAK SPACE}# ') for cell in cells]
            filled = [cell for cell in cells[:_MOST_COLUMNS] if cell]
            usual = sum(map(names.is_usual, set(filled)))
            merit = (usual if delimiter != " " or 2 * usual > len(filled) else -1, len(filled))
            # Below a header, a row of data never does better, whatever words it holds.
            as_wide = best[0][1] >= max(2, len(cells) - 1)
            is_data = best[0][0] >= 2 or (as_wide and any(map(_NUMERIC.match, filled)))
            if merit > best[0] and (line == best[2] or not is_data) and filled:
                best = (merit, delimiter, line, cells)
    _, delimiter, line, cells = best
    if not cells:
        raise NoRowsError(path)
    if len(cells) > _MOST_COLUMNS:
        raise InputError(f"{path}: it has over {_MOST_COLUMNS:,} columns. Save it as npz.")
    return delimiter, line, [cell or f"Unnamed: {place}" for place, cell in enumerate(cells)]


def _batches(
    path: Path, encoding: str, delimiter: str, line: int, header: list[str]
) -> Iterator[Any]:
    uneven = []

    def on_uneven(row: Any) -> str:
        if not row.text.strip(f" \t`\x1a{delimiter}"):  # as is a code fence's end
            return "skip"
        uneven.append(row)
        return "error"

    try:
        yield from arrow_csv.open_csv(
            path,
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=line,
                column_names=header,
                encoding=encoding.removesuffix("-sig"),
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_uneven,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(header, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if uneven:
            raise InputError(
                f"{path}: line {uneven[0].number} has {uneven[0].actual_columns} cells, but the "
                f"header has {len(header)}. Mend or remove it; quote cells that hold the separator."
            ) from None
        if not re.search("Empty CSV|Could not skip", str(error)):
            raise


def _filled(batch: Any) -> Any:
    """Which rows have any content."""
    blank = pc.equal(pc.utf8_trim_whitespace(batch.column(0)), "")
    if pc.any(blank).as_py():
        blank = reduce(pc.and_, (pc.equal(pc.utf8_trim_whitespace(c), "") for c in batch.columns))
    return ~np.asarray(blank)


def _repeats(batch: Any) -> Any:
    """Which rows repeat the header, as where several files were joined."""
    same = np.full(len(batch), batch.num_columns > 1)
    for name, cells in zip(batch.column_names, batch.columns, strict=True):
        if same.any():
            own = "" if name.startswith("Unnamed: ") else name
            same &= np.asarray(
                pc.equal(pc.utf8_trim(cells, '"\N{ZERO WIDTH NO-BREAK SPACE}# '), own)
            )
    return same


def _floats(cells: Any) -> Any:
    try:
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return cells


def _unguarded(cells: Any) -> Any:
    """Without the quote by which `selgap apply` keeps a spreadsheet from running a cell."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")


def _joined(parts: list[Any]) -> Any:
    if parts and all(pa.types.is_floating(part.type) for part in parts):
        return pa.chunked_array(parts)
    return pa.chunked_array([part.cast(pa.string()) for part in parts], pa.string())
