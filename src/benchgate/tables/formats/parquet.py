"""Read Parquet files, and Arrow's own (Feather, and the shards of Hugging Face's `save_to_disk`)."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.tables import arrow, names, periods
from benchgate.tables.expansion import CELL_BYTES, ROW_BYTES, allowance, check_expansion
from benchgate.tables.streaming import open_parquet, parquet_batches
from benchgate.tables.table import Table, check_size

_WIDTHS = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4}
_IN_LIST_BYTES = 32  # for a value's levels while it is decoded, and for the copies that a list's readers make
_BATCH_ROWS = 2**16
_PACKED_BUFFERS = (re.compile(rb"\x04\x22\x4d\x18"), re.compile(rb"\x28\xb5\x2f\xfd"))  # LZ4 and Zstandard
_LARGEST_BUFFER = 2**40


def read_parquet(file: BinaryIO, source: Source) -> Table:
    import pyarrow.parquet as pq  # it loads Arrow's file systems, which a job on text files does not need

    with _refusing_damage(source, "Parquet"):
        facts = pq.read_metadata(file)  # uses no threads
        check_size(source.path, facts.num_rows, facts.num_columns)
        content = arrow.native_file(file)
        _check_parquet_size(content, facts, source)
        return _table(pq.ParquetFile(content, page_checksum_verification=True).read(), source)


def read_arrow(file: BinaryIO, source: Source) -> Table:
    data = file.read()
    # A compressed buffer starts with its full length, and lies at a multiple of 8.
    starts = (found.start() for magic in _PACKED_BUFFERS for found in magic.finditer(data) if found.start() % 8 == 0)
    lengths = (int.from_bytes(data[start - 8 : start], "little") for start in starts)
    check_expansion(source, sum(length for length in lengths if length < _LARGEST_BUFFER))
    with _refusing_damage(source, "Arrow"):
        table = (pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream)(
            arrow.native_file(data)
        ).read_all()
        check_size(source.path, table.num_rows, table.num_columns)
        table.validate(full=True)
        size = sum(_spelled_out(chunk) for column in table.columns for chunk in column.chunks)
        check_expansion(source, size, table.num_rows * ROW_BYTES)
        return _table(table, source)


def parquet_tables(file: BinaryIO, source: Source, columns: Collection[str], size: int) -> Iterator[Table]:
    """Read a file in batches of about `size` bytes. Columns that are not asked for are left empty."""
    parquet = open_parquet(file)
    schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
    wanted = {names.folded(part) for column in columns for part in (column, column.partition(".")[0])}
    read = [name for name in schema.names if source.columns or names.folded(name) in wanted]
    whole = _table(pa.Table.from_batches([], schema), source)
    if not rows:
        yield whole
    start = 0
    for batch in parquet_batches(parquet, read, size):
        table = _table(pa.Table.from_batches([batch]), source, start, rows)
        yield replace(table, cells=dict.fromkeys(whole.columns, pa.nulls(len(table))) | table.cells)
        start += len(table)


def arrow_tables(file: BinaryIO, source: Source, size: int) -> Iterator[Table]:
    """Read a file in runs of its own batches, of about `size` bytes."""
    is_feather = file.read(6) == b"ARROW1"
    file.seek(0)
    options = pa.ipc.IpcReadOptions(use_threads=False)
    reader = (pa.ipc.open_file if is_feather else pa.ipc.open_stream)(file, options=options)
    rows, run, start, held = None, list[pa.RecordBatch](), 0, 0
    if is_feather and reader.schema.pandas_metadata:  # its index may be a range, which has to fit the rows
        rows = sum(reader.get_batch(at).num_rows for at in range(reader.num_record_batches))
    for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_feather else reader:
        if held >= size:
            yield (table := _table(pa.Table.from_batches(run), source, start, rows))
            run, start, held = [], start + len(table), 0
        run.append(batch)
        held += batch.get_total_buffer_size()
    yield _table(pa.Table.from_batches(run, reader.schema), source, start, rows)


@contextmanager
def _refusing_damage(source: Source, format: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise InputError(f"{source.path} is not a whole {format} file ({reason}). Write or copy it again.") from None


def _table(table: pa.Table, source: Source, start: int = 0, rows: int | None = None) -> Table:
    """Wrap a file's rows, or those from `start` on of a file that has `rows`."""
    table.validate(full=True)
    table = periods.marked(table)
    name, index = _range_index(table, start, table.num_rows if rows is None else rows)
    if index is not None and name is not None:
        table = table.add_column(0, name, index)
    named = Table.from_arrow(table, source.path).with_declared_names(source)
    named = replace(named, origins=(replace(named.origins[0], first=start + 1),))
    return named.with_column(names.SAVED_INDEX, index) if index is not None and name is None else named


