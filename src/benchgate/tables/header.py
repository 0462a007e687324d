"""Tell a header from the titles above it and the data below it, in text files and workbooks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.core.errors import InputError, listed
from benchgate.core.source import Source
from benchgate.tables import arrow, names
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table

Row: TypeAlias = Sequence[str]

_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_USUAL_NAME = re.compile("id|ypred|ytrue|gold|(?:label|pred|prediction|target|class|tag|score)s?|predicted.*")
_DEEPEST_HEADER = 30
SAMPLE_ROWS = 200


def table_of_grid(grid: list[pa.Array], origin: Origin, source: Source, format: str) -> Table:
    """Build a table from columns of text that still hold their header and their empty rows."""
    blank = np.ones(origin.rows, bool)
    for column in grid:
        blank &= ~arrow.present(column) | arrow.to_numpy(pc.utf8_is_space(column))
        if not blank.any():
            break
    if blank.all():
        raise InputError(f"{source.path} is empty.")
    if blank.any():
        origin = replace(origin.only(np.flatnonzero(~blank)), blanks=origin.all_numbers()[blank])
        grid = [column.filter(arrow.from_numpy(~blank)) for column in grid]
    rows = min(SAMPLE_ROWS, 2 + 100_000 // len(grid))
    top = zip(*(column.slice(0, rows).to_pylist() for column in grid), strict=True)
    return _apply_header(grid, origin, source, [[cell or "" for cell in row] for row in top], format)


def header_row(rows: Sequence[Row]) -> int:
    """Find the first row that is as full as most of those below it. Titles and notes are not."""
    filled = [index for index, row in enumerate(rows) if _filled_cells(row)]
    # NumPy writes its header as a comment, so the last comment above data is no mere comment.
    while len(filled) > 1 and is_comment(rows[filled[0]]):
        first, *below = (rows[index] for index in filled)
        if not is_comment(below[0]) and len(first) == len(below[0]) and any(_signs_of_data(below)):
            break
        del filled[0]
    if not filled:
        return 0
    counts = Counter(_filled_cells(rows[index]) for index in filled)
    usual = max(counts, key=lambda count: (counts[count], count))
    # pandas leaves the cell above its index empty.
    chosen = next(at for at, index in enumerate(filled) if _filled_cells(rows[index][1:]) + 1 >= usual)
    if chosen and len(rows[filled[chosen - 1]]) > 1 and any(_signs_of_data([rows[index] for index in filled[chosen:]])):
        chosen -= 1  # a header that leaves some columns unnamed
    return filled[chosen]


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#") and (_filled_cells(row) == 1 or re.match(r"#+ +\S", row[0]) is not None)


def looks_like_data(rows: Sequence[Row]) -> bool:
    """Tell whether the first row is data: it starts with a number, or each cell is a number or recurs below."""
    first = [cell.strip() for cell in rows[0] if cell.strip()]
    numbered_by_pandas = len(rows[0]) > 1 and first == [str(number) for number in range(len(first))]
    if numbered_by_pandas and (not rows[0][0] or not all(cell.isdecimal() for row in rows[1:] for cell in row)):
        return False
    return not any(map(is_usual_name, first)) and (is_numeric(rows[0][0]) or all(_signs_of_data(rows)))


def is_usual_name(cell: str) -> bool:
    return _USUAL_NAME.fullmatch(names.folded(cell)) is not None


def is_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell.strip()) is not None


def _apply_header(
    grid: Sequence[pa.Array], origin: Origin, source: Source, sample: Sequence[Row], format: str
) -> Table:
    """Name the columns by the plan, or by the first row if it is a header. `sample` holds the first rows."""
    table = Table.from_columns(map(names.numbered, range(len(grid))), grid, origin)
    first = [cell.strip() for cell in sample[0]]
    first[0] = re.sub(r"^#+ +(?=\S)", "", first[0])
    if source.columns:
        if sum(column.null_count < len(column) for column in grid[len(source.columns) :]):
            raise InputError(f"{source.path} has more columns than the {len(source.columns)} that `columns` names.")
        if source.header_line or list(map(names.folded, first)) == list(map(names.folded, source.columns)):
            table = _rows_below(table, 0)
        return _with_names(table, source.columns)
    if not source.header_line and (looks_like_data(sample) or _is_bare_list(table, sample, format)):
        used = [name if cells.null_count < len(table) else "" for name, cells in table.cells.items()]
        return replace(_with_names(table, used), has_names=False).warning(
            f"{source.path} seems to have no header, so its first row ({listed(first, 3)}) was read as data. "
            "Name its columns with `columns`, or set `header_line` if that row is a header."
        )
    return _drop_repeated_headers(_with_names(_rows_below(table, 0), first))


def promote_header(table: Table, wanted: Iterable[str]) -> Table:
    """Take one of the first rows as the header, if it has a wanted name and the present header has none."""
    keys = {names.folded(name) for name in wanted}
    is_grid = all(column.type == arrow.TEXT for column in table.cells.values()) and table.origins[0].unit != "record"
    is_one_file = len(table.origins) == 1 and not table.origins[0].shards and not table.selectors
    if not is_grid or table.origins[0].format or not is_one_file or keys.intersection(map(names.folded, table.columns)):
        return table
    top = zip(*(column.slice(0, _DEEPEST_HEADER).to_pylist() for column in table.cells.values()), strict=True)
    for index, row in enumerate(top):
        cells = [cell or "" for cell in row]
        if keys.intersection(map(names.folded, cells)) and not any(map(is_numeric, cells)):
            note = f"{table.place(index)} was read as the header, and the text above it as a title."
            return replace(_with_names(_rows_below(table, index), cells), has_names=True).warning(note)
    return table


def _filled_cells(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _signs_of_data(rows: Sequence[Row]) -> Iterator[bool]:
    for position, cell in enumerate(rows[0]):
        if cell.strip():
            yield is_numeric(cell) or any(row[position : position + 1] == [cell] for row in rows[1:] if row)


def _is_bare_list(table: Table, sample: Sequence[Row], format: str) -> bool:
    """Recognise a lone column with no header, even if its first label is too rare to recur in the sample."""
    if len(table.columns) > 1 or is_usual_name(sample[0][0]):
        return False
    column = table.raw(table.columns[0])
    if format == "txt":  # plain lines have no header, unless it is a word above numbers
        return len(sample) == 1 or not all(is_numeric(row[0]) for row in sample[1:])
    return bool((arrow.index_in(column.slice(1), column.slice(0, 1)) == 0).any())


def _rows_below(table: Table, header: int) -> Table:
    origin = table.origins[0]
    numbers = None if origin.numbers is None else origin.numbers[header + 1 :]
    line = origin.first + header if origin.numbers is None else origin.numbers[header]
    origin = replace(origin, rows=origin.rows - header - 1, first=origin.first + header + 1, numbers=numbers)
    origin = replace(origin, blanks=origin.blanks[origin.blanks > line])
    return replace(
        table, cells={name: cells.slice(header + 1) for name, cells in table.cells.items()}, origins=(origin,)
    )


def _with_names(table: Table, header: Row) -> Table:
    """Name the columns, and drop those with neither a name nor a value, which spreadsheets leave behind."""
    columns = list(table.cells.values())
    header = [*header, *[""] * (len(columns) - len(header))]
    columns += [pa.nulls(len(table), arrow.TEXT)] * (len(header) - len(columns))
    used = [at for at, column in enumerate(columns) if header[at].strip() or column.null_count < len(column)]
    named = Table.from_columns((header[at] for at in used), [columns[at] for at in used], table.origins[0])
    return replace(named, warnings=table.warnings)


def _drop_repeated_headers(table: Table) -> Table:
    """Drop the rows that repeat the header, as in files joined with `cat`."""
    named = [name for name in table.columns if not names.is_row_index(name)]
    if len(named) < 2:
        return table
    repeats = np.ones(len(table), bool)
    for name in sorted(named, key=lambda name: table.cells[name].get_total_buffer_size()):
        repeats &= arrow.index_in(table.cells[name], arrow.strings([name, f"\ufeff{name}"])) >= 0
        if not repeats.any():
            return table
    note = (
        f"{table.place(int(repeats.argmax()))} repeats the header. Such rows ({repeats.sum():,}) were not read as data."
    )
    return table.filtered(~repeats).warning(note)
