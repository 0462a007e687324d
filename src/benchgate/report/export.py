"""A table as CSV, and as LaTeX with booktabs."""

import csv
import io
from collections.abc import Sequence

from benchgate.core.storage import csv_text
from benchgate.report.document import RESTRICTED, Cell, Interval, Number, TableBlock, plain_text
from benchgate.report.numbers import MISSING
from benchgate.report.text import latex_text

_MARKS = {"best": "best", "tied": "not distinguishable from best", "": ""}
_ROWS_ON_A_PAGE = 40
_LONG_CELL = 36  # characters, from which a column wraps
_LINE = 95  # about the characters that fit on a line


def csv_table(table: TableBlock, *, restricted: bool) -> str:
    """Write CSV with plain numbers, and a column for each estimate's value and for each bound."""
    columns: list[list[str]] = []
    for index, title in enumerate(table.columns):
        cells = [row[index] for row in table.rows]
        if table.holds(Interval, index):
            columns += _estimate_columns(csv_text(title), cells)
        else:
            columns.append([csv_text(title), *map(_csv_cell, cells)])
    if restricted:
        columns.append(["Use", *[f"{RESTRICTED} diagnostic only"] * len(table.rows)])
    output = io.StringIO()
    csv.writer(output).writerows(zip(*columns, strict=True))
    return output.getvalue()


def _estimate_columns(title: str, cells: list[Cell]) -> list[list[str]]:
    def parts(cell: Cell) -> tuple[str, ...]:
        if not isinstance(cell, Interval):
            return _csv_cell(cell), "", "", "", ""
        return *map(_plain_number, cell.printed), _MARKS[cell.mark], "" if cell.converged else "not converged"

    value, lower, upper, *remarks = (
        [f"{title}{suffix}", *column]
        for suffix, column in zip(
            ("", " lower", " upper", " mark", " convergence"), zip(*map(parts, cells), strict=True), strict=True
        )
    )
    return [value, lower, upper, *(column for column in remarks if any(column[1:]))]


def _csv_cell(cell: Cell) -> str:
    return _plain_number(cell.text) if isinstance(cell, Number) else csv_text(plain_text(cell))


def _plain_number(text: str) -> str:
    return "" if text == MISSING else text.replace("−", "-").replace(",", "").replace("∞", "inf").lstrip("+")


def latex_table(table: TableBlock, *, restricted: bool) -> str:
    r"""Write LaTeX for \input. A table too long for a page is a longtable, and one too wide is shrunk to fit."""
    words = (f"{RESTRICTED} Diagnostics only." * restricted, table.caption, table.note, *table.marks)
    caption = latex_text(" ".join(filter(None, words)))
    widths = [
        max(len(title), *(len(plain_text(row[index])) for row in table.rows))
        for index, title in enumerate(table.columns)
    ]
    layout = "".join(
        "p{14em}" if width > _LONG_CELL else "r" if table.holds(Number, index) else "l"
        for index, width in enumerate(widths)
    )
    head = [r"\toprule", _latex_row(table.columns), r"\midrule"]
    body = [*map(_latex_row, table.rows), r"\bottomrule"]
    is_wide = sum(min(width, _LONG_CELL) + 3 for width in widths) > _LINE * 0.8
    if len(table.rows) > _ROWS_ON_A_PAGE:
        size = r"\scriptsize\setlength{\tabcolsep}{3pt}" if is_wide else r"\small"
        start = [f"{{{size}", rf"\begin{{longtable}}{{{layout}}}", rf"\caption{{{caption}}} \\"]
        lines = [*start, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}}"]
        return _with_packages("booktabs,longtable", lines)
    grid = [rf"\begin{{tabular}}{{{layout}}}", *head, *body, r"\end{tabular}"]
    if is_wide:
        grid = [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%", *grid[:-1], r"\end{tabular}}"]
    lines = [r"\begin{table}", r"\centering", r"\small", rf"\caption{{{caption}}}", *grid, r"\end{table}"]
    return _with_packages("booktabs,graphicx" if is_wide else "booktabs", lines)


def _with_packages(packages: str, lines: list[str]) -> str:
    return "\n".join([rf"% Needs \usepackage{{{packages}}}", *lines, ""])


def _latex_row(cells: Sequence[Cell]) -> str:
    return " & ".join(map(_latex_cell, cells)) + r" \\"


def _latex_cell(cell: Cell) -> str:
    if not isinstance(cell, Interval):
        return latex_text(plain_text(cell))
    value, lower, upper = map(latex_text, cell.printed)
    value = rf"\textbf{{{value}}}" if cell.mark == "best" else value
    return value + latex_text(cell.signs) + (rf" {{\scriptsize [{lower}, {upper}]}}" if lower else "")
