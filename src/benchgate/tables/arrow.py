"""Move columns between Arrow, NumPy and Python.

`pa.array`, `pa.scalar` and `Array.to_numpy` all import pandas, which costs more than reading most files. These
functions hand over the buffers instead.
"""

import io
import shutil
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from benchgate.arrays import Codes, Flags, Rows

TEXT = pa.large_string()  # 64-bit offsets, since one column of a large file may hold more than 2 GB


def to_numpy(array: pa.Array, fill: float = 0) -> NDArray[Any]:
    """Convert numbers or booleans, with `fill` for nulls. Where there is no null, numbers are a read-only view."""
    array = whole(array)
    if pa.types.is_boolean(array.type):
        values: NDArray[Any] = _bits(array, 1)
    else:
        kind = "f" if pa.types.is_floating(array.type) else "u" if pa.types.is_unsigned_integer(array.type) else "i"
        dtype = np.dtype(f"{kind}{array.type.byte_width}")
        if not len(array):
            return np.empty(0, dtype)
        values = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
        values.flags.writeable = False
    return np.where(present(array), values, values.dtype.type(fill)) if array.null_count else values


def from_numpy(values: NDArray[Any], valid: Flags | None = None) -> pa.Array:
    """Wrap a one-dimensional array of numbers or booleans, null where `valid` is false."""
    data = _packed(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    mask = None if valid is None else _packed(valid)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [mask, data])


def strings(values: Sequence[str | None]) -> pa.Array:
    if None not in values and (joined := "".join(filter(None, values))).isascii():
        offsets = offsets_of(np.fromiter(map(len, cast(Sequence[str], values)), np.int64, len(values)))
        return pa.Array.from_buffers(TEXT, len(values), [None, pa.py_buffer(offsets), pa.py_buffer(joined.encode())])
    data, offsets = end_to_end([value.encode(errors="backslashreplace") if value else b"" for value in values])
    mask = _packed(np.array([value is not None for value in values], bool)) if None in values else None
    return pa.Array.from_buffers(TEXT, len(values), [mask, pa.py_buffer(offsets), pa.py_buffer(data)])


def string(value: str) -> pa.Scalar:
    return strings([value])[0]


def one_cell(data: bytes, kind: pa.DataType = TEXT) -> pa.Array:
    """Wrap a whole file as an array of one value, with no copy, so that Arrow's kernels can scan it."""
    return pa.Array.from_buffers(kind, 1, [None, pa.py_buffer(np.array([0, len(data)], np.int64)), pa.py_buffer(data)])


def native_file(content: bytes | BinaryIO) -> pa.NativeFile:
    """Copy the input of Arrow's CSV, JSON or Parquet reader into memory that Arrow owns.

    Their threads may let go of the input after the read has returned. Letting go of a Python object takes the GIL,
    and a thread that asks for the GIL while the interpreter exits aborts the process.
    """
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    buffer = pa.allocate_buffer(file.seek(0, io.SEEK_END))
    file.seek(0)
    writer = pa.FixedSizeBufferWriter(buffer)
    shutil.copyfileobj(file, writer)
    return pa.BufferReader(buffer[: writer.tell()])


def lines(data: bytes) -> pa.Array:
    """Split UTF-8 text into its lines."""
    parts = pc.split_pattern(one_cell(data), "\n").flatten()
    return parts.slice(0, len(parts) - data.endswith(b"\n"))


def lists(values: pa.Array, lengths: Rows, valid: Flags | None = None) -> pa.Array:
    buffers = [None if valid is None else _packed(valid), pa.py_buffer(offsets_of(lengths))]
    return pa.Array.from_buffers(pa.large_list(values.type), len(lengths), buffers, children=[values])


def offsets_of(lengths: NDArray[np.integer[Any]]) -> Rows:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def end_to_end(texts: Sequence[bytes]) -> tuple[NDArray[np.uint8], Rows]:
    """Lay texts out as Arrow does: all their bytes, and the offsets between which each stands."""
    return np.frombuffer(b"".join(texts), np.uint8), offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)))


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Join a column's chunks into one contiguous array."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def take(array: pa.Array, rows: NDArray[np.integer[Any]] | None) -> pa.Array:
    """Take the given rows, or all. A negative row gives a null."""
    if rows is None or is_every_row(rows, len(array)):
        return array
    return array.take(from_numpy(rows, rows >= 0 if len(rows) and rows.min() < 0 else None))


def is_every_row(rows: NDArray[np.integer[Any]], count: int) -> bool:
    """Tell whether gathering these rows would change nothing."""
    return len(rows) == count > 0 and rows[0] == 0 and bool((rows[1:] > rows[:-1]).all())


def present(array: pa.Array) -> Flags:
    if not array.null_count:
        return np.ones(len(array), bool)
    return _bits(whole(pc.is_valid(array)), 1)


def null_unless(array: pa.Array, keep: Flags) -> pa.Array:
    return array if keep.all() else pc.if_else(from_numpy(keep), array, pa.nulls(1, array.type)[0])


def matches(text: pa.Array, pattern: str) -> Flags:
    """Flag the cells in which a regular expression (RE2) is found. A null never matches."""
    return to_numpy(pc.match_substring_regex(text, pattern))


def encode(array: pa.Array) -> tuple[Codes, pa.Array]:
    """Return each value's index among the distinct values (-1 for null), and those values in order of appearance."""
    encoded = array.dictionary_encode()
    return to_numpy(encoded.indices, -1), encoded.dictionary


def encode_sorted(array: pa.Array, order_of: Callable[[pa.Array], Rows] | None = None) -> tuple[Codes, pa.Array]:
    """Encode with the distinct values sorted, so that codes do not depend on the order of rows."""
    codes, values = encode(array)
    order = (order_of or sort_order)(values)
    ranks = np.full(len(order) + 1, -1, np.int32)
    ranks[order] = np.arange(len(order))
    return ranks[codes], take(values, order)


def sort_order(array: pa.Array) -> Rows:
    return to_numpy(pc.sort_indices(array)).view(np.int64)


def index_in(values: pa.Array, known: pa.Array) -> Codes:
    """Find each value's first position in `known`, or -1."""
    return to_numpy(pc.index_in(values, value_set=known, skip_nulls=True), -1)


def map_distinct(text: pa.Array, function: Callable[[str], str | None]) -> pa.Array:
    """Apply a Python function once to each distinct string."""
    codes, values = encode(text)
    return take(strings([function(value) for value in values.to_pylist()]), codes)


def map_matching(text: pa.Array, pattern: str, function: Callable[[str], str | None]) -> pa.Array:
    """Apply a Python function to just those strings in which a regular expression is found."""
    if not (found := matches(text, pattern)).any():
        return text
    mask = from_numpy(found)
    return pc.replace_with_mask(text, mask, map_distinct(text.filter(mask), function))


def composed(text: pa.Array) -> pa.Array:
    """Normalise text to NFC. Python does it, for what is not ASCII: older Arrow's `utf8_normalize` never composes."""
    foreign = ~to_numpy(pc.string_is_ascii(text), True)
    if not foreign.any():
        return text
    mask = from_numpy(foreign)
    return pc.replace_with_mask(text, mask, map_distinct(text.filter(mask), _nfc))


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _bits(array: pa.Array, buffer: int) -> Flags:
    if not len(array):
        return np.empty(0, bool)
    packed = np.frombuffer(array.buffers()[buffer], np.uint8)
    return np.unpackbits(packed, count=array.offset + len(array), bitorder="little")[array.offset :].view(bool)


def _packed(flags: Flags) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
