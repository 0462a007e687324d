"""Turn a file's bytes into UTF-8 text: unpack gzip, decode, and normalise line ends."""

import codecs
import gzip
import re
import zlib
from typing import BinaryIO

import pyarrow as pa

from benchgate.core import limits
from benchgate.core.encoding import WESTERN, decode
from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.tables import arrow
from benchgate.tables.expansion import CELL_BYTES, ROW_BYTES, check_expansion
from benchgate.tables.table import check_size

GZIP = b"\x1f\x8b"
_CHUNK = 2**26
_KEPT_BYTES = 2**28  # a file that unpacks to more is measured first, and unpacked again
_USUAL_RATIO = 20
_SEPARATORS = b",;|\t \n"
_JSON_VALUE_BYTES = 128
_SET_ENCODING = "Save it as Parquet or in UTF-8, or name its encoding in the plan: `{path: FILE, encoding: gb18030}`."
_FENCED = re.compile(rb"```\w*(\n.*\n)```\s*", re.DOTALL)


def unpacked(file: BinaryIO, source: Source) -> bytes:
    """Unpack a gzip file. Measure it before keeping it, so that a bomb never fills the memory."""
    name, kept = source.path, list[bytes]()
    size = lines = overhead = 0
    try:
        with gzip.GzipFile(fileobj=file) as stream:
            value_bytes = _JSON_VALUE_BYTES if stream.peek(1).lstrip()[:1] in (b"[", b"{") else CELL_BYTES
            while chunk := stream.read(_CHUNK):
                ends = chunk.count(b"\n")
                size, lines = size + len(chunk), lines + ends
                check_size(name, lines - 1, 0)
                if not ends and chunk.count(chunk[:1]) == len(chunk) > limits.MAX_CELL_BYTES:
                    raise long_cell(name)
                # Counting cells takes time, and only text that packs unusually well can have too many.
                if size > _USUAL_RATIO * file.tell():
                    overhead += ends * ROW_BYTES + value_bytes * (len(chunk) - len(chunk.translate(None, _SEPARATORS)))
                check_expansion(source, size, size + overhead)
                if size <= _KEPT_BYTES:
                    kept.append(chunk)
            if size <= _KEPT_BYTES:
                return b"".join(kept)
            kept.clear()
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged or incomplete gzip file ({error}). Make or copy it again.") from None


def check_lines(data: bytes, name: str) -> None:
    """Refuse a line that is too long to be a row. Each step goes to the last line end within reach."""
    start = 0
    while len(data) - start > limits.MAX_LINE_BYTES:
        end = data.rfind(b"\n", start, start + limits.MAX_LINE_BYTES + 1)
        if end < 0:
            line, most = data.count(b"\n", 0, start) + 1, limits.MAX_LINE_BYTES / 2**20
            raise InputError(
                f"{name}, line {line} has more than {most:g} MiB, which is the limit. Give each row a line, "
                "and check the file's `format`."
            )
        start = end + 1


def long_cell(name: str) -> InputError:
    most = limits.MAX_CELL_BYTES / 2**20
    return InputError(f"{name} has a cell of more than {most:g} MiB, which is the limit. Look for an unclosed quote.")


def as_utf8(data: bytes, source: Source) -> tuple[bytes, tuple[str, ...]]:
    """Return the text in UTF-8, with no byte-order mark and with \\n for every line end, and any warning."""
    if not source.encoding and _is_plain_utf8(data):
        return _normalise_lines(data), ()
    text, encoding = decode(data, source.path, _SET_ENCODING, source.encoding)
    warning = f"{source.path} is not UTF-8, and was read as {WESTERN}. Set `encoding` if that is wrong."
    is_assumed = encoding == WESTERN and not source.encoding
    return _normalise_lines(text.encode(errors="backslashreplace")), (warning,) if is_assumed else ()


def _normalise_lines(data: bytes) -> bytes:
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if b"\r" in data:
        # Python's csv module, on Windows, ends its lines with \r\r\n unless told otherwise.
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n")
        if data.find(b"\n", 0, len(data) - 1) < 0 or data.endswith(b"\r"):
            data = data.replace(b"\r", b"\n")
    if fenced := data.startswith(b"```") and _FENCED.fullmatch(data):
        data = fenced[1]  # as copied from a chat; its first line stays, empty, so that line numbers hold
    return data


def _is_plain_utf8(data: bytes) -> bool:
    try:
        arrow.one_cell(data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return data.count(0, 0, 1024) <= 1  # UTF-16 is often valid UTF-8 too
