"""Read Excel workbooks. A sheet is turned into text, and then read as a CSV's cells are."""

import datetime
import re
import warnings
import zipfile
from dataclasses import replace
from typing import Any, BinaryIO

from benchgate.core.errors import InputError, listed, quoted, suggestion
from benchgate.core.source import Source
from benchgate.tables import arrow, names
from benchgate.tables.content import check_unpacked_size
from benchgate.tables.header import SAMPLE_ROWS, header_row, table_of_grid
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table


def read_workbook(file: BinaryIO, source: Source) -> Table:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which hold no data
            rows, notes = _sheet_rows(file, source)
    except InputError:
        raise
    except Exception:  # openpyxl lets through whatever its zip and XML parsers raise
        raise InputError(
            f"{source.path} is not a whole .xlsx workbook. Save it again, or unpack it if it is a zip."
        ) from None
    start = source.header_line - 1 if source.header_line else 0 if source.columns else header_row(rows[:SAMPLE_ROWS])
    if not any(map(any, rows[start:])):
        raise InputError(f"{source.path} is empty.")
    if any(map(any, rows[:start])) and not source.header_line:
        notes += (f"{source.path}: the text above row {start + 1} was read as a title, not as data.",)
    rows = rows[start:]
    grid = [
        arrow.strings([row[position] or None if position < len(row) else None for row in rows])
        for position in range(max(map(len, rows)))
    ]
    table = table_of_grid(grid, Origin(source.path, len(rows), first=start + 1, decimal=source.decimal), source, "xlsx")
    return replace(table, warnings=(*notes, *table.warnings))


def _sheet_rows(file: BinaryIO, source: Source) -> tuple[list[list[str]], tuple[str, ...]]:
    import openpyxl

    check_unpacked_size(source.path, sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()))
    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if source.sheet is not None:
        wanted = names.folded(source.sheet)
        found = sheets.get(source.sheet) or next(
            (sheets[name] for name in sheets if names.folded(name) == wanted), None
        )
        if found is None:
            raise InputError(f"{source.path} has no sheet {quoted(source.sheet)}. {suggestion(source.sheet, sheets)}")
        return _rows(found, source), ()
    visible = {name: _rows(sheet, source) for name, sheet in sheets.items() if sheet.sheet_state == "visible"}
    filled = {name: rows for name, rows in visible.items() if any(map(any, rows))}
    # A cover page or a note has its text in one column, or in one row.
    tables = {name: rows for name, rows in filled.items() if sum(sum(map(bool, row)) > 1 for row in rows) > 1} or filled
    if len(tables) > 1:
        raise InputError(
            f"{source.path} has tables on several sheets: {listed(tables)}. "
            "Name one in the plan: `{path: FILE, sheet: NAME}`."
        )
    name = next(iter(tables), "")
    note = f"{source.path}: the sheet {quoted(name)} was read, as the others hold no table. Set `sheet` for another."
    return tables.get(name, []), (note,) if len(filled) > 1 else ()


def _rows(sheet: Any, source: Source) -> list[list[str]]:
    sheet.reset_dimensions()  # some writers declare too small a range, which would hide rows
    rows = [[_text(cell, source.decimal or ".") for cell in row] for row in sheet.iter_rows()]
    while rows and not any(rows[-1]):
        rows.pop()
    return rows


def _text(cell: Any, decimal: str) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and not isinstance(value, bool) and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # an id that Excel keeps as 7 and shows as 007
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value).replace(".", decimal) if isinstance(value, float) else str(value)
