"""Open a file, or arrays in memory, as a `Sheet`. Nothing is unpickled, and sizes come first."""

import csv
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from selgap.files import from_json
from selgap.readers import delimited, names, records
from selgap.readers.sheet import Sheet, column_of

_MAX_GB = 4.0
# Predictions hardly compress. What unpacks to this many times its size, and is large, is a bomb.
_RATIO, _LARGE = 200, 256e6
_DAMAGE = (
    *(pa.ArrowException, zipfile.BadZipFile, zlib.error, csv.Error, TokenError, SyntaxError),
    *(UnicodeError, EOFError, NotImplementedError, RuntimeError, OSError),
)
_REFUSED = {
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "it is compressed. Unpack it first.",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "it is a pickle, which can run code and is never opened. Save it as npz or Parquet."
    ),
    (b"\xd0\xcf\x11\xe0",): "it is a spreadsheet. Save it as CSV.",
}


def open_sheet(path: Path, max_gb: float | None = None, bare: str = "scores") -> Sheet:
    """The format is told by the first bytes. An `.npy` file's array gets the name `bare`."""
    if not path.is_file():
        raise ValueError(f"{path}: there is no such file.")
    _check_size(path, path.stat().st_size, max_gb)
    with path.open("rb") as file:
        head = file.read(64)
    for starts, reason in _REFUSED.items():
        if head.startswith(starts):
            raise ValueError(f"{path}: {reason}")
    try:
        if head.startswith(b"PAR1"):
            return _parquet(path, max_gb)
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return _npz(path, max_gb)
        if head.startswith(b"\x93NUMPY"):
            with path.open("rb") as file:
                _check_size(path, _array_bytes(path, file), max_gb)
                return from_arrays(str(path), {bare: _array(path, file)}, "One numpy array.")
        text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        is_json = text.startswith(b"{") or path.suffix.lower() in (".json", ".jsonl", ".ndjson")
        return records.read(path) if is_json else delimited.read(path)
    except _DAMAGE as error:
        raise ValueError(
            f"{path}: it is damaged, or is not CSV, TSV, Parquet, JSON Lines, npz or npy "
            f"({str(error)!r:.120}). Save it again as one of them."
        ) from None


def from_arrays(name: str, arrays: Mapping[str, Any], note: str) -> Sheet:
    """Arrays of another length than the predictions, such as settings, are left out."""
    arrays = {key: array for key, array in arrays.items() if np.ndim(array) in (1, 2)}
    usual = [key for key in arrays if names.is_usual(key)] or list(arrays)
    rows = len(arrays[usual[0]]) if usual else 0
    kept = {key: array for key, array in arrays.items() if key in usual or len(array) == rows}
    return Sheet(name, {key: column_of(array) for key, array in kept.items()}, [note])


def _check_size(path: Path, size: float, max_gb: float | None) -> None:
    if size > (limit := _MAX_GB if max_gb is None else max_gb) * 1e9:
        raise ValueError(
            f"{path}: it takes {size / 1e9:.3g} GB, and the limit is {limit:g} GB. "
            "If you have the memory, raise --max-gb."
        )
    if max_gb is None and size > max(_LARGE, _RATIO * path.stat().st_size):
        raise ValueError(
            f"{path}: it would unpack to {size / 1e9:.3g} GB, over {_RATIO} times its size, which "
            "is past the limit. If you trust it, set --max-gb."
        )


def _parquet(path: Path, max_gb: float | None) -> Sheet:
    metadata = pq.read_metadata(path)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    _check_size(path, sum(max(8 * c.num_values, c.total_uncompressed_size) for c in chunks), max_gb)
    # One long text may stand in every row, so it stays in its dictionary until it is measured.
    texts = [chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    table = pq.ParquetFile(path, read_dictionary=sorted(set(texts))).read().flatten()
    _check_size(path, sum(_text_bytes(part) for c in table.columns for part in c.chunks), max_gb)
    columns = dict(zip(table.column_names, table.columns, strict=True))
    if len(columns) < table.num_columns:
        raise ValueError(f"{path}: two columns have the same name.")
    return Sheet(str(path), columns, ["Parquet."])


def _text_bytes(cells: Any) -> int:
    if pa.types.is_dictionary(cells.type):
        lengths = pa.compute.binary_length(cells.dictionary.cast(pa.large_binary()))
        return pa.compute.sum(lengths.take(cells.indices)).as_py() or 0
    return _text_bytes(cells.values) if hasattr(cells, "values") else 0


def _npz(path: Path, max_gb: float | None) -> Sheet:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        if not members:
            raise ValueError(
                f"{path}: this archive holds no arrays. Save a spreadsheet as CSV, and tensors "
                "with numpy.savez."
            )
        _check_size(path, sum(_array_bytes(path, archive.open(name)) for name in members), max_gb)
        arrays = {name[:-4]: _array(path, archive.open(name)) for name in members}
    own = "header" in arrays and '"format": "predictions"' in str(arrays["header"])
    if own:
        from_json("predictions", str(arrays["header"]), path)
    sheet = from_arrays(str(path), arrays, "Predictions of selgap." if own else "Numpy arrays.")
    sheet.zero_based = own
    return sheet


def _array_bytes(path: Path, file: IO[bytes]) -> int:
    formats = np.lib.format
    try:
        old = formats.read_magic(file) == (1, 0)
        shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
            file
        )
    except (ValueError, TypeError):
        raise ValueError(f"{path}: an array's header is damaged. Save it again.") from None
    if dtype.hasobject:
        raise ValueError(
            f"{path}: it holds a pickle, which can run code and is never opened. Save plain "
            "arrays: `array.astype(str)` turns objects into text."
        )
    return math.prod(max(side, 1) for side in shape) * max(dtype.itemsize, 1)


def _array(path: Path, file: IO[bytes]) -> Any:
    file.seek(0)
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError:
        raise ValueError(f"{path}: an array is cut short. Save it again.") from None
