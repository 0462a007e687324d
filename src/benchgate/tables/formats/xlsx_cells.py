"""Read the cells that a worksheet really holds.

openpyxl's own rows fill every gap up to the farthest cell, and do not tell a formula with no saved value from an
empty cell. So its parser is used directly, and pyproject.toml allows only the versions that have it.
"""

import datetime
import re
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import MAX_COLUMN, MAX_ROW

from benchgate.core.errors import quoted

_UNSAVED = (
    "is a formula with no saved value. Open the workbook in a spreadsheet program, let it calculate and save it, "
    "or write values in place of formulas."
)


class _Parser(WorkSheetParser):
    def parse_row(self, row: Any) -> Any:
        # A cell that has only a style can go, unless the next one counts its column from it.
        if all(cell.get("r") for cell in row):
            row[:] = filter(len, row)
        return super().parse_row(row)

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell = super().parse_cell(element)
        cell["is_formula"] = element.find(FORMULA_TAG) is not None
        return cell


def cells_of(sheet: Any, *, decimal: str, is_calculated: bool, fault: str) -> dict[int, dict[int, str]]:
    """Return the text of the cells by row and column. A cell with no value gets `fault`, and then the reason."""
    book = sheet.parent
    rows: dict[int, dict[int, str]] = {}
    formulas: list[dict[str, Any]] = []
    with sheet._get_source() as xml:
        parser = _Parser(xml, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)
        for number, cells in parser.parse():
            row = {}
            for cell in cells:
                if is_formula := cell.pop("is_formula"):
                    formulas.append(cell)
                if cell["value"] is None:
                    # A formula whose result is the empty text has the type `str`.
                    text = fault + _UNSAVED if is_formula and cell["data_type"] != "str" else ""
                elif cell["data_type"] == "e":
                    text = f"{fault}holds the error {quoted(cell['value'])}. Mend the cell, or empty it."
                else:
                    text = _text(sheet, cell, decimal)
                if text and not text.isspace():
                    row[cell["column"]] = text
            if row:
                if not 0 < number <= MAX_ROW or max(row) > MAX_COLUMN:
                    raise ValueError("a cell lies outside the sheet")
                rows[number] = rows.get(number, {}) | row
    # XlsxWriter saves 0 for every formula, and asks for a calculation on opening.
    if not is_calculated and all(cell["value"] == 0 for cell in formulas):
        for cell in formulas:
            rows[cell["row"]][cell["column"]] = fault + _UNSAVED
    return rows


def _text(sheet: Any, cell: dict[str, Any], decimal: str) -> str:
    value = cell["value"]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and cell["style_id"]:
        shown = ReadOnlyCell(sheet, **cell).number_format or ""
        if re.fullmatch("0{2,255}", shown):
            return str(value).zfill(len(shown))  # an id that Excel keeps as 7 and shows as 007
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value).replace(".", decimal) if isinstance(value, float) else str(value)
