"""Turn a file's bytes into UTF-8 text: unpack gzip, decode, and normalise line ends."""

import codecs
import gzip
import re
import zlib
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from benchgate.core import limits
from benchgate.core.errors import InputError, quoted
from benchgate.core.source import Source
from benchgate.tables import arrow
from benchgate.tables.table import check_size

GZIP = b"\x1f\x8b"
_CHUNK = 2**24
_SAMPLE = 2**16
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SET_ENCODING = "Save it as UTF-8, or name its encoding in the plan: `{path: FILE, encoding: gb18030}`."
_FENCED = re.compile(rb"```\w*(\n.*\n)```\s*", re.DOTALL)
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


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
    stated = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), source.encoding)
    encoding = stated or _detect_encoding(data, source.path)
    if encoding:
        data = _decode(data, encoding, source.path).encode(errors="backslashreplace")
    warning = f"{source.path} is not UTF-8, and was read as Windows-1252. Set `encoding` if that is wrong."
    return _normalise_lines(data), (warning,) if encoding == "cp1252" and not stated else ()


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


def _detect_encoding(data: bytes, name: str) -> str | None:
    """Choose among UTF-16, UTF-8 and Windows-1252. Return None for valid UTF-8, which needs no decoding.

    Statistical detectors do not serve: they take some short Western files for UTF-16, or Chinese for Windows-1252.
    """
    sample = data[:_SAMPLE]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(10 * min(even, odd), len(sample) // 10):  # a zero beside each comma, digit and line end
        return "utf-16-le" if odd > even else "utf-16-be"
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", sample)) > max(2, len(sample) // 50):
        raise InputError(f"{name} is neither text nor a format that benchgate reads. Save it as CSV, JSONL or Parquet.")
    try:
        arrow.one_cell(data).validate(full=True)
    except pa.ArrowInvalid:
        return "cp1252" if _is_western(data) else "utf-8"  # decoding as UTF-8 then names the faulty line
    return None


def _is_western(data: bytes) -> bool:
    """Tell lone accents from runs of them, which are another script or damaged UTF-8."""
    start = int(np.argmax(np.frombuffer(data, np.uint8) >= 0x80))
    sample = data[start : start + _CHUNK // 16]
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    return 2 * sum(run for run in runs if run > 2) <= sum(runs) and 4 * len(_UTF8_LETTER.findall(sample)) <= len(runs)


def _decode(data: bytes, encoding: str, name: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: this is not {encoding} text. {_SET_ENCODING}") from None
    except (LookupError, ValueError):
        raise InputError(f"{name}: the `encoding` {quoted(encoding)} is not known. Try utf-8 or cp1252.") from None
