"""Write a table for a model to read. Cells are written exactly as they are: this is data, not a report."""

import csv
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from benchgate.core.storage import atomic_path, plain
from benchgate.tables.cells import as_text

_ROWS_AT_ONCE = 1 << 14


def write_table(path: Path, columns: Mapping[str, pa.Array], delimiter: str = ",") -> None:
    """Write Parquet, JSON lines or CSV, by the file's ending."""
    with atomic_path(path) as scratch:
        if path.suffix == ".parquet":
            import pyarrow.parquet as pq  # slow to import

            pq.write_table(pa.Table.from_arrays(list(columns.values()), list(columns)), scratch)
            return
        with scratch.open("w", encoding="utf-8", newline="") as file:
            if path.suffix == ".jsonl":
                for row in _rows(list(columns.values())):
                    file.write(json.dumps(plain(dict(zip(columns, row, strict=True))), ensure_ascii=False) + "\n")
            else:
                writer = csv.writer(file, delimiter=delimiter)
                writer.writerow(columns)
                writer.writerows(_rows([as_text(column) for column in columns.values()]))


def fits_json(column: pa.Array) -> bool:
    """Tell whether each cell is one plain value that JSON can hold."""
    kind = column.type
    tests = (pa.types.is_large_string, pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_null)
    return any(test(kind) for test in tests)


def _rows(columns: list[pa.Array]) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        yield from zip(*(column[start : start + _ROWS_AT_ONCE].to_pylist() for column in columns), strict=True)
