"""Read NumPy's .npy and .npz files. Nothing is ever unpickled."""

import io
import math
import sys
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from benchgate.core.errors import InputError, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow, names
from benchgate.tables.expansion import ROW_BYTES, check_expansion
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table, check_size

_NUMBER_BYTES = 8
_TEXT_BYTES = 64  # each text passes through a Python object


def read_npy(file: BinaryIO, source: Source) -> Table:
    """Read one column, whose cells are lists if the array is a matrix. Several `columns` split its second axis."""
    with _refusing_damage(source.path):
        size = file.seek(0, io.SEEK_END)
        check_expansion(source, size, _overhead(file, size, source.path))
        array = npy.read_array(file, allow_pickle=False)
    if array.dtype.names:
        return _table({name: array[name] for name in array.dtype.names}, source.path).with_declared_names(source)
    if not source.columns:
        return replace(_table({names.VALUE: array}, source.path), has_names=False)
    if len(source.columns) == 1:
        return _table({source.columns[0]: array}, source.path)
    if array.ndim < 2 or array.shape[1] != len(source.columns):
        raise InputError(
            f"{source.path} has the shape {array.shape}, and `columns` gives {len(source.columns)} names. "
            "Give one name for each position of the second axis, or one for the whole array."
        )
    return _table({name: array[:, position] for position, name in enumerate(source.columns)}, source.path)


def read_npz(file: BinaryIO, source: Source) -> Table:
    """Read each array as a column."""
    arrays = {}
    with _refusing_damage(source.path), zipfile.ZipFile(file) as archive:
        check_size(source.path, 0, len(archive.infolist()))
        size, overhead = sum(entry.file_size for entry in archive.infolist()), 0
        for entry in archive.infolist():
            with archive.open(entry) as member:
                overhead += _overhead(member, entry.file_size, source.path)
                check_expansion(source, size, overhead)
                arrays[entry.filename.removesuffix(".npy")] = npy.read_array(member, allow_pickle=False)
    return _table(arrays, source.path).with_declared_names(source)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        ValueError,
        TypeError,
        SyntaxError,
        EOFError,
        RuntimeError,
        tokenize.TokenError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        raise InputError(f"{name} is not a whole NumPy file. Write it again with numpy.save or numpy.savez.") from None


def _overhead(file: IO[bytes], size: int, name: str) -> int:
    """Check an array's header against the `size` of its file. Return the bytes that it will take beside its values."""
    file.seek(0)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled objects, which can run code when they are loaded, so benchgate never loads them. "
            "Save the array as numbers or text: `numpy.save(path, array.astype(str))`."
        )
    check_size(name, shape[0] if shape else 0, 0)
    promised, held = math.prod(shape) * dtype.itemsize, size - file.tell()
    if promised > held:
        raise InputError(
            f"{name} is not a whole NumPy file: its header promises {promised:,} bytes, and it holds {held:,}. "
            "Write or copy it again."
        )
    file.seek(0)
    values = math.prod(max(length, 1) for length in shape) * sum(math.prod(part.shape) for part in _parts(dtype))
    is_numeric = all(part.base.kind in "biuf" for part in _parts(dtype))
    return math.prod(shape[:1]) * ROW_BYTES + values * (_NUMBER_BYTES if is_numeric else _TEXT_BYTES)


def _parts(dtype: np.dtype[Any]) -> list[np.dtype[Any]]:
    return [dtype[name] for name in dtype.names] if dtype.names else [dtype]


def _table(arrays: Mapping[str, NDArray[Any]], name: str) -> Table:
    lengths = {len(array) if array.ndim else -1 for array in arrays.values()}
    if len(lengths) != 1 or -1 in lengths:
        shapes = ", ".join(f"{quoted(key)} {array.shape}" for key, array in arrays.items())
        raise InputError(f"{name} must hold arrays with one row for each item, and holds {shapes or 'none'}.")
    return Table.from_columns(arrays, [_column(array, name) for array in arrays.values()], Origin(name, lengths.pop()))


def _column(array: NDArray[Any], name: str) -> pa.Array:
    array = array.squeeze(tuple(axis for axis in range(1, array.ndim) if array.shape[axis] == 1))
    if array.ndim > 2:
        raise InputError(
            f"{name} has the shape {array.shape}. Name the parts of its second axis, as in "
            "`{path: FILE, columns: [query_embedding, candidate_embedding]}`, or save a matrix."
        )
    if array.ndim == 2:
        return arrow.lists(_column(array.ravel(), name), np.full(len(array), array.shape[1]))
    if array.dtype.kind in "biuf":
        native = np.float64 if array.dtype.itemsize > 8 else array.dtype.newbyteorder("=")
        return arrow.from_numpy(array.astype(native, copy=False))
    if array.dtype.kind == "S":
        return arrow.strings([cell.decode(errors="backslashreplace") for cell in array.tolist()])
    if array.dtype.kind == "U":
        code_points = np.frombuffer(array.tobytes(), np.dtype(np.uint32).newbyteorder(array.dtype.byteorder))
        if code_points.max(initial=0) > sys.maxunicode:
            raise InputError(f"{name} holds damaged text. Write it again with numpy.save.")
    if array.dtype.kind in "UM":
        return arrow.strings(array.astype(str).tolist())
    raise InputError(f"{name} holds values of type {array.dtype}. Save real numbers or text.")
