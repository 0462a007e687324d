"""CSV, TSV and plain lines. Arrow parses regular files; only uneven ones are read row by row."""

import io
import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow
from benchgate.tables.formats.header import with_header
from benchgate.tables.formats.layout import SAMPLE_ROWS, SPACES, Layout, find_layout, split_lines
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table, check_size

_QUOTED = r'"(?:[^"]|"")*"'
_BLOCK_BYTES = 2**22
_ROWS_AT_ONCE = 2**16


def read_delimited(data: bytes, source: Source, format: str) -> Table:
    layout = find_layout(data, source, format)
    top = _offset_of_line(data, layout.start)
    above, body = data[:top].decode(), data[top:]
    lines = body.count(b"\n") + (not body.endswith(b"\n"))
    check_size(source.path, lines - 1, layout.width)
    origin = Origin(source.path, lines, "line", layout.start + 1, delimiter=layout.delimiter, decimal=source.decimal)
    grid, numbers, warnings = _cells(body, layout, origin, format)
    table = table_of_grid(grid, replace(origin, rows=len(grid[0]), numbers=numbers), source, format)
    if re.sub(r"(?i)sep=.|[\s,;\"]", "", above) and not source.header_line:
        warnings += (f"{source.path}: the text above line {layout.start + 1} was read as a title, not as data.",)
    return replace(table, warnings=(*warnings, *table.warnings))


def table_of_grid(grid: list[pa.Array], origin: Origin, source: Source, format: str) -> Table:
    """A table from columns of text that still hold their header and their empty rows."""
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
    return with_header(grid, origin, source, [[cell or "" for cell in row] for row in top], format)


def lines_of(body: bytes) -> pa.Array:
    lines = pc.split_pattern(arrow.one_cell(body), "\n").flatten()
    return lines.slice(0, len(lines) - body.endswith(b"\n"))


def words_of(lines: pa.Array, width: int) -> list[pa.Array] | None:
    """The columns between runs of white space, if every line that is not empty has `width` of them."""
    lines = pc.ascii_trim_whitespace(lines)
    filled = arrow.to_numpy(pc.binary_length(lines)) > 0
    words = pc.ascii_split_whitespace(arrow.null_unless(lines, filled))
    if (arrow.to_numpy(pc.list_value_length(words), width) != width).any():
        return None
    starts = np.where(filled, (np.cumsum(filled) - 1) * width, -width)
    return [arrow.take(words.flatten(), starts + position) for position in range(width)]


def _offset_of_line(data: bytes, line: int) -> int:
    return sum(map(len, islice(io.BytesIO(data), line)))


def _cells(
    body: bytes, layout: Layout, origin: Origin, format: str
) -> tuple[list[pa.Array], Rows | None, tuple[str, ...]]:
    """The columns, each row's line where rows are not simply lines, and any warnings."""
    delimiter = layout.delimiter
    if delimiter is None:
        if format != "txt" and b'"' in body and _is_whole(body, rf'(?:{_QUOTED}|[^"\n][^\n]*|)', r"\n"):
            return _uneven(body, replace(layout, delimiter="\x1f"), origin, quoting=True)
        lines = lines_of(body)
        return [arrow.null_unless(lines, arrow.to_numpy(pc.binary_length(lines)) > 0)], None, ()
    quoting = b'"' in body and _is_well_quoted(body, layout)
    if delimiter == SPACES:
        grid = None if quoting else words_of(lines_of(body), layout.width)
    elif layout.padded or b"\r" in body or not delimiter.isascii():
        grid = None
    else:
        grid = _parsed(body, layout, quoting)
        if grid and quoting and delimiter == "\t" and len(grid[0]) < origin.rows:
            # Two texts, one opening with a quote and a later one closing with one, are not one cell.
            grid = _parsed(body, layout, quoting=False) or grid
    if grid is None:
        return _uneven(body, layout, origin, quoting)
    if len(grid[0]) == origin.rows:
        return grid, None, ()
    heights = 1 + sum(arrow.to_numpy(pc.count_substring(column, "\n")) for column in grid)
    return grid, origin.first + arrow.offsets_of(np.asarray(heights))[:-1], ()


def _is_well_quoted(body: bytes, layout: Layout) -> bool:
    """Whether every cell that opens with a quote closes with one. If not, quotes are just characters of the text."""
    mark = "".join(rf"\x{byte:02x}" for byte in (layout.delimiter or "").encode())
    lead, trail = (" *" if layout.padded else ""), ("" if layout.delimiter == "\t" else " *")
    return _is_whole(body, rf'{lead}(?:{_QUOTED}{trail}|[^"{mark}\n{lead[:1]}][^{mark}\n]*|)', rf"(?:{mark}|\n)")


def _is_whole(body: bytes, cell: str, between: str) -> bool:
    return bool(arrow.matches(arrow.one_cell(body, pa.large_binary()), rf"\A{cell}(?:{between}{cell})*\z")[0])


def _parsed(body: bytes, layout: Layout, quoting: bool) -> list[pa.Array] | None:
    names = [str(position) for position in range(layout.width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter,
                quote_char='"' if quoting else False,
                newlines_in_values=quoting,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, arrow.TEXT),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _uneven(body: bytes, layout: Layout, origin: Origin, quoting: bool) -> tuple[list[pa.Array], Rows, tuple[str, ...]]:
    """Rows may lack their last cells or have empty ones to spare. A row with a value too many is a fault."""
    lines = (line.decode() for line in io.BytesIO(body))
    rows = split_lines(lines, layout.delimiter or "", quoting=quoting, padded=layout.padded)
    width = layout.width
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    numbers: list[int] = []
    short: list[int] = []
    comments: list[int] = []
    long: list[tuple[int, int]] = []
    named = width if layout.is_named else 0
    while batch := list(islice(rows, 1 + _ROWS_AT_ONCE // width)):
        kept = []
        for before, row in batch:
            line = origin.first + before
            if not named and "".join(row).strip():
                if len(row) == width - 1 and body.startswith(b'"'):
                    row = ["", *row]  # R writes no cell above its row names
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
        f"A row has more than the {named} cells expected, when split at {quoted(layout.delimiter)}",
        fix=(f"Close the quote on line {_open_quote(body, layout) + origin.first}. " if stray_quote else "")
        + "Put a cell that holds the delimiter in double quotes, and double any quote inside it. "
        "If the file was misjudged, set `delimiter` or `header_line`.",
        examples=(f"{origin.file}, line {line}: {count} cells" for line, count in long),
        count=len(long),
    )
    problems.raise_any()
    warnings = tuple(
        f"{origin.file}, line {found[0]}" + (f" and {len(found) - 1:,} more" if len(found) > 1 else "") + f": {what}."
        for found, what in (
            (short, "the last cells are missing, and were read as empty"),
            (comments, "read as a comment"),
        )
        if found
    )
    return [pa.chunked_array(chunk, arrow.TEXT) for chunk in chunks], np.array(numbers, np.int64), warnings


def _open_quote(body: bytes, layout: Layout) -> int:
    """How many lines stand before the first quoted cell that does not close as it should."""
    mark = re.escape((layout.delimiter or "").encode())
    cell = re.compile(rb' *+(?:"(?:[^"]++|"")*+" *|(?!")(?:(?!' + mark + rb")[^\n])*+)(?:" + mark + rb"|\n)")
    position = 0
    while found := cell.match(body, position):
        position = found.end()
    return body.count(b"\n", 0, position)
