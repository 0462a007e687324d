"""Multilabel cells: labels joined by a separator, lists, or a 0/1 column for each class."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Codes, Flags, Rows
from benchgate.core import limits
from benchgate.core.errors import InputError, listed, quoted
from benchgate.tables import arrow
from benchgate.tables.cells import as_text
from benchgate.tables.labels import Cells, Remarks, gold_classes, placeholders
from benchgate.tables.matching import Classes
from benchgate.tables.table import Table
from benchgate.tables.vocabulary import loose_key

_SEPARATORS = "|;,"
_BRACKETED = r"^\s*(?:\[.*\]|\{.*\}|set\(\))\s*$"
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s,][^,]*)""")
_FLAGS = {
    loose_key(spelling): value
    for value, spellings in ((True, ("1", "yes")), (False, ("0", "no")))
    for spelling in spellings
}


@dataclass(frozen=True)
class GoldSets:
    classes: Classes
    flags: Flags  # (items, classes)
    separator: str | None


def gold_sets(
    table: Table,
    columns: Sequence[str],
    rows: Rows,
    remarks: Remarks,
    *,
    declared: Sequence[str],
    separator: str | None,
) -> GoldSets:
    if len(columns) > 1:
        if all(set(Cells.of(table, column, rows).spellings) <= {"-1"} for column in columns):
            raise placeholders(table, columns[0])
        return GoldSets(
            Classes(tuple(columns), are_declared=True), flag_columns(table, columns, rows, remarks), separator
        )
    separator = separator or find_separator(table, columns[0], remarks)
    if (flags := flag_lists(table, columns[0], rows, remarks)) is not None:
        if declared and len(declared) != flags.shape[1]:
            raise InputError(
                f"{table.name}: {quoted(columns[0])} has {flags.shape[1]} flags a row. Give `labels` as many."
            )
        return GoldSets(
            Classes(tuple(declared or map(str, range(flags.shape[1]))), are_declared=True), flags, separator
        )
    items, cells = split_cells(table, columns[0], rows, separator)
    if set(cells.spellings) <= {"-1"}:
        raise placeholders(table, columns[0])
    names, codes = gold_classes(cells, remarks, declared)
    return GoldSets(Classes(names, bool(declared)), indicators(table, items, codes, (len(rows), len(names))), separator)


def find_separator(table: Table, column: str, remarks: Remarks) -> str | None:
    """For a task that declares none."""
    if arrow.is_list(table.raw(column).type):
        return None
    cells = table.text(column).unique()
    cells = arrow.null_unless(cells, ~arrow.matches(cells, _BRACKETED))
    used = [mark for mark in _SEPARATORS if arrow.matches(cells, re.escape(mark)).any()]
    if len(used) > 1:
        raise InputError(
            f"{table.name}: {quoted(column)} holds {listed(used)}. Say which joins labels, with `separator`."
        )
    if used:
        remarks.warn(f"labels were taken to be joined by {quoted(used[0])}. Set `separator` to make sure.")
    elif arrow.matches(cells, r"\S \S").any():
        remarks.warn(
            f'each cell of {quoted(column)} was read as one label. If spaces join labels, set `separator: " "`.'
        )
    return used[0] if used else None


def split_cells(table: Table, column: str, rows: Rows, separator: str | None) -> tuple[Rows, Cells]:
    """Every label of the given rows, each with the position of its row among them."""
    joined = arrow.take(table.raw(column), rows)
    if not arrow.is_list(joined.type):
        codes, distinct = arrow.encode(as_text(joined))
        bracketed = arrow.matches(distinct, _BRACKETED)
        parts = [
            _items(cell) if is_list else cell.split(separator) if separator else [cell]
            for cell, is_list in zip(distinct.to_pylist(), bracketed, strict=True)
        ]
        labels = arrow.strings([label.strip() for part in parts for label in part])
        joined = arrow.take(arrow.lists(labels, np.array([len(part) for part in parts], np.int64)), codes)
    items = np.repeat(np.arange(len(rows)), arrow.to_numpy(pc.list_value_length(joined)))
    flat = Table.from_arrow(pa.Table.from_arrays([as_text(joined.flatten())], [column]), table.name)
    return items, replace(Cells.of(flat, column, np.arange(len(items))), table=table, rows=rows[items])


def indicators(table: Table, items: Rows, codes: Codes, shape: tuple[int, int]) -> Flags:
    if shape[0] * shape[1] > limits.MAX_ITEMS_BY_CLASSES:
        raise InputError(
            f"{table.name} has {shape[0]:,} rows and {shape[1]:,} classes, and the limit of their product is "
            f"{limits.MAX_ITEMS_BY_CLASSES:,}. Check `separator`, or score it as retrieval."
        )
    flags = np.zeros(shape, bool)
    flags[items[codes >= 0], codes[codes >= 0]] = True
    return flags


def flag_columns(table: Table, columns: Sequence[str], rows: Rows, remarks: Remarks) -> Flags:
    flags = np.empty((len(rows), len(columns)), bool)
    for position, column in enumerate(columns):
        cells = Cells.of(table, column, rows)
        values = [_FLAGS.get(loose_key(spelling)) for spelling in cells.spellings]
        unknown = [code for code, value in enumerate(values) if value is None]
        cells.report(remarks.problems, "empty_values", [-1], "is empty", "Write 0 or 1 in every row.")
        cells.report(
            remarks.problems,
            "unknown_labels",
            unknown,
            "is neither 0 nor 1",
            "Write 0 or 1: apply your threshold to a probability.",
        )
        flags[:, position] = cells.recoded(map(bool, values)) == 1
    return flags


def flag_lists(table: Table, column: str, rows: Rows, remarks: Remarks) -> Flags | None:
    """Lists such as [0, 1, 0], which mark classes by position. None for any other column."""
    cells = arrow.take(table.raw(column), rows)
    if arrow.is_list(cells.type):
        lengths = np.unique(arrow.to_numpy(pc.list_value_length(cells)))
        if not arrow.is_number(cells.type.value_type) or len(lengths) != 1 or lengths[0] < 2:
            return None
        if not np.isin(arrow.to_numpy(cells.flatten().cast(pa.float64(), safe=False), -1), (0, 1)).all():
            return None
    elif (
        not len(rows)
        or not arrow.matches(as_text(cells), r"^\s*\[\s*[01](?:\.0*)?(?:[,\s]+[01](?:\.0*)?)+\s*\]\s*$").all()
    ):
        return None
    matrix = table.matrix(column, rows, remarks.problems)
    return None if matrix is None else matrix == 1


def _items(cell: str) -> list[str]:
    """The items of a list as JSON, Python or NumPy prints it."""
    inner = cell.strip().removeprefix("set")[1:-1]
    if re.fullmatch(r"[\d\s]*", inner):
        return inner.split()
    return [bare or _unescaped(double or single) for double, single, bare in _ITEM.findall(inner)]


def _unescaped(text: str) -> str:
    try:
        return str(
            json.loads('"' + re.sub(r"""\\'|(?<!\\)\"""", lambda found: "'" if found[0] != '"' else '\\"', text) + '"')
        )
    except ValueError:
        return text
