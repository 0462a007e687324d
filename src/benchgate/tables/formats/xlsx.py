"""Read Excel workbooks. A sheet is turned into text, and then read as a CSV's cells are."""

import re
import warnings
import zipfile
from dataclasses import replace
from functools import partial
from typing import BinaryIO, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.core.source import Source
from benchgate.tables import arrow, names
from benchgate.tables.expansion import check_density, check_expansion
from benchgate.tables.header import SAMPLE_ROWS, header_row, table_of_grid
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table

Sheet: TypeAlias = dict[int, dict[int, str]]  # the cells that hold something, by row and then by column, from 1

FAULT = "\0"  # starts the text of a cell that has no value. XML cannot hold this character
_CHUNK = 2**22
_TAG_BYTES = 256  # parsing a tag takes as long as reading this many bytes of another format
_USUAL_TAGS_A_BYTE = 3
_SAMPLE_CELLS = 200_000
_SPARSEST = 50  # cells for each value


def read_workbook(file: BinaryIO, source: Source) -> Table:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which hold no data
            sheet, notes = _chosen_sheet(file, source)
    except InputError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(
            f"{source.path} is not a whole .xlsx workbook. Save it again, or unpack it if it is a zip."
        ) from None
    start = source.header_line or (1 if source.columns or not sheet else _header_line(sheet))
    rows = {number: sheet[number] for number in sorted(sheet) if number >= start}
    if not rows:
        raise InputError(f"{source.path} is empty.")
    if len(rows) < len(sheet) and not source.header_line:
        notes += (f"{source.path}: the text above row {start} was read as a title, not as data.",)
    numbers = np.array(list(rows))
    blanks = np.setdiff1d(np.arange(start, numbers[-1]), numbers, assume_unique=True)
    origin = Origin(source.path, len(rows), first=start, numbers=numbers, blanks=blanks, decimal=source.decimal)
    table = table_of_grid(_grid(rows, source), origin, source, "xlsx")
    return replace(table, warnings=(*notes, *table.warnings), unusable=_faults(table))


def _chosen_sheet(file: BinaryIO, source: Source) -> tuple[Sheet, tuple[str, ...]]:
    import openpyxl

    from benchgate.tables.formats.xlsx_cells import cells_of

    archive = zipfile.ZipFile(file)
    _check_size(archive, source)
    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    index = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
    is_calculated = re.search(rb'fullCalcOnLoad="(?:1|true)"', index) is None
    read = partial(cells_of, decimal=source.decimal or ".", is_calculated=is_calculated, fault=FAULT)
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if source.sheet is not None:
        wanted = names.folded(source.sheet)
        found = sheets.get(source.sheet) or next(
            (sheets[name] for name in sheets if names.folded(name) == wanted), None
        )
        if found is None:
            raise InputError(f"{source.path} has no sheet {quoted(source.sheet)}. {suggestion(source.sheet, sheets)}")
        return read(found), ()
    visible = {name: read(sheet) for name, sheet in sheets.items() if sheet.sheet_state == "visible"}
    filled = {name: rows for name, rows in visible.items() if rows}
    # A cover page or a note has its text in one column, or in one row.
    tables = {name: rows for name, rows in filled.items() if sum(len(row) > 1 for row in rows.values()) > 1} or filled
    if len(tables) > 1:
        raise InputError(
            f"{source.path} has tables on several sheets: {listed(tables)}. "
            "Name one in the plan: `{path: FILE, sheet: NAME}`."
        )
    name = next(iter(tables), "")
    note = f"{source.path}: the sheet {quoted(name)} was read, as the others hold no table. Set `sheet` for another."
    return tables.get(name, {}), (note,) if len(filled) > 1 else ()


def _check_size(archive: zipfile.ZipFile, source: Source) -> None:
    entries = archive.infolist()
    size = sum(entry.file_size for entry in entries)
    check_expansion(source, size, 2 * size)
    tags = -_USUAL_TAGS_A_BYTE * sum(entry.compress_size for entry in entries)
    for entry in entries:
        with archive.open(entry) as member:
            while chunk := member.read(_CHUNK):
                tags += chunk.count(b"<")
                check_expansion(source, size, _TAG_BYTES * tags)


def _header_line(sheet: Sheet) -> int:
    numbers = sorted(sheet)[:SAMPLE_ROWS]
    width = max(max(sheet[number]) for number in numbers)
    numbers = numbers[: _SAMPLE_CELLS // width]
    return numbers[header_row([[sheet[number].get(at + 1, "") for at in range(width)] for number in numbers])]


def _grid(rows: Sheet, source: Source) -> list[pa.Array]:
    used = {column for row in rows.values() for column in row}
    check_density(source.path, len(rows), len(used), _SPARSEST * sum(map(len, rows.values())))
    # A workbook keeps a text once, however many cells show it.
    check_expansion(source, sum(len(text) for row in rows.values() for text in row.values()))
    empty = pa.nulls(len(rows), arrow.TEXT)
    return [
        arrow.strings([row.get(column) for row in rows.values()]) if column in used else empty
        for column in range(1, max(used) + 1)
    ]


def _faults(table: Table) -> dict[str, str]:
    """Describe the first cell with no value in each column. It matters only if the column is used."""
    faults = {}
    for name, column in table.cells.items():
        if FAULT in name:
            raise InputError(f"{table.name}: a cell of the header {name.partition(FAULT)[2]}")
        if len(rows := np.flatnonzero(arrow.to_numpy(pc.starts_with(column, FAULT)))):
            others = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
            faults[name] = f"{table.place(rows[0])}{others}: {quoted(name)} {column[int(rows[0])].as_py()[1:]}"
    return faults
