"""Open a file as a `Sheet`. No code is run, and sizes come first."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from tokenize import TokenError
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook
from xopen import xopen

from selgap.errors import InputError
from selgap.readers.formats import arrays, delimited, records
from selgap.readers.formats.sheet import Sheet, check_size

_DAMAGE = (
    *(pa.ArrowException, CalamineError, zipfile.BadZipFile, zlib.error, csv.Error, TokenError),
    *(SyntaxError, ValueError, KeyError, EOFError, NotImplementedError, RuntimeError, OSError),
)
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def open_sheet(path: Path, max_gb: float | None = None, bare: str = "scores") -> Sheet:
    """The format is told by the first bytes. A lone array gets the name `bare`."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    check_size(path, path.stat().st_size, max_gb)
    try:
        with path.open("rb") as file, xopen(file, "rb", threads=0) as content:
            if content is not file:
                return _unpacked(path, _blocks(content), path.stem, max_gb, bare)
            head = file.read(64)
        return _plain(path, head, max_gb, bare)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path}: it is damaged, or is not CSV, a spreadsheet, Parquet, JSON, npz, npy or a "
            f"file of tensors ({str(error)!r:.120}). Save it again as one of them."
        ) from None


def _plain(path: Path, head: bytes, max_gb: float | None, bare: str) -> Sheet:
    if head.startswith(_PICKLES):
        raise InputError(
            f"{path}: it is a pickle, which can run code and is never opened. Save it as npz."
        )
    if head.startswith(b"PAR1"):
        return _parquet(path, max_gb)
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _archive(path, max_gb, bare)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        return _workbook(path, max_gb)
    if head.startswith(b"\x93NUMPY"):
        return arrays.read_npy(path, max_gb, bare)
    if head.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: it is a Git LFS pointer, not the data. Run `git lfs pull`.")
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    is_json = re.match(rb"\{|\[\s*\{", text) or path.suffix.lower() in (
        ".json",
        ".jsonl",
        ".ndjson",
    )
    return records.read(path) if is_json else delimited.read(path)


def _unpacked(
    path: Path, blocks: Iterable[bytes], name: str, max_gb: float | None, bare: str
) -> Sheet:
    """What `path` holds, read from a scratch file that may not outgrow the limits."""
    with TemporaryDirectory() as folder:
        with (scratch := Path(folder, f"content{Path(name).suffix}")).open("wb") as file:
            for block in blocks:
                check_size(path, file.tell() + len(block), max_gb)
                file.write(block)
        with scratch.open("rb") as file:
            head = file.read(64)
        try:
            return replace(_plain(scratch, head, max_gb, bare), name=str(path))
        except InputError as error:
            raise InputError(str(error).replace(str(scratch), str(path))) from None


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    try:
        yield from iter(lambda: file.read(1 << 22), b"")
    except Exception as error:  # each decompressor has an error class of its own
        raise OSError(error) from error


def _archive(path: Path, max_gb: float | None, bare: str) -> Sheet:
    with zipfile.ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        check_size(path, sum(sizes.values()), max_gb)
        files = [name for name in sizes if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
        if any(name.endswith(".npy") for name in files):
            return arrays.read_npz(path, max_gb)
        if any(name.endswith("/data.pkl") for name in files):
            return arrays.read_tensors(path, max_gb, bare)
        if {"[Content_Types].xml", "mimetype"} & set(files):
            return _workbook(path, max_gb)
        if len(files) != 1 or files[0].endswith(".zip"):
            raise InputError(f"{path}: it holds {len(files)} files. Unpack the predictions first.")
        return _unpacked(path, _blocks(archive.open(files[0])), files[0], max_gb, bare)


def _workbook(path: Path, max_gb: float | None) -> Sheet:
    """Its largest sheet, as CSV, so that titles and empty rows are dealt with in one place."""
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    largest = max(map(workbook.get_sheet_by_name, workbook.sheet_names), key=lambda s: s.height)
    text = io.StringIO()
    csv.writer(text).writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in largest.to_python(skip_empty_area=False)
    )
    sheet = _unpacked(path, [text.getvalue().encode()], "sheet.csv", max_gb, "")
    sheet.notes[0] = f"The sheet `{largest.name}` of a spreadsheet."
    return sheet


def _parquet(path: Path, max_gb: float | None) -> Sheet:
    """Its unpacked size is known before it is read."""
    import pyarrow.parquet as pq  # which other files need not wait for

    metadata = pq.read_metadata(path)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    check_size(path, sum(max(8 * c.num_values, c.total_uncompressed_size) for c in chunks), max_gb)
    # One long text may stand in every row, so it stays in its dictionary until it is measured.
    texts = [chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    table = pq.ParquetFile(path, read_dictionary=sorted(set(texts))).read().flatten()
    check_size(path, sum(_text_bytes(part) for c in table.columns for part in c.chunks), max_gb)
    columns = dict(zip(table.column_names, table.columns, strict=True))
    if len(columns) < table.num_columns:
        raise InputError(f"{path}: two columns have the same name.")
    return Sheet(str(path), columns, ["Parquet."])


def _text_bytes(cells: Any) -> int:
    if pa.types.is_dictionary(cells.type):
        lengths = pc.binary_length(cells.dictionary.cast(pa.large_binary()))
        return pc.sum(lengths.take(cells.indices)).as_py() or 0
    return _text_bytes(cells.values) if hasattr(cells, "values") else 0
