"""Read, normalise and encode the keys that each row holds: entities, lexical units and texts."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Codes, Flags, Rows
from benchgate.plan.leakage import Leakage, LeakKind, Normalize
from benchgate.tables import printed
from benchgate.tables.arrow import (
    TEXT,
    encode,
    index_in,
    is_list,
    map_matching,
    present,
    sort_order,
    strings,
    take,
    to_numpy,
)
from benchgate.tables.cells import as_marked_text
from benchgate.tables.ids import TIMESTAMP, plain_timestamp
from benchgate.tables.names import visible
from benchgate.tables.table import Table

_FOLDED_AT_ONCE = 1 << 16
_PRINTED_NUMBERS = re.compile(r"\[[-\d\s]*\]")
_WRITTEN_LIST = re.compile(r"""\s*(\[\s*(["'\d-].*)?\]|\(["'].*,.*\)|\{["'].*\})\s*""", re.DOTALL)
_CALLS = r"(?:c|tensor|[aA]rray)\(|\[(?:np|numpy)\."  # how R, PyTorch and NumPy 2 begin a printed list
Normalizer: TypeAlias = Callable[[str], str]

_UNTIDY = r"[^ -~]|^ | $|\.0+$|[eE]\+|\d:\d|\)$"  # all that `fold_entity` may change
_TYPED = re.compile(rf"(?P<whole>-?\d+)\.0+|-?\d(?:\.\d+)?[eE]\+(?P<exponent>\d\d)|{TIMESTAMP}")
# Only the generic diacritics: the combining vowel signs of Indic scripts and Thai are letters, not accents.
_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]")


@dataclass(frozen=True)
class Keys:
    """Map rows to keys: row `rows[i]` holds `names[codes[i]]`. A row may hold none, one or several."""

    rows: Rows
    codes: Codes
    names: pa.Array
    size: int  # rows in the table

    def among(self, rows: Flags) -> "Keys":
        inside = rows[self.rows]
        return Keys(self.rows[inside], self.codes[inside], self.names, self.size)

    def only(self, keys: Flags) -> "Keys":
        inside = keys[self.codes]
        return Keys(self.rows[inside], self.codes[inside], self.names, self.size)

    @property
    def present(self) -> Flags:
        """Flag the keys that some row holds."""
        return flags_at(self.codes, len(self.names))

    @property
    def keyed(self) -> Flags:
        """Flag the rows that hold some key."""
        return flags_at(self.rows, self.size)

    def texts(self, codes: Codes) -> list[str]:
        names: list[str] = take(self.names, codes).to_pylist()
        return names

    def sorted(self) -> "Keys":
        """Renumber the keys in the order of their names, which does not depend on the order of rows."""
        order = sort_order(self.names)
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        return Keys(self.rows, ranks[self.codes], take(self.names, order), self.size)


def flags_at(positions: Rows | Codes, size: int) -> Flags:
    flags = np.zeros(size, bool)
    flags[positions] = True
    return flags


def read_keys(table: Table, kind: LeakKind, columns: Sequence[str], leakage: Leakage, setting: str = "") -> Keys:
    """Read and pool the keys of some columns. `setting` is the plan key to name if one of them is missing."""
    fold = fold_of(kind, leakage.normalize)
    parts = [_encoded(*cells_of(table, kind, column, leakage, setting), len(table), fold) for column in columns]
    keys = pooled(parts, [0] * len(parts), len(table))
    if leakage.ignore and (kind == "text" or (kind, tuple(columns)) in leakage.units):
        keys = keys.only(index_in(keys.names, strings([*map(fold, leakage.ignore)])) < 0)
    return keys


def keys_of(cells: pa.Array, fold: Normalizer | None = None) -> Keys:
    """Take each cell as its row's one key."""
    return _encoded(np.arange(len(cells)), cells, len(cells), fold)


def pooled(parts: Sequence[Keys], first_rows: Sequence[int], size: int) -> Keys:
    """Merge several sets of keys into one numbering, each offset by its first row."""
    if len(parts) == 1:
        return parts[0]
    merged, names = encode(pa.concat_arrays([part.names for part in parts]))
    renumbered = np.split(merged, np.cumsum([len(part.names) for part in parts])[:-1])
    return Keys(
        np.concatenate([part.rows + first for part, first in zip(parts, first_rows, strict=True)]),
        np.concatenate([new[part.codes] for part, new in zip(parts, renumbered, strict=True)]),
        names,
        size,
    )


def cells_of(table: Table, kind: LeakKind, column: str, leakage: Leakage, setting: str = "") -> tuple[Rows, pa.Array]:
    """Read a column's keys as they are written, each with its row."""
    rows, cells = np.arange(len(table)), table.raw(table.require(column, setting or f"leakage.{kind}"))
    while is_list(cells.type):
        rows, cells = _flattened(rows, cells)
    cells = as_marked_text(cells)
    return (rows, cells) if kind == "text" else _split_cells(rows, cells, leakage.separator_of(column))


def _flattened(rows: Rows, lists: pa.Array) -> tuple[Rows, pa.Array]:
    return np.repeat(rows, to_numpy(pc.list_value_length(lists))), lists.flatten()


def _split_cells(rows: Rows, cells: pa.Array, separator: str | None) -> tuple[Rows, pa.Array]:
    if pc.any(pc.match_substring_regex(cells, rf"^\s*(?:[\[({{]|{_CALLS})")).as_py():
        lists = [_written_list(cell) if cell else [] for cell in _each(cells)]
        rows = np.repeat(rows, np.array([len(keys) for keys in lists], np.int64))
        cells = strings([key for keys in lists for key in keys])
    return _flattened(rows, pc.split_pattern(cells, separator)) if separator else (rows, cells)


def _written_list(cell: str) -> list[str]:
    """Parse a list, tuple or set that a program saved as text. Any other cell, such as [tsʰa], is one key."""
    if re.match(_CALLS, cell):
        return printed.items_of(cell) or [cell]
    if not _WRITTEN_LIST.fullmatch(cell):
        return [cell]
    if _PRINTED_NUMBERS.fullmatch(cell):
        return cell.strip("[] ").split()
    for parse in (json.loads, _python_list):
        try:
            parsed = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if not isinstance(parsed, list | tuple | set):
            break
        return sorted(str(key).encode(errors="backslashreplace").decode() for key in parsed if key is not None)
    return [cell]


def _python_list(cell: str) -> object:
    with warnings.catch_warnings(action="ignore"):
        # NumPy prints lists without commas, and Python would join neighbouring strings into one.
        return ast.literal_eval(re.sub(r"""(?<=['"\d])\s+(?=['"])""", ", ", cell.strip()))


def _each(cells: pa.Array) -> Iterator[str]:
    for start in range(0, len(cells), _FOLDED_AT_ONCE):
        yield from cells[start : start + _FOLDED_AT_ONCE].to_pylist()


def _encoded(rows: Rows, cells: pa.Array, size: int, fold: Normalizer | None) -> Keys:
    if cells.null_count:
        rows, cells = rows[present(cells)], cells.drop_null()
    codes, names = encode(cells.cast(TEXT))
    if fold and len(names):
        # Each distinct spelling is folded once, in batches, as millions of Python strings would take gigabytes.
        batches = (names[start : start + _FOLDED_AT_ONCE] for start in range(0, len(names), _FOLDED_AT_ONCE))
        plain = pa.concat_arrays([folded(batch, fold) for batch in batches])
        if not plain.equals(names):
            merged, names = encode(plain)
            codes = merged[codes]
    return Keys(rows, codes, names, size).only(to_numpy(pc.binary_length(names)) > 0)


def folded(names: pa.Array, fold: Normalizer) -> pa.Array:
    if fold is fold_entity:  # which leaves most keys as they are, so Python need not see them
        return map_matching(names, _UNTIDY, fold)
    return strings(list(map(fold, names.to_pylist())))


def fold_of(kind: LeakKind, settings: Normalize) -> Normalizer:
    return fold_entity if kind in ("entity", "id") else _text_fold(settings)


def fold_entity(key: str) -> str:
    """Normalise an entity, keeping its case. A number or a time is the same whatever type it was saved as.

    pandas writes 7 as 7.0 in a column with empty cells, R writes 100000 as 1e+05, and PyTorch 7 as tensor(7).
    """
    key = unicodedata.normalize("NFC", visible(key).strip())
    if key.endswith(")") and re.match(printed.CALL, key):
        key = printed.unwrapped(key)
    if not (typed := _TYPED.fullmatch(key)):
        return key
    if typed["exponent"]:
        return str(int(number)) if (number := float(key)).is_integer() else key
    return typed["whole"] or plain_timestamp(key)


def _text_fold(settings: Normalize) -> Normalizer:
    form = None if settings.unicode == "none" else settings.unicode
    case, spaces, punctuation, accents = settings.case, settings.spaces, settings.punctuation, settings.accents

    def fold(text: str) -> str:
        text = visible(text)
        if form:
            text = unicodedata.normalize(form, text)
        if case:
            text = text.casefold()
        if accents:
            text = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
        if punctuation:
            # A text that is all punctuation would become empty, and so escape the check.
            text = bare if (bare := text.translate(_NO_PUNCTUATION)).strip() else text
        if form:  # folding can undo composition
            text = unicodedata.normalize(form, text)
        if spaces:
            return " ".join(text.split())
        return text if text.strip() else ""

    return fold


class _WithoutPunctuation(dict[int, int | None]):
    """Fill a table for str.translate on demand, as listing all of Unicode takes half a second."""

    def __missing__(self, point: int) -> int | None:
        self[point] = None if unicodedata.category(chr(point)).startswith("P") else point
        return self[point]


_NO_PUNCTUATION = _WithoutPunctuation()
