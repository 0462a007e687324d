"""Lists, NumPy arrays, and pandas and Arrow columns as plain arrays. None of those libraries is imported for it."""

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from benchgate.arrays import Codes, Flags, Floats
from benchgate.core.errors import InputError, quoted

NESTED = (list, tuple, Set, Mapping, np.ndarray)


@dataclass(frozen=True)
class Column:
    """An argument with one entry to an item: a value, a row of a table, or a collection."""

    name: str  # as messages call it
    values: np.ndarray
    headers: tuple[Any, ...] | None = None  # of a data frame
    is_table: bool = False  # its rows came as a matrix, not as lists that happen to be equally long

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return int(self.values.shape[1]) if self.values.ndim == 2 else 1

    @cached_property
    def is_nested(self) -> bool:
        kinds = set(map(type, self.values)) if self.values.dtype == object else ()
        return self.values.ndim > 1 or any(issubclass(kind, NESTED) for kind in kinds)

    def flat(self) -> "Column":
        """One value to an item. A table of one column counts as that."""
        flat = Column(self.name, self.values[:, 0]) if self.values.shape[1:] == (1,) else self
        if flat.is_nested:
            raise InputError(f"{self.name} holds rows or collections of values. Pass one value per item.")
        return flat

    def refuse(self, faulty: Flags, what: str, fix: str) -> None:
        """Name the first faulty entry. `faulty` has the shape of the values, or one flag to a row."""
        if faulty.any():
            place = tuple(np.argwhere(faulty)[0].tolist())
            count = np.count_nonzero(faulty)
            others = f" So {'is 1 other' if count == 2 else f'are {count - 1:,} others'}." if count > 1 else ""
            raise InputError(f"{self.name}{list(place)} is {what}: {quoted(self.values[place])}.{others} {fix}")

    def numbers(self, *, infinite: bool = False) -> Floats:
        if self.values.dtype.kind in "biuf":
            values = self.values.astype(np.float64, copy=False)
        else:
            values = np.array([_number(value) for value in self.values.flat]).reshape(self.values.shape)
        faulty = np.isnan(values) if infinite else ~np.isfinite(values)
        self.refuse(faulty, "not a finite number", "Give it a value, or leave the item out of every argument.")
        return values

    def encoded(self) -> tuple[list[Any], Codes]:
        """The distinct values in ascending order, missing ones included, and each entry's place among them."""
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

    def labels(self, *, blank: bool = False) -> tuple[list[Any], Codes]:
        """As `encoded`, and no value may be missing. With `blank`, text may be empty."""
        distinct, codes = self.encoded()
        if any(empty := [not (blank or v.strip()) if isinstance(v, str) else _is_missing(v) for v in distinct]):
            self.refuse(np.array(empty)[codes], "empty", "Give it a value, or leave the item out of every argument.")
        return distinct, codes


def column(name: str, given: Any) -> Column:
    if given is None or isinstance(given, str | bytes | Set | Mapping | numbers.Number):
        raise InputError(f"{name} is {quoted(given)}. Pass a list, an array or a column, with one entry per item.")
    if np.ma.is_masked(given):
        given = np.where(given.mask, np.array(None), given.data)
    values = _array(given.toarray() if hasattr(given, "toarray") else given)
    if values.ndim not in (1, 2):
        raise InputError(f"{name} has the shape {values.shape}. Pass one value or one row of values per item.")
    if not len(values):
        raise InputError(f"{name} is empty. There must be at least one item to score.")
    is_table = values.ndim == 2 and not isinstance(given, Sequence | Iterator)
    if values.ndim == 1 and values.dtype == object and isinstance(values[0], NESTED):
        values = _array(values.tolist())  # a column of lists, which may form a table
    if values.shape[1:] == (0,):
        if is_table:
            raise InputError(f"{name} has the shape {values.shape}, with no columns. Pass the values to score.")
        values = objects([] for _ in values)
    headers = getattr(given, "column_names", getattr(given, "columns", None))
    return Column(name, values, None if headers is None else tuple(headers), is_table)


def require_one_index(arguments: Mapping[str, Any]) -> None:
    """pandas users expect pairing by index, and everyone else by position. Where those differ, neither is guessed."""
    indexed = [(name, given.index) for name, given in arguments.items() if hasattr(given, "iloc")]
    for name, index in indexed[1:]:
        if len(index) == len(indexed[0][1]) and not index.equals(indexed[0][1]):
            raise InputError(
                f"{indexed[0][0]} and {name} have different pandas indexes, so it is unclear which rows belong "
                f"together. Pair them by index with `.loc[{indexed[0][0]}.index]`, or by position with `.to_numpy()`."
            )


def dense(values: np.ndarray) -> tuple[np.ndarray, Codes]:
    """The distinct numbers in ascending order, and each entry's place among them."""
    if values.dtype.kind in "biu" and values.size:
        low, high = int(values.min()), int(values.max())
        if high - low <= 2 * values.size and high < 2**63:  # counting is many times quicker than sorting
            offsets = values.astype(np.int64, copy=False) - low
            present = np.bincount(offsets.ravel()) > 0
            return (np.flatnonzero(present) + low).astype(values.dtype), (np.cumsum(present, dtype=np.int32) - 1)[
                offsets
            ]
    distinct, codes = np.unique(values, return_inverse=True)
    return distinct, codes.astype(np.int32).reshape(values.shape)


def text_of(value: Any) -> str:
    """A label as a file would spell it."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def objects(entries: Iterable[Any]) -> np.ndarray:
    return np.fromiter(entries, object)


def _array(given: Any) -> np.ndarray:
    given = list(given) if isinstance(given, Iterable) and not hasattr(given, "__array__") else given
    try:
        values = np.asarray(given)
    except ValueError:  # lists of unequal lengths
        return objects(given)
    except (TypeError, RuntimeError) as error:
        raise InputError(f"An argument cannot be read as an array: {error}") from None
    # NumPy would turn a NaN among words into the word "nan".
    return np.array(given, object) if values.dtype.kind in "US" and isinstance(given, list) else values


def _number(value: Any) -> float:
    try:
        return np.nan if isinstance(value, np.complexfloating | np.datetime64 | np.timedelta64) else float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _ascending(values: set[Any]) -> list[Any]:
    try:
        return sorted(values)
    except TypeError:
        return sorted(values, key=lambda value: (text_of(value), isinstance(value, str)))
