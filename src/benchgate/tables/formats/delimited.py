"""Read CSV, TSV and plain lines. Arrow parses regular files; only uneven ones are read row by row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchgate.core import limits
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow, names
from benchgate.tables.expansion import check_density
from benchgate.tables.formats.quotes import Grid, line_breaks, with_swallowed_rows
from benchgate.tables.header import (
    SAMPLE_ROWS,
    header_row,
    is_comment,
    is_numeric,
    is_usual_name,
    looks_like_data,
    table_of_grid,
)
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table, check_size

SHORT_ROWS = "the last cells are missing, and were read as empty"
_SPACES = " "  # as a delimiter: any run of spaces and tabs
_DELIMITERS = ("\t", ";", ",", "|", _SPACES)
_ROW_NAMES = "__index_level_0__"  # where spaces delimit, a name cannot be empty
_SAMPLE_BYTES = 2**19
_QUOTED = r'"(?:[^"]|"")*"'
_BLOCK_BYTES = 2**22
_ROWS_AT_ONCE = 2**16


@dataclass(frozen=True)
class _Dialect:
    delimiter: str | None  # None where each line is one cell
    start: int  # how many lines stand above the table
    width: int = 1
    padded: bool = False  # a space follows each delimiter
    is_named: bool = False  # by the plan, so the first row does not say how many cells a row may have
    has_row_names: bool = False  # above which R writes no cell


@dataclass(frozen=True)
class _Trial:
    """Hold the first lines, split at one candidate delimiter."""

    dialect: _Dialect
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
        if self.dialect.delimiter == _SPACES:
            columns = zip(*self.rows[1:], strict=False)
            is_table = self.dialect.has_row_names or all(map(is_usual_name, self.rows[0]))
            return width > 1 and is_exact and (is_table or any(all(map(is_numeric, column)) for column in columns))
        # Under a lone name, "0,5" is a number and "a|b" a pair of labels.
        return width > 1 and (is_exact or not looks_like_data(self.rows) or self.dialect.delimiter == "\t")


def read_delimited(data: bytes, source: Source, format: str) -> Table:
    dialect = _detect_dialect(data, source, format)
    top = _offset_of_line(data, dialect.start)
    above, body = data[:top].decode(), data[top:]
    if dialect.has_row_names:
        body = (f"{_ROW_NAMES} " if dialect.delimiter == _SPACES else dialect.delimiter or "").encode() + body
    lines = body.count(b"\n") + (not body.endswith(b"\n"))
    check_size(source.path, lines - 1, dialect.width)
    check_density(source.path, lines, dialect.width, 2 * (len(body) - lines))
    origin = Origin(source.path, lines, "line", dialect.start + 1, delimiter=dialect.delimiter, decimal=source.decimal)
    grid = _parse_cells(body, dialect, origin, format, source.quotes)
    table = table_of_grid(grid.columns, replace(origin, rows=len(grid.columns[0]), numbers=grid.lines), source, format)
    warnings = grid.warnings
    if re.sub(r"(?i)sep=.|[\s,;\"]", "", above) and not source.header_line:
        warnings += (f"{source.path}: the text above line {dialect.start + 1} was read as a title, not as data.",)
    return replace(table, warnings=(*warnings, *table.warnings))


def _split_at_spaces(lines: pa.Array, width: int) -> list[pa.Array] | None:
    """Split lines at runs of white space. Return None unless every line that is not empty has `width` cells."""
    lines = pc.ascii_trim_whitespace(lines)
    filled = arrow.to_numpy(pc.binary_length(lines)) > 0
    words = pc.ascii_split_whitespace(arrow.null_unless(lines, filled), max_splits=width)
    if (arrow.to_numpy(pc.list_value_length(words), width) != width).any():
        return None
    starts = np.where(filled, (np.cumsum(filled) - 1) * width, -width)
    return [arrow.take(words.flatten(), starts + position) for position in range(width)]


def _offset_of_line(data: bytes, line: int) -> int:
    return sum(map(len, islice(io.BytesIO(data), line)))


def _parse_cells(body: bytes, dialect: _Dialect, origin: Origin, format: str, quotes: bool | None) -> Grid:
    delimiter, may_quote = dialect.delimiter, quotes is not False and b'"' in body
    if delimiter is None:
        if not (
            may_quote and (quotes or format != "txt") and _consists_of(body, rf'(?:{_QUOTED}|[^"\n][^\n]*|)', r"\n")
        ):
            lines = arrow.lines(body)
            return Grid([arrow.null_unless(lines, arrow.to_numpy(pc.binary_length(lines)) > 0)])
        dialect = replace(dialect, delimiter="\x1f")
    quoting = may_quote and _is_well_quoted(body, dialect)
    if may_quote and not quoting:
        # R's write.table and Spark put a backslash before a quote inside a cell.
        if b'\\"' in body and _is_well_quoted(escaped := body.replace(b'\\"', b'""'), dialect):
            body, quoting = escaped, True
        elif quotes or _has_quoted_header(body, dialect):
            raise InputError(
                f"{origin.file}, line {_find_open_quote(body, dialect) + origin.first}: a quote does not close at the "
                "end of its cell. Close it, and double any quote inside a cell. Or set the file's `quotes` to false."
            )
    if delimiter == _SPACES:
        columns = None if quoting else _split_at_spaces(arrow.lines(body), dialect.width)
    elif delimiter is None or dialect.padded or b"\r" in body or not delimiter.isascii():
        columns = None
    else:
        columns = _parse_with_arrow(body, dialect, quoting)
        if columns and quoting and not quotes and delimiter == "\t" and len(columns[0]) < origin.rows:
            # Few writers of tabs quote their cells.
            columns = _parse_with_arrow(body, dialect, quoting=False) or columns
    grid = _parse_row_by_row(body, dialect, origin, quoting) if columns is None else Grid(columns)
    if not quoting or len(grid.columns[0]) == origin.rows:
        return grid
    breaks = line_breaks(grid.columns)
    if grid.lines is None:
        grid = replace(grid, lines=origin.first + arrow.offsets_of(breaks + 1)[:-1])
    return grid if quotes else with_swallowed_rows(grid, breaks, origin)


def _has_quoted_header(body: bytes, dialect: _Dialect) -> bool:
    """Tell whether the writer quotes every name, so that its quotes cannot be ordinary characters."""
    mark = re.escape((dialect.delimiter or "").encode())
    return re.match(rb'(?:"[\w. ]*")?(?:' + mark + rb'"[\w. ]+")++\n', body) is not None


def _is_well_quoted(body: bytes, dialect: _Dialect) -> bool:
    """Tell whether every cell that opens with a quote closes with one. If not, quotes are ordinary characters."""
    mark = "".join(rf"\x{byte:02x}" for byte in (dialect.delimiter or "").encode())
    lead, trail = (" *" if dialect.padded else ""), ("" if dialect.delimiter == "\t" else " *")
    return _consists_of(body, rf'{lead}(?:{_QUOTED}{trail}|[^"{mark}\n{lead[:1]}][^{mark}\n]*|)', rf"(?:{mark}|\n)")


def _consists_of(body: bytes, cell: str, between: str) -> bool:
    return bool(arrow.matches(arrow.one_cell(body, pa.large_binary()), rf"\A{cell}(?:{between}{cell})*\z")[0])


def _parse_with_arrow(body: bytes, dialect: _Dialect, quoting: bool) -> list[pa.Array] | None:
    header = [str(position) for position in range(dialect.width)]
    try:
        table = pyarrow.csv.read_csv(
            arrow.native_file(body),
            pyarrow.csv.ReadOptions(column_names=header, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if quoting else False,
                newlines_in_values=quoting,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(header, arrow.TEXT),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _parse_row_by_row(body: bytes, dialect: _Dialect, origin: Origin, quoting: bool) -> Grid:
    """Parse rows that may lack their last cells or have empty ones to spare. Refuse a row with a value too many."""
    lines = (line.decode() for line in io.BytesIO(body))
    rows = _split_lines(lines, dialect.delimiter or "", quoting=quoting, padded=dialect.padded)
    width = dialect.width
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    numbers: list[int] = []
    short: list[int] = []
    comments: list[int] = []
    long: list[tuple[int, int]] = []
    named = width if dialect.is_named else 0
    while batch := list(islice(rows, 1 + _ROWS_AT_ONCE // width)):
        kept = []
        for before, row in batch:
            line = origin.first + before
            if not named and "".join(row).strip():
                named = len(row)
            if len(row) == 1 < width and row[0].startswith("#"):
                comments.append(line)
                continue
            if "".join(row[named:]).strip():
                long.append((line, len(row)))
            elif len(row) < named and "".join(row).strip():
                short.append(line)
            numbers.append(line)
            kept.append(row[:width] + [""] * (width - len(row)))
        for chunk, cells in zip(chunks, zip(*kept, strict=True), strict=False):
            chunk.append(arrow.strings([cell or None for cell in cells]))
    problems = Problems(origin.file)
    stray_quote = b'"' in body and not quoting
    problems.add(
        "wrong_columns",
        f"A row has more than the {named} cells expected, when split at {quoted(dialect.delimiter)}",
        fix=(f"Close the quote on line {_find_open_quote(body, dialect) + origin.first}. " if stray_quote else "")
        + "Put a cell that holds the delimiter in double quotes, and double any quote inside it. "
        "If the file was misjudged, set `delimiter` or `header_line`, or name every column with `columns`.",
        examples=(f"{origin.file}, line {line}: {count} cells" for line, count in long),
        count=len(long),
    )
    problems.raise_any()
    warnings = tuple(
        f"{origin.file}, line {found[0]}" + (f" and {len(found) - 1:,} more" if len(found) > 1 else "") + f": {what}."
        for found, what in (
            (short, SHORT_ROWS),
            (comments, "read as a comment"),
        )
        if found
    )
    return Grid([pa.chunked_array(chunk, arrow.TEXT) for chunk in chunks], np.array(numbers, np.int64), warnings)


def _find_open_quote(body: bytes, dialect: _Dialect) -> int:
    """Count the lines before the first quoted cell that does not close as it should."""
    mark = re.escape((dialect.delimiter or "").encode())
    cell = re.compile(rb' *+(?:"(?:[^"]++|"")*+" *|(?!")(?:(?!' + mark + rb")[^\n])*+)(?:" + mark + rb"|\n)")
    position = 0
    while found := cell.match(body, position):
        position = found.end()
    return body.count(b"\n", 0, position)


def _detect_dialect(data: bytes, source: Source, format: str) -> _Dialect:
    lines = _first_lines(data, source.header_line or 1)
    hint = re.fullmatch(r'"?sep=(.)"?[,;\t ]*\n?', lines[0], re.IGNORECASE) if lines else None
    start = source.header_line - 1 if source.header_line else int(hint is not None)
    if not "".join(lines[start:]).strip():
        raise InputError(f"{source.path} is empty" + (f" from line {start + 1} on." if start else "."))
    if source.columns and len(source.columns) == 1 and not source.delimiter:
        return _Dialect(None, start)
    if declared := source.delimiter or (hint and hint[1]):
        return _try_delimiter(lines, start, declared, source).dialect
    seen = [each for each in _DELIMITERS if any(each in line for line in lines)]
    fitting = [trial for each in seen if (trial := _try_delimiter(lines, start, each, source)).fits(source)]
    if is_usual_name(lines[start]) and not source.columns:
        # This is the name of a lone column, unless a true header follows and makes it a title.
        fitting = [trial for trial in fitting if any(map(is_usual_name, trial.rows[0])) or trial.is_even]
    if fitting:
        # A TSV is split at its tabs, however many commas its texts hold.
        return max(
            fitting, key=lambda trial: (format == "tsv" and trial.dialect.delimiter == "\t", trial.agreement)
        ).dialect
    if source.columns:
        raise InputError(
            f"{source.path} does not have the {len(source.columns)} columns that `columns` names, whether it is split "
            "at tabs, semicolons, commas, bars or spaces. Name every column, or set `delimiter`."
        )
    while not source.header_line and lines[start].startswith("# ") and "".join(lines[start + 1 :]).strip():
        start += 1
    return _Dialect(None, start)


def _split_lines(
    lines: Iterable[str], delimiter: str, *, quoting: bool, padded: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row, with the number of lines before it. What lies past the limit on columns stays one cell."""
    most = limits.MAX_COLUMNS
    if not quoting:
        for before, line in enumerate(lines):
            cells = line.split(None, most) if delimiter == _SPACES else line.rstrip("\n").split(delimiter, most)
            yield before, [cell.lstrip(" ") for cell in cells] if padded else cells
        return
    if delimiter == _SPACES:
        lines = (line.strip(" \n") + "\n" for line in lines)
    # The csv module takes a stray carriage return for a line end.
    lines = (line.replace("\r", "\udc0d") for line in lines)
    csv.field_size_limit(2**31 - 1)  # cells are measured afterwards, against the stated limit
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded or delimiter == _SPACES)
    before = 0
    for row in reader:
        if len(row) > most:
            row[most:] = ["".join(row[most:])]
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


