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
from benchgate.tables.table import check_size

GZIP = b"\x1f\x8b"
_CHUNK = 2**24
_SET_ENCODING = "Save it as Parquet or in UTF-8, or name its encoding in the plan: `{path: FILE, encoding: gb18030}`."
_FENCED = re.compile(rb"```\w*(\n.*\n)```\s*", re.DOTALL)


def unpacked(file: BinaryIO, name: str) -> bytes:
    """Unpack a gzip file. Measure it before keeping it, so that a bomb never fills the memory."""
    try:
        with gzip.GzipFile(fileobj=file) as stream:
            start = stream.read(16 * _CHUNK)
            size, lines = len(start), start.count(b"\n")
            while size <= limits.MAX_DECOMPRESSED_BYTES and (chunk := stream.read(_CHUNK)):
                size, lines = size + len(chunk), lines + chunk.count(b"\n")
                check_size(name, lines - 1, 0)
                if b"\n" not in chunk and chunk.count(chunk[:1]) == _CHUNK:
                    raise long_cell(name)
            check_unpacked_size(name, size)
            if size == len(start):
                return start
            stream.seek(0)
            return stream.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged or incomplete gzip file ({error}). Make or copy it again.") from None


def check_unpacked_size(name: str, size: int) -> None:
    if size > limits.MAX_DECOMPRESSED_BYTES:
        most = limits.MAX_DECOMPRESSED_BYTES / 2**30
        raise InputError(f"{name} unpacks to more than {most:g} GiB, which is the limit. Keep only the columns needed.")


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
