"""Telling from a text file's first lines what separates its cells, and where its table starts."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.tables.formats.header import header_row, is_comment, is_numeric, is_usual_name, looks_like_data

SPACES = " "  # as a delimiter: any run of spaces and tabs
SAMPLE_ROWS = 200
_SAMPLE_BYTES = 2**19
_DELIMITERS = ("\t", ";", ",", "|", SPACES)


@dataclass(frozen=True)
class Layout:
    delimiter: str | None  # None where each line is one cell
    start: int  # how many lines stand above the table
    width: int = 1
    padded: bool = False  # a space follows each delimiter
    is_named: bool = False  # by the plan, so the first row does not say how many cells a row may have


@dataclass(frozen=True)
class _Trial:
    """The first lines, split at one delimiter."""

    layout: Layout
    rows: list[list[str]]  # from the header on
    width: int  # of most rows
    agreement: float  # the share of all rows that are as wide as most

    @property
    def is_even(self) -> bool:
        return len(set(map(len, self.rows))) == 1

    def fits(self, source: Source) -> bool:
        width, is_exact = self.width, self.agreement == 1
        if source.columns:
            return len(source.columns) in (width, max(map(len, self.rows)), sum(map(bool, self.rows[0])))
        if self.layout.delimiter == SPACES:
            columns = zip(*self.rows[1:], strict=False)
            return width > 1 and is_exact and any(all(map(is_numeric, column)) for column in columns)
        # Under a lone name, "0,5" is a number and "a|b" a pair of labels.
        return width > 1 and (is_exact or not looks_like_data(self.rows) or self.layout.delimiter == "\t")


def find_layout(data: bytes, source: Source, format: str) -> Layout:
    lines = _first_lines(data, source.header_line or 1)
    hint = re.fullmatch(r'"?sep=(.)"?[,;\t ]*\n?', lines[0], re.IGNORECASE) if lines else None
    start = source.header_line - 1 if source.header_line else int(hint is not None)
    if not "".join(lines[start:]).strip():
        raise InputError(f"{source.path} is empty" + (f" from line {start + 1} on." if start else "."))
    if source.columns and len(source.columns) == 1 and not source.delimiter:
        return Layout(None, start)
    if declared := source.delimiter or (hint and hint[1]):
        return _try(lines, start, declared, source).layout
    seen = [each for each in _DELIMITERS if any(each in line for line in lines)]
    fitting = [trial for each in seen if (trial := _try(lines, start, each, source)).fits(source)]
    if is_usual_name(lines[start]) and not source.columns:
        # This is the name of a lone column, unless a true header follows and makes it a title.
        fitting = [trial for trial in fitting if any(map(is_usual_name, trial.rows[0])) or trial.is_even]
    if fitting:
        # A TSV is split at its tabs, however many commas its texts hold.
        return max(
            fitting, key=lambda trial: (format == "tsv" and trial.layout.delimiter == "\t", trial.agreement)
        ).layout
    if source.columns:
        raise InputError(
            f"{source.path} does not have the {len(source.columns)} columns that `columns` names, whether it is split "
            "at tabs, semicolons, commas, bars or spaces. Name every column, or set `delimiter`."
        )
    while not source.header_line and lines[start].startswith("# ") and "".join(lines[start + 1 :]).strip():
        start += 1
    return Layout(None, start)


def split_lines(
    lines: Iterable[str], delimiter: str, *, quoting: bool, padded: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of lines before it."""
    if not quoting:
        for before, line in enumerate(lines):
            cells = line.split() if delimiter == SPACES else line.rstrip("\n").split(delimiter)
            yield before, [cell.lstrip(" ") for cell in cells] if padded else cells
        return
    if delimiter == SPACES:
        lines = (line.strip(" \n") + "\n" for line in lines)
    # The csv module takes a stray carriage return for a line end.
    lines = (line.replace("\r", "\udc0d") for line in lines)
    csv.field_size_limit(2**31 - 1)  # cells are measured afterwards, against the stated limit
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded or delimiter == SPACES)
    before = 0
    for row in reader:
        yield before, [cell.replace("\udc0d", "\r") for cell in row]
        before = reader.line_num


def _first_lines(data: bytes, header_line: int) -> list[str]:
    lines: list[str] = []
    size = 0
    for line in islice(io.BytesIO(data), header_line + SAMPLE_ROWS):
        lines.append(line.decode())
        size += len(line)
        if size > _SAMPLE_BYTES and len(lines) > header_line + 2:
            break
    return lines


def _try(lines: list[str], start: int, delimiter: str, source: Source) -> _Trial:
    if not any('"' in line for line in lines):
        return _split(lines, start, delimiter, source, quoting=False)
    # A quote may enclose a cell, or merely begin a text: the reading with more even rows is the right one.
    trials = [_split(lines, start, delimiter, source, quoting) for quoting in (True, False)]
    one_quoted_column = trials[0].layout.width == 1 and all(line.rstrip().endswith('"') for line in lines[start + 1 :])
    return trials[0] if one_quoted_column else max(trials, key=lambda trial: trial.agreement)


def _split(lines: list[str], start: int, delimiter: str, source: Source, quoting: bool) -> _Trial:
    body = [line for line in lines[start:] if delimiter in line and not line.startswith("#")]
    padded = delimiter in ",;|" and bool(body) and all(f"{delimiter} " in line for line in body[len(body) // 2 :])
    padded = padded and all(line.count(delimiter) == line.count(f"{delimiter} ") for line in body[:1])
    numbered = [
        (at, row)
        for at, row in split_lines(lines[start:], delimiter, quoting=quoting, padded=padded)
        if "".join(row).strip()
    ]
    if not numbered:
        return _Trial(Layout(delimiter, start), [[""]], 1, 0)
    rows = [row for _, row in numbered]
    if source.header_line:
        first = 0
    elif source.columns:
        first = next((at for at, row in enumerate(rows) if not is_comment(row) or len(row) == len(source.columns)), 0)
    else:
        first = header_row(rows)
    widths = Counter(len(row) for row in rows[first:])
    width = max(widths, key=lambda width: (widths[width], width))
    agreement = widths[width] / sum(not is_comment(row) or at >= first for at, row in enumerate(rows))
    named = len(source.columns or rows[first])
    # Empty lines at the top of a file with no header are rows, when rows are paired by position.
    top = start + (numbered[first][0] if first else 0)
    return _Trial(
        Layout(delimiter, top, max(width, named), padded, bool(source.columns)), rows[first:], width, agreement
    )
