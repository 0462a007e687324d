"""Read any column as text, so that 7 in Parquet and "7" in a CSV are the same id, and cite its cells."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.core.errors import quoted
from benchgate.tables import arrow, durations
from benchgate.tables.origin import Origin, locate

_EXACT_WHOLE_NUMBERS = 2.0**63


@dataclass(frozen=True, eq=False)
class TableColumn:
    """Give the parsers of numbers, lists and times one column, and the means to point at a faulty cell."""

    name: str
    values: pa.Array
    table_name: str
    origins: tuple[Origin, ...]
    siblings: Mapping[str, pa.Array | pa.ChunkedArray]  # all the table's columns, which may settle a decimal mark

    def cite(self, rows: Iterable[int]) -> Iterator[str]:
        """Yield each row's place with its cell, as the examples of a problem."""
        for row in rows:
            cell = as_text(self.values.slice(row, 1))[0].as_py()
            yield locate(self.origins, row) + ("" if cell is None else f": {quoted(cell)}")


def as_text(column: pa.Array) -> pa.Array:
    """Convert to strings, null where a cell is empty or NaN."""
    column = plain(column)
    if pa.types.is_floating(column.type):
        return _floats_as_text(column)
    if pa.types.is_duration(column.type):
        lengths = _floats_as_text(arrow.from_numpy(durations.seconds(column)))
        return pc.binary_join_element_wise(lengths, arrow.string("s"), arrow.string(" "))
    try:
        text = column.cast(arrow.TEXT)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        text = arrow.strings([_spelled(value) for value in column.to_pylist()])
    lengths = pc.binary_length(text)
    return arrow.null_unless(text, arrow.to_numpy(lengths) > 0) if pc.min(lengths).as_py() == 0 else text


def as_marked_text(column: pa.Array) -> pa.Array:
    """Convert a column that may meet others of another type.

    Floats so large that they may be rounded whole numbers get an exponent, and 16 raw bytes are spelled as a UUID.
    """
    text, column = as_text(column), plain(column)
    if _has_16_bytes_each(column) and arrow.matches(text, r"\\x").any():
        return arrow.strings([value and str(UUID(bytes=value)) for value in column.to_pylist()])
    if not pa.types.is_floating(column.type):
        return text
    values = arrow.to_numpy(column)
    large = np.isfinite(values) & (np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1))
    marked = [np.format_float_scientific(value, min_digits=6) for value in values[large].tolist()]
    return pc.replace_with_mask(text, arrow.from_numpy(large), arrow.strings(marked)) if marked else text


def _has_16_bytes_each(column: pa.Array) -> bool:
    is_binary = column.type in (pa.binary(16), pa.binary(), pa.large_binary())
    return is_binary and pc.binary_length(column).drop_null().unique().to_pylist() == [16]


def plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Join a column's chunks, and unwrap dictionary and extension types."""
    if pa.types.is_dictionary(column.type):
        if pa.types.is_string_view(column.type.value_type):  # Polars' categories, which Arrow cannot expand
            column = column.cast(pa.dictionary(column.type.index_type, arrow.TEXT))
        column = column.cast(column.type.value_type)
    if arrow.is_text(column.type):
        column = column.cast(arrow.TEXT)
    column = arrow.whole(column)
    if isinstance(column.type, pa.BaseExtensionType):
        is_uuid = column.type.extension_name == "arrow.uuid"
        return arrow.strings([_spelled(value) for value in column.to_pylist()]) if is_uuid else plain(column.storage)
    return column.cast(pa.float32()) if pa.types.is_float16(column.type) else column


def single_values(column: pa.Array) -> pa.Array:
    """Unwrap lists that hold one value at most, as a model with one output gives. Leave any other column as it is."""
    while arrow.is_list(column.type) and (lengths := arrow.to_numpy(pc.list_value_length(column))).max(initial=0) == 1:
        column = arrow.take(plain(column.flatten()), np.where(lengths == 1, np.cumsum(lengths) - 1, -1))
    return column


def _floats_as_text(column: pa.Array) -> pa.Array:
    """Write whole numbers in full: pandas turns a column of integer ids into floats once it has a gap."""
    values = arrow.to_numpy(column, np.nan)
    is_whole = (np.abs(values) < _EXACT_WHOLE_NUMBERS) & (values == np.trunc(values))
    text = arrow.from_numpy(np.where(is_whole, values, 0).astype(np.int64)).cast(arrow.TEXT)
    if not is_whole.all():
        text = pc.if_else(arrow.from_numpy(is_whole), text, column.cast(arrow.TEXT))
    return arrow.null_unless(text, ~np.isnan(values))


def _spelled(value: object) -> str | None:
    if value is None:
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)
