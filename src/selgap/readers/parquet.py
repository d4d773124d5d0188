"""Parquet, whose unpacked size is known before it is read."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from selgap.errors import InputError
from selgap.readers.limits import check_size
from selgap.readers.sheet import Sheet


def read(path: Path, max_gb: float | None) -> Sheet:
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