def _range_index(table: pa.Table, start: int, rows: int) -> tuple[str | None, pa.Array | None]:
    """Restore the index that pandas keeps in the metadata, if it has a name or shows that the rows were reversed."""
    try:
        (index,) = table.schema.pandas_metadata["index_columns"]
        ids, name = range(index["start"], index["stop"], index["step"]), index["name"]
        if (name is not None or ids.step < 0) and name not in table.column_names and len(ids) == rows:
            ids = ids[start : start + table.num_rows]
            values = arrow.from_numpy(np.arange(ids.start, ids.stop, ids.step, dtype=np.int64))
            return None if name is None else str(name), values
    except (KeyError, TypeError, ValueError, OverflowError):
        pass  # another writer, or an index that is a column like any other
    return None, None


def _check_parquet_size(content: pa.NativeFile, facts: Any, source: Source) -> None:
    """Measure what the file expands to. Its metadata count a value once, however many rows repeat it."""
    import pyarrow.parquet as pq

    size, overhead, texts = 0, facts.num_rows * ROW_BYTES, []
    for group in range(facts.num_row_groups):
        for at in range(facts.num_columns):
            chunk = facts.row_group(group).column(at)
            size += chunk.total_uncompressed_size + chunk.num_values * max(facts.schema.column(at).length or 0, 0)
            overhead += chunk.num_values * _WIDTHS.get(chunk.physical_type, CELL_BYTES)
            overhead += chunk.num_values * _IN_LIST_BYTES * bool(facts.schema.column(at).max_repetition_level)
            if chunk.physical_type == "BYTE_ARRAY" and chunk.num_values:
                texts.append((group, at, chunk))
    check_expansion(source, size, overhead)
    # A chunk that is sure to stay within an even share of what is left need not be measured.
    share = (allowance(source) - size - overhead) // max(len(texts), 1)
    texts = [
        (group, at, chunk) for group, at, chunk in texts if chunk.num_values * chunk.total_uncompressed_size > share
    ]
    if not texts:
        return
    encoded = pq.ParquetFile(content, metadata=facts, read_dictionary=sorted({at for _, at, _ in texts})).reader
    for group, at, chunk in texts:
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value may repeat all of the one before
            reader = pq.ParquetFile(content, metadata=facts).reader
            rows = max(1, allowance(source) // chunk.total_uncompressed_size)
        elif chunk.has_dictionary_page or any("DICTIONARY" in name for name in chunk.encodings):
            first = next(encoded.iter_batches(1, [group], [at], use_threads=False))
            if 0 < chunk.num_values * _longest_entry(first.column(0)) <= share:
                continue
            reader, rows = encoded, _BATCH_ROWS
        else:
            continue
        size -= chunk.total_uncompressed_size
        for batch in reader.iter_batches(rows, [group], [at], use_threads=False):
            size += _spelled_out(batch.column(0))
            check_expansion(source, size, overhead)


def _longest_entry(column: pa.Array) -> int:
    """Measure the longest value of a column's dictionary, or return 0 if it shows none."""
    while parts := _children(column):
        column = parts[0]
    return pc.max(pc.binary_length(column.dictionary)).as_py() or 0 if pa.types.is_dictionary(column.type) else 0


def _spelled_out(column: pa.Array) -> int:
    """Measure a column's bytes with its dictionaries expanded, without expanding them."""
    if pa.types.is_dictionary(column.type):
        kind = column.type.value_type
        if _is_view(kind):
            return int(_view_lengths(column.dictionary)[arrow.to_numpy(column.indices.drop_null())].sum())
        if arrow.is_text(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
            return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
        return len(column) * (CELL_BYTES if pa.types.is_primitive(kind) else _spelled_out(column.dictionary))
    return sum(map(_spelled_out, _children(column))) or max(column.nbytes, len(column))


def _is_view(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string_view(kind) or pa.types.is_binary_view(kind))


def _view_lengths(views: pa.Array) -> np.ndarray:
    """Read the lengths of text as Polars stores it, for which Arrow has no kernel. Each leads its 16-byte view."""
    lengths: np.ndarray = np.frombuffer(views.buffers()[1] or b"", np.uint32, 4 * (views.offset + len(views)))
    return lengths[4 * views.offset :: 4]


def _children(column: pa.Array) -> list[pa.Array]:
    if isinstance(column, pa.ExtensionArray):
        return [column.storage]
    if pa.types.is_struct(column.type):
        return list(column.flatten())
    return [column.values] if arrow.is_list(column.type) or pa.types.is_map(column.type) else []
