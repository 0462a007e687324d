"""Turn lists, NumPy arrays, and pandas or Arrow columns into a table. pandas is not imported for it."""

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Flags, Rows, dense
from benchgate.core.errors import InputError, quoted
from benchgate.tables import arrow, cells, lists, printed
from benchgate.tables.origin import INDEX, Origin
from benchgate.tables.table import Table

NESTED = (list, tuple, Set, Mapping, np.ndarray)
BATCHES = "If these are batches, concatenate them."
_NUMBERS = (int, float, np.bool_, np.integer, np.floating)


@dataclass(frozen=True)
class Argument:
    """Hold one entry for each item: a value, a row of a table, or a collection."""

    name: str  # as messages call it
    values: np.ndarray
    headers: tuple[Any, ...] | None = None  # of a data frame
    is_table: bool = False  # its rows came as a matrix, not as lists that happen to be equally long
    title: str | None = None  # the name of a series, or of a data frame's only column
    categories: tuple[Any, ...] = ()  # of a pandas categorical, in its order

    @classmethod
    def of(cls, name: str, given: Any) -> "Argument":
        if given is None or isinstance(given, str | bytes | Set | Mapping | numbers.Number):
            raise InputError(f"{name} is {quoted(given)}. Pass a list, an array or a column, with one entry per item.")
        if isinstance(given, np.ma.MaskedArray) and np.ma.is_masked(given):
            given = np.where(given.mask, np.array(None), given.data)
        values = _array(given.toarray() if hasattr(given, "toarray") else given)
        if values.ndim not in (1, 2):
            raise InputError(
                f"{name} has the shape {values.shape}. Pass one value or one row of values per item. {BATCHES}"
            )
        if not len(values):
            raise InputError(f"{name} is empty. There must be at least one item to score.")
        headers = getattr(given, "column_names", getattr(given, "columns", None))
        title = getattr(given, "name", None) if headers is None or len(headers) != 1 else next(iter(headers))
        if headers is not None and values.shape[1:] == (1,) and isinstance(values[0, 0], NESTED):
            values, headers = values[:, 0], None  # a data frame's only column holds lists
        is_table = values.ndim == 2 and not isinstance(given, Sequence | Iterator)
        if values.ndim == 1 and values.dtype == object and isinstance(values[0], NESTED):
            values = _array(values.tolist())  # a column of lists, which may form a table
        if values.shape[1:] == (0,):
            if is_table:
                raise InputError(f"{name} has the shape {values.shape}, with no columns. Pass the values to score.")
            values = objects([] for _ in values)
        categories = getattr(getattr(given, "dtype", None), "categories", None)
        return cls(
            name,
            values,
            None if headers is None else tuple(headers),
            is_table,
            str(title) if isinstance(title, str | numbers.Integral) else None,
            tuple(categories) if isinstance(categories, Iterable) and hasattr(given, "isna") else (),
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return int(self.values.shape[1]) if self.values.ndim == 2 else 1

    @cached_property
    def is_nested(self) -> bool:
        kinds = set(map(type, self.values)) if self.values.dtype == object else ()
        return self.values.ndim > 1 or any(issubclass(kind, NESTED) for kind in kinds)

    @property
    def holds_lists(self) -> bool:
        return self.is_nested and not (self.is_table and self.width == 1)

    @cached_property
    def holds_printed_sets(self) -> bool:
        """Tell whether the entries are lists that went through a text file, such as "['a', 'b']"."""
        first = self.values.flat[0]
        if self.holds_lists or not isinstance(first, str) or printed.items_of(first) is None:
            return False
        return lists.are_surely_sets(to_arrow(self.flat().values, self.name, plain=True))

    def flat(self) -> "Argument":
        """Insist on one value for each item. A table of one column counts as that."""
        flat = Argument(self.name, self.values[:, 0]) if self.values.shape[1:] == (1,) else self
        if flat.is_nested:
            raise InputError(f"{self.name} holds rows or collections of values. Pass one value per item. {BATCHES}")
        return flat

    def encoded(self) -> tuple[list[Any], Codes]:
        """Return the distinct values in ascending order, missing ones included, and each entry's place among them."""
        if self.values.dtype.kind in "biuf":
            distinct, codes = dense(self.values)
            return distinct.tolist(), codes
        entries = self.values.ravel().tolist()
        try:
            ordered = _ascending(set(entries))
        except TypeError:
            raise InputError(f"{self.name} holds collections where single values belong.") from None
        place = {value: code for code, value in enumerate(ordered)}
        return ordered, np.fromiter(map(place.__getitem__, entries), np.int32, len(entries)).reshape(self.values.shape)

    def codes(self, *, blank: bool = False) -> Codes:
        """Number the values in ascending order. None may be missing, but with `blank` text may be empty."""
        if self.values.dtype.kind in "biu":
            return dense(self.values)[1]
        distinct, codes = self.encoded()
        if any(empty := [not (blank or v.strip()) if isinstance(v, str) else is_missing(v) for v in distinct]):
            self.refuse(np.array(empty)[codes], "empty", "Give it a value, or leave the item out of every argument.")
        return codes

    def refuse(self, faulty: Flags, what: str, fix: str) -> None:
        """Name the first faulty entry. `faulty` has the shape of the values, or one flag to a row."""
        if faulty.any():
            place = tuple(np.argwhere(faulty)[0].tolist())
            others = so_are_others(int(np.count_nonzero(faulty)) - 1)
            raise InputError(f"{self.name}{list(place)} is {what}: {quoted(self.values[place])}.{others} {fix}")


def so_are_others(count: int) -> str:
    return "" if count < 1 else " So is 1 other." if count == 1 else f" So are {count:,} others."


def table_of(name: str, columns: Mapping[str, np.ndarray | pa.Array], *, items: Rows | None = None) -> Table:
    """Make a table whose messages point into an argument. `items` holds each row's item, if that is not its place."""
    arrays = [to_arrow(values, name) if isinstance(values, np.ndarray) else values for values in columns.values()]
    return Table.from_columns(columns, arrays, Origin(name, len(arrays[0]), INDEX, first=0, numbers=items))


def to_arrow(values: np.ndarray, name: str = "An argument", *, plain: bool = False) -> pa.Array:
    """Keep numbers typed, as Parquet does, and spell all else as text. Unless `plain`, text comes as a dictionary."""
    if values.dtype == object and all(issubclass(kind, _NUMBERS) for kind in set(map(type, values))) and len(values):
        typed = np.array(values.tolist())
        values = values if _lost_digits(values, typed) else typed
    if values.dtype.kind in "biuf":
        kind = np.float64 if values.dtype.itemsize > 8 else values.dtype.newbyteorder("=")
        return arrow.from_numpy(values.astype(kind, copy=False))
    if values.dtype.kind == "m" or (values.dtype == object and len(values) and isinstance(values[0], timedelta)):
        with suppress(pa.ArrowException):  # durations among other values are spelled
            return pa.array(values, from_pandas=True) if values.dtype == object else _durations(values)
    if values.dtype.kind in "Mm":
        values = np.where(np.isnat(values), "", values.astype(str))
    distinct, codes = Argument(name, values).encoded()
    spellings = arrow.strings([None if is_missing(value) else text_of(value) for value in distinct])
    encoded = pa.DictionaryArray.from_arrays(arrow.from_numpy(codes), spellings, safe=False)
    return cells.plain(encoded) if plain else encoded


def _durations(values: np.ndarray) -> pa.Array:
    unit = np.datetime_data(values.dtype)[0]
    unit = unit if unit in ("ms", "us", "ns") else "ns" if unit in ("ps", "fs", "as") else "s"
    return arrow.from_numpy(values.astype(f"m8[{unit}]").view(np.int64), ~np.isnat(values)).view(pa.duration(unit))


def text_of(value: Any) -> str:
    """Spell a value as a file would."""
    if isinstance(value, float | np.floating | Fraction):
        return str(int(value)) if float(value).is_integer() else repr(float(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def objects(entries: Iterable[Any]) -> np.ndarray:
    return np.fromiter(entries, object)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _array(given: Any) -> np.ndarray:
    given = list(given) if isinstance(given, Iterable) and not hasattr(given, "__array__") else given
    if isinstance(given, list) and given and isinstance(given[0], str) and set(map(type, given)) == {str}:
        return objects(given)  # NumPy would first pad every text to the longest
    try:
        values = np.asarray(given)
    except ValueError:  # lists of unequal lengths
        return objects(map(_without_tensors, given))
    except (TypeError, RuntimeError) as error:
        raise InputError(f"An argument cannot be read as an array: {error}") from None
    # NumPy would turn a NaN among words into the word "nan".
    if isinstance(given, list) and (values.dtype.kind in "US" or _lost_digits(given, values)):
        return np.array(given, object)
    if values.dtype == object and values.ndim == 1 and len(values) and _is_tensor(values[0]):
        return objects(map(_without_tensors, values))
    return values


def _lost_digits(entries: Iterable[Any], typed: np.ndarray) -> bool:
    """Tell whether long integers became floats, as they do beside a float or a NaN."""
    if typed.dtype.kind != "f" or typed.ndim != 1 or not (np.abs(typed) >= 2.0**53).any():
        return False
    return any(isinstance(entry, numbers.Integral) and float(entry) != int(entry) for entry in entries)


def _is_tensor(entry: Any) -> bool:
    return hasattr(entry, "__array__") and not isinstance(entry, np.ndarray | np.generic)


def _without_tensors(entry: Any) -> Any:
    """Turn another library's array into NumPy's, or into a number: tensors do not compare or hash by value."""
    if isinstance(entry, list | tuple) and entry and _is_tensor(entry[0]):
        return [*map(_without_tensors, entry)]
    return _array(entry)[()] if _is_tensor(entry) else entry


def _ascending(values: set[Any]) -> list[Any]:
    try:
        return sorted(values)
    except TypeError:
        return sorted(values, key=lambda value: (text_of(value), isinstance(value, str)))
