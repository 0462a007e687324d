"""Read a shard as a run of small tables, which together are the table that `read_table` would give."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import BinaryIO

import numpy as np

from benchgate.core import limits
from benchgate.core.errors import InputError
from benchgate.core.reads import streamed_input
from benchgate.core.source import Source
from benchgate.tables.formats import parquet
from benchgate.tables.formats.delimited import SHORT_ROWS
from benchgate.tables.formats.presumed import presumed_format
from benchgate.tables.header import SAMPLE_ROWS, promote_header
from benchgate.tables.reader import format_of, read_content, read_file, with_partition
from benchgate.tables.streaming import line_blocks, naming_faults, unpacking
from benchgate.tables.table import Table

BATCH_BYTES = 2**23
_HEAD_BYTES = 2**19  # all that tells a file's dialect
_RECORD_A_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\{.*\}\s*\n\{")
# A quote opens a cell only at the cell's start. Anywhere else it is an ordinary character.
_CELL_START = rb"(?:(?<![^,;|\t\n])|(?<=[,;|] ))"
_WHOLE_ROWS = re.compile(rb'(?:(?:[^"\n]++|%b"(?:[^"]++|"")*+"|(?!%b)")*+\n)*+' % (_CELL_START, _CELL_START))


def read_batches(shard: Source, columns: Collection[str], header: Sequence[str] = ()) -> Iterator[Table]:
    """Yield at least one table. Any column but `columns` may be left empty. `header` is as for `promote_header`.

    A format that cannot be cut, such as a workbook, comes as one table. `where` is not applied.
    """
    with naming_faults(shard), streamed_input(shard.location) as file:
        for table in _batches(unpacking(file, shard.path), file, shard, columns, header):
            yield with_partition(table, shard)


def _batches(
    stream: BinaryIO, file: BinaryIO, shard: Source, columns: Collection[str], header: Sequence[str]
) -> Iterator[Table]:
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    format = shard.format or format_of(shard.path, head)
    if format == "parquet" and stream is file:
        yield from parquet.parquet_tables(file, shard, columns, BATCH_BYTES)
    elif format == "arrow" and stream is file:
        yield from parquet.arrow_tables(file, shard, BATCH_BYTES)
    elif _has_a_row_a_line(head, shard, format):
        is_json = format in ("json", "jsonl") or head.startswith(b'{"')
        yield from _text_tables(stream, shard, header, may_quote=not is_json and shard.quotes is not False)
    else:
        yield promote_header(read_file(shard), header)


def _has_a_row_a_line(head: bytes, shard: Source, format: str) -> bool:
    if b"\0" in head[:1024]:  # UTF-16, in which a line does not end with one byte
        return False
    if format in ("json", "jsonl"):
        return _RECORD_A_LINE.match(head) is not None
    return format in ("csv", "tsv", "txt") and not presumed_format(head, shard, format)


def _text_tables(stream: BinaryIO, shard: Source, header: Sequence[str], may_quote: bool) -> Iterator[Table]:
    """Parse each block below the file's own first rows, so that all get the same dialect and header."""
    blocks = _row_blocks(stream, may_quote)
    first = next(blocks, b"")
    top = b"".join(islice(io.BytesIO(first[:_HEAD_BYTES]), (shard.header_line or 1) + 2 * SAMPLE_ROWS))
    top = top[: _end_of_rows(top, may_quote)] or first
    top_lines, lines, blanks = top.count(b"\n"), 0, np.empty(0, np.int64)
    for block in chain([first], blocks):
        repeated = top_lines if lines else 0
        try:
            table = promote_header(read_content(io.BytesIO(top + block if lines else block), shard), header)
        except InputError as error:
            raise InputError(_renumbered(str(error), repeated, lines)) from None
        if not block.endswith(b"\n") and _stops_inside_a_row(table, block, may_quote):
            raise EOFError("it stops in the middle of a row")
        if repeated:
            table = table.filtered(table.origins[0].all_numbers() > repeated)
        own, shift = table.origins[0], lines - repeated
        blanks = np.append(blanks, own.blanks[own.blanks > repeated] + shift)
        origin = replace(own, numbers=own.all_numbers() + shift, blanks=blanks)
        warnings = tuple(_renumbered(warning, repeated, lines) for warning in table.warnings)
        yield replace(table, origins=(origin,), warnings=warnings)
        blanks = blanks[blanks > origin.all_numbers().max(initial=0)]  # only a later row shows these to be inner ones
        lines += block.count(b"\n")


def _stops_inside_a_row(table: Table, block: bytes, may_quote: bool) -> bool:
    lacks_cells = any(SHORT_ROWS in warning for warning in table.warnings)
    lacks_cells = lacks_cells and table.cells[table.columns[-1]][-1:].null_count
    return bool(lacks_cells) or _end_of_rows(block + b"\n", may_quote) <= len(block)


def _row_blocks(stream: BinaryIO, may_quote: bool) -> Iterator[bytes]:
    """Yield blocks that end with a row, and so not at a line break inside a quoted cell."""
    rest, least = b"", 2 * SAMPLE_ROWS
    for block in line_blocks(stream, BATCH_BYTES):
        rest += block
        end = _end_of_rows(rest, may_quote)
        if len(rest) - end > limits.MAX_CELL_BYTES:  # no cell is so long, so that quote opens none
            end = len(rest)
        # A last row with no line end stays with its block, which is then known to be the last.
        if not block.endswith(b"\n"):
            continue
        if end >= _HEAD_BYTES or rest.count(b"\n", 0, end) > least:
            yield rest[:end]
            rest, least = rest[end:], 0
    if rest:
        yield rest


def _end_of_rows(data: bytes, may_quote: bool) -> int:
    rows = may_quote and b'"' in data and _WHOLE_ROWS.match(data)
    return rows.end() if rows else data.rfind(b"\n") + 1


def _renumbered(message: str, repeated: int, before: int) -> str:
    """Make the lines that a message names those of the file, for a block that was parsed below `repeated` others."""

    def in_file(found: re.Match[str]) -> str:
        line = int(found[0])
        return str(line if line <= repeated else line - repeated + before)

    return re.sub(r"(?:(?<=, line )|(?<= on line ))\d+", in_file, message)
