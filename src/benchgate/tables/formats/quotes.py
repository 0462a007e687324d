"""Find the rows that two stray quotes have joined into one cell.

A text that opens with a quote and a later one that ends in one, as 5" does, make a valid CSV with fewer rows.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Rows
from benchgate.tables import arrow
from benchgate.tables.origin import Origin

_TALLEST_TRIED = 20
_ROWS_COMPARED = 1000
_SETTLE = "Set the file's `quotes` to true if quotes enclose cells, or to false if they are ordinary characters."


@dataclass(frozen=True)
class Grid:
    columns: list[pa.Array]
    lines: Rows | None = None  # on which each row starts, where rows are not simply lines
    warnings: tuple[str, ...] = ()


def line_breaks(columns: Sequence[pa.Array]) -> Rows:
    """Count the line breaks in each row's cells."""
    return np.asarray(sum(arrow.to_numpy(pc.count_substring(column, "\n")) for column in columns))


def with_swallowed_rows(grid: Grid, breaks: Rows, origin: Origin) -> Grid:
    """Give the rows back if every cell of several lines consists of rows like the others. Warn if only some may."""
    tall = np.flatnonzero(breaks)
    if grid.lines is None or not len(tall):
        return grid
    tall = tall[np.argsort(-breaks[tall], kind="stable")]
    others = np.flatnonzero(breaks == 0)[1:_ROWS_COMPARED]
    shapes: dict[int, set[str]] = {}

    def is_like_the_others(row: Sequence[str], texts: set[int]) -> bool:
        for at in set(range(len(row))) - texts:
            if at not in shapes:
                shapes[at] = {
                    _shape(cell or "") for cell in grid.columns[at].take(arrow.from_numpy(others)).to_pylist()
                }
            if _shape(row[at]) not in shapes[at]:
                return False
        return len(row) > len(texts)

    found: dict[int, list[list[str]]] = {}
    doubt = None
    for tried, record in enumerate(tall.tolist()):
        if tried >= _TALLEST_TRIED and len(found) < tried:
            break
        rows = _as_rows([column[record].as_py() or "" for column in grid.columns], origin.delimiter)
        texts = {at for row in rows for at, cell in enumerate(row) if '"' in cell}
        if rows and all(is_like_the_others(row, texts) for row in rows if any(row)):
            found[record] = rows
        if doubt is None and (len(rows) > 2 or record in found):
            place = f"{origin.file}, line {grid.lines[record]}"
            doubt = f"{place}: a quoted cell holds {len(rows):,} lines that look like rows."
    if len(found) < len(tall):
        notes = (f"{doubt} It was read as one cell. {_SETTLE}",) if doubt else ()
        return Grid(grid.columns, grid.lines, (*grid.warnings, *notes))
    added = [row for rows in found.values() for row in rows]
    lines = np.concatenate([grid.lines, *(grid.lines[at] + np.arange(len(rows)) for at, rows in found.items())])
    kept = np.delete(np.arange(len(lines)), tall)
    order = kept[np.argsort(lines[kept])]
    columns = [
        arrow.take(pa.concat_arrays([arrow.whole(column), arrow.strings([cell or None for cell in cells])]), order)
        for column, cells in zip(grid.columns, zip(*added, strict=True), strict=True)
    ]
    return Grid(columns, lines[order], (*grid.warnings, f"{doubt} They were read as rows. {_SETTLE}"))


def _as_rows(cells: Sequence[str], delimiter: str | None) -> list[list[str]]:
    """Split a record as if its quotes were text. Return nothing unless each line then has every column."""
    width = len(cells)
    at = next(at for at, cell in enumerate(cells) if "\n" in cell)
    text = '"' + cells[at].replace('"', '""') + '"'
    # One line of full width needs a delimiter for each further column.
    if text.count("\n") * (width - 1) > len(text):
        return []
    rows = [line.split(delimiter) if delimiter else [line] for line in text.split("\n")]
    rows[0], rows[-1] = [*cells[:at], *rows[0]], [*rows[-1], *cells[at + 1 :]]
    if not any(rows[-1][width:]):
        rows[-1] = rows[-1][:width]  # the record was short, and was filled up
    rows = [[""] * width if row == [""] else row for row in rows]
    return rows if all(len(row) == width for row in rows) else []


def _shape(cell: str) -> str:
    """Reduce a cell to its kind: 0.5 and -3 are alike, and so are q17 and doc4."""
    if re.fullmatch(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?", cell):
        return "9"
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", cell[:100]))
