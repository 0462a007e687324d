"""Read Parquet files."""

from typing import BinaryIO

import numpy as np
import pyarrow as pa

from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.tables import arrow
from benchgate.tables.content import check_unpacked_size
from benchgate.tables.table import Table, check_size


def read_parquet(file: BinaryIO, source: Source) -> Table:
    import pyarrow.parquet as pq  # it loads Arrow's file systems, which a job on text files does not need

    try:
        facts = pq.read_metadata(file)  # uses no threads
        check_size(source.path, facts.num_rows, facts.num_columns)
        check_unpacked_size(source.path, sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups)))
        table = pq.ParquetFile(arrow.native_file(file)).read()
        table.validate(full=True)
        return Table.from_arrow(_with_range_index(table), source.path).with_declared_names(source)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise InputError(f"{source.path} is not a whole Parquet file ({reason}). Write or copy it again.") from None


def _with_range_index(table: pa.Table) -> pa.Table:
    """Restore an index of consecutive ids, which pandas keeps in the metadata and writes no column for."""
    try:
        (index,) = table.schema.pandas_metadata["index_columns"]
        ids, name = range(index["start"], index["stop"], index["step"]), index["name"]
        if name is not None and name not in table.column_names and len(ids) == table.num_rows:
            return table.add_column(
                0, str(name), arrow.from_numpy(np.arange(ids.start, ids.stop, ids.step, dtype=np.int64))
            )
    except (KeyError, TypeError, ValueError, OverflowError):
        pass  # another writer, or an index that is a column like any other
    return table
