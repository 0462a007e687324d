"""Read columns whose cells are lists of labels, typed or printed, and tell their shapes apart."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import Problems
from benchgate.tables import arrow, printed
from benchgate.tables.cells import as_text
from benchgate.tables.table import Table

_CELLS_SAMPLED = 1000
_BARE_WORDS = r"""^\s*[\[{]\s*\pL[^'"(]*$"""
_FLAG = r"(?:[01](?:\.0*)?|[Tt]rue|[Ff]alse)"
_PRINTED_FLAGS = rf"^\s*(?:tensor\(|array\()?[\[(]\s*{_FLAG}(?:[,\s]+{_FLAG})+\s*[\])](?:.*\))?\s*$"


def as_lists(cells: pa.Array, separator: str | None = None) -> pa.Array:
    """Make every cell a list. Text is a printed list, or else is split at `separator`, or else is a list of one."""
    if arrow.is_list(cells.type):
        return cells
    codes, distinct = arrow.encode(as_text(cells))
    parts = [_items(cell, separator) for cell in distinct.to_pylist()]
    labels = arrow.strings([label.strip() for part in parts for label in part])
    return arrow.take(arrow.lists(labels, np.array([len(part) for part in parts], np.int64)), codes)


def owners(lists: pa.Array) -> Rows:
    """Return, for each item of the flattened lists, the position of its list."""
    return np.repeat(np.arange(len(lists)), arrow.to_numpy(pc.list_value_length(lists)))


def holds_lists(cells: pa.Array) -> bool:
    """Tell whether a column holds typed lists, or has a printed one in every filled cell."""
    if cells.type != arrow.TEXT:
        return arrow.is_list(cells.type)
    first = as_text(cells.slice(0, _CELLS_SAMPLED)).drop_null()
    return len(first) > 0 and all(arrow.matches(part, printed.LIST).all() for part in (first, _filled(cells)))


def printed_lists(spellings: Sequence[str]) -> list[list[str]]:
    """Parse a column's distinct cells, if all are printed lists and not merely wrappers of one value."""
    lists = []
    for cell in spellings:
        if (items := printed.items_of(cell)) is None:
            return []
        lists.append(items)
    return lists if any(len(items) != 1 for items in lists) else []


def holds_printed_sets(cells: pa.Array) -> bool:
    """Tell whether every filled cell is a printed list, with no item twice."""
    if cells.type != arrow.TEXT or not holds_lists(cells):
        return False
    lists = printed_lists(_filled(cells).to_pylist())
    return bool(lists) and all(len(set(items)) == len(items) for items in lists)


def are_surely_sets(cells: pa.Array) -> bool:
    """Tell printed sets from text in brackets, such as [noise], which may as well be one class."""
    return holds_printed_sets(cells) and not arrow.matches(_filled(cells), _BARE_WORDS).any()


def flag_lists(table: Table, column: str, rows: Rows, problems: Problems) -> Flags | None:
    """Read lists such as [0, 1, 0], which mark classes by position. Return None for any other column."""
    if not len(rows) or not holds_lists(cells := arrow.take(table.raw(column), rows)):
        return None
    if not arrow.is_list(cells.type):
        if not arrow.matches(as_text(cells), _PRINTED_FLAGS).all():
            return None
        text = pc.replace_substring_regex(table.text(column), "[Tt]rue", "1")
        table = table.with_column(column, pc.replace_substring_regex(text, "[Ff]alse", "0"))
    else:
        lengths = np.unique(arrow.to_numpy(pc.list_value_length(cells)))
        if not arrow.is_number(cells.type.value_type) or len(lengths) != 1 or lengths[0] < 2:
            return None
        if not np.isin(arrow.to_numpy(cells.flatten().cast(pa.float64(), safe=False), -1), (0, 1)).all():
            return None
    matrix = table.matrix(column, rows, problems)
    return None if matrix is None else matrix == 1


def trailing(owner: Rows, marked: Flags) -> Flags:
    """Keep the marks that no unmarked item of the same list follows. `owner` is ascending."""
    if not marked.any():
        return marked
    place = np.arange(len(owner))
    last = np.full(owner[-1] + 1, -1)
    last[owner[~marked]] = place[~marked]
    return place > last[owner]


def _filled(cells: pa.Array) -> pa.Array:
    return as_text(cells).unique().drop_null()


def _items(cell: str, separator: str | None) -> list[str]:
    items = printed.items_of(cell)
    return items if items is not None else cell.split(separator) if separator else [cell]