def _try_delimiter(lines: list[str], start: int, delimiter: str, source: Source) -> _Trial:
    if source.quotes is not None or not any('"' in line for line in lines):
        return _split_sample(lines, start, delimiter, source, quoting=bool(source.quotes))
    lines = [line.replace('\\"', '""') if re.search(r'\\"[^\n]*"', line) else line for line in lines]
    # A quote may enclose a cell, or merely begin a text: the reading with more even rows is the right one.
    trials = [_split_sample(lines, start, delimiter, source, quoting) for quoting in (True, False)]
    one_quoted_column = trials[0].dialect.width == 1 and all(line.rstrip().endswith('"') for line in lines[start + 1 :])
    return trials[0] if one_quoted_column else max(trials, key=lambda trial: trial.agreement)


def _split_sample(lines: list[str], start: int, delimiter: str, source: Source, quoting: bool) -> _Trial:
    body = [line for line in lines[start:] if delimiter in line and not line.startswith("#")]
    padded = delimiter in ",;|" and bool(body) and all(f"{delimiter} " in line for line in body[len(body) // 2 :])
    padded = padded and all(line.count(delimiter) == line.count(f"{delimiter} ") for line in body[:1])
    numbered = [
        (at, row)
        for at, row in _split_lines(lines[start:], delimiter, quoting=quoting, padded=padded)
        if "".join(row).strip()
    ]
    if not numbered:
        return _Trial(_Dialect(delimiter, start), [[""]], 1, 0)
    rows = [row for _, row in numbered]
    has_row_names = (
        not source.columns
        and not numbered[0][0]
        and _has_row_names(rows, delimiter, quoting and _quotes_its_names(lines[start:], delimiter))
    )
    if has_row_names:
        rows[0] = ["", *rows[0]]
    if source.header_line or has_row_names:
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
        _Dialect(delimiter, top, max(width, named), padded, bool(source.columns), has_row_names),
        rows[first:],
        width,
        agreement,
    )


def _has_row_names(rows: Sequence[Sequence[str]], delimiter: str, is_quoted: bool) -> bool:
    """Recognise R's write.table, whose header is one cell short: it has none above the row names."""
    header, *below = rows
    # The sample may end inside a quoted cell.
    below = below[:-1] if len(below) > 2 and len(below[-1]) <= len(header) else below
    if not below or any(len(row) != len(header) + 1 for row in below) or not any(row[-1] for row in below):
        return False
    row_names = [row[0] for row in below]
    if len(set(row_names)) < len(below) or is_comment(header) or any(map(is_usual_name, row_names[:1])):
        return False
    if is_quoted:
        return True
    # A comma too many may be a decimal mark, or part of a text. A lone cell may be a title.
    is_title = not any(map(is_usual_name, header)) and (len(header) == 1 or delimiter == _SPACES)
    if delimiter == "," or is_title or any(map(is_numeric, header)):
        return False
    if names.is_row_key(header[0]) and len({row[1] for row in below}) < len(below):
        return False  # the ids come first, and it is the last column that has no name
    return all(map(str.isdecimal, row_names)) or (delimiter == "\t" and not any(map(is_numeric, row_names)))


def _quotes_its_names(lines: Sequence[str], delimiter: str) -> bool:
    """Tell whether the header's cells, and the first cell below them, are each in quotes."""
    name = rf'"[^"\n]*"{re.escape(delimiter)}'
    return re.match(rf'(?:{name})*+"[^"\n]*"\n{name}', "".join(lines[:2])) is not None
