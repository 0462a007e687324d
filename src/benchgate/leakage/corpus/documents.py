"""Read a shard's documents as UTF-8, a few megabytes at a time: from JSON lines, Parquet or text."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from tempfile import TemporaryFile
from typing import Any, BinaryIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import from_json

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, quoted, suggestion
from benchgate.core.shards import is_an_empty_part
from benchgate.core.source import Source
from benchgate.leakage.corpus.fields import picker, texts_in
from benchgate.leakage.corpus.hashing import Bytes
from benchgate.leakage.corpus.long_lines import LongLine, whole_characters
from benchgate.plan.corpus import Corpus
from benchgate.tables import arrow
from benchgate.tables.streaming import (
    BLOCK_BYTES,
    PACKED_ENDINGS,
    PARQUET,
    line_blocks,
    naming_faults,
    open_parquet,
    parquet_batches,
    unpacking,
)

_LONGEST_LINE = 2**24  # that is parsed in one piece
_MOST_ROWS = 2**12
_LONGEST_ID = 200
_FORMATS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".txt", ".text", ".md"), "txt"),
}
_OTHER_FILES = re.compile(
    rb"BZh\d1AY|\xfd7zXZ|\x04\x22\x4d\x18|PK\x03\x04|7z\xbc\xaf|\x1f\x8b|\x28\xb5\x2f\xfd|PAR1\x15|ARROW1|\xff{4}|%PDF"
)
_STARTS_AS_JSON = re.compile(rb'\[?\s*\{\s*["}]')
_TAR, _TAR_AT = (b"ustar\0", b"ustar  \0"), 257
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
_MOST_STRAY_BYTES = 3  # in a row. Western accents stand alone, and more are another script, or damage


@dataclass(frozen=True)
class Passages:
    """Documents, or the lines or pieces of one: passage i is `data[offsets[i] : offsets[i + 1]]`."""

    data: Bytes
    offsets: Rows
    first: int  # the line or row of the first
    describe: Callable[[int], tuple[str, str]]  # a line's or row's place, and its document's id
    runs_on: bool = False  # whether each goes on from the one before, and the first from the last batch

    def bounded(self) -> Iterator["Passages"]:
        """Halve the batch until its parts are small."""
        start, end, half = int(self.offsets[0]), int(self.offsets[-1]), (len(self.offsets) - 1) // 2
        if end - start <= 2 * BLOCK_BYTES:
            yield self
        elif half:
            yield from replace(self, offsets=self.offsets[: half + 1]).bounded()
            yield from replace(self, offsets=self.offsets[half:], first=self.first + half).bounded()
        else:
            middle = (start + end) // 2
            middle += whole_characters(self.data[middle : middle + 8].tobytes())
            yield from replace(self, offsets=np.array([start, middle])).bounded()
            yield from replace(self, offsets=np.array([middle, end]), runs_on=True).bounded()


class Documents:
    """One shard. Its counts are complete once it has been read to the end."""

    def __init__(self, shard: Source, corpus: Corpus) -> None:
        self._shard, self._name, self._corpus = shard, shard.path, corpus
        self._pickers = {column: picker(column) for column in corpus.columns}
        self._unseen = set(corpus.columns)  # that no document has had text in
        self._keys: list[str] = []  # of a document that lacks one of them
        self.count = self.without_text = 0

    def read(self, file: BinaryIO) -> Iterator[Passages]:
        with naming_faults(self._shard):
            try:
                for passages in self._read(file):
                    for each in (*_decoded(passages), passages):
                        yield from each.bounded()
            except UnicodeError as error:
                raise InputError(f"{self._name} is damaged, or has another `encoding` ({error}).") from None
        if self._unseen and self.count:
            column = min(self._unseen)
            hint = "" if column in self._keys else suggestion(column, self._keys)
            raise InputError(f"{self._name} has no text in {quoted(column)}. Set the corpus's `column`. {hint}".strip())

    def _read(self, file: BinaryIO) -> Iterator[Passages]:
        endings = reversed(PurePath(self._name.lower()).suffixes[-2:])
        format: str | None = self._corpus.format or next((_FORMATS[each] for each in endings if each in _FORMATS), None)
        start = file.read(len(PARQUET))
        file.seek(0)
        if is_an_empty_part(self._shard.location):
            return iter(())
        if not start:
            raise EOFError("it is empty")
        if start == PARQUET or format == "parquet":
            return self._parquet(file)
        stream, start = self._as_text(unpacking(file, self._name))
        # Searched as text, JSON would hide what it escapes.
        if format == "jsonl" or (not self._corpus.format and _STARTS_AS_JSON.match(start)):
            return self._json_lines(stream)
        if stream is file and self._name.lower().endswith(PACKED_ENDINGS):
            raise EOFError("it is not packed as its name says")
        if not format and self._corpus.column:
            raise InputError(
                f"{self._name} is neither JSON lines nor Parquet, so it has no `column`. "
                "To search all its text, set the corpus's `format` to txt."
            )
        return self._text(stream)

    def _as_text(self, stream: BinaryIO) -> tuple[BinaryIO, bytes]:
        """Return the stream in UTF-8, and its first bytes after any white space."""
        start = stream.read(512)
        stream.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
        if start.startswith(b"version https://git-lfs"):
            raise InputError(f"{self._name} is a Git LFS pointer, not the data. Run `git lfs pull`.")
        if _OTHER_FILES.match(start) or start.startswith(_TAR, _TAR_AT):
            raise InputError(
                f"{self._name} is not a format that a corpus may have: Parquet, or JSON lines or text, which may be "
                "packed once, with gzip or Zstandard. Convert it."
            )
        marked = (encoding for mark, encoding in _MARKS.items() if start.startswith(mark))
        if encoding := next(marked, self._corpus.encoding):
            return cast(BinaryIO, _Recoded(stream, encoding)), start.decode(encoding, "ignore").lstrip().encode()
        return stream, start.removeprefix(codecs.BOM_UTF8).lstrip()

    def _text(self, stream: BinaryIO) -> Iterator[Passages]:
        """Take the file as one document, as its lines may be wrapped anywhere."""
        self._unseen.clear()
        line, rest = 1, b""
        while block := rest + (more := stream.read(BLOCK_BYTES)):
            cut = whole_characters(block) if more else len(block)
            block, rest, self.count = block[:cut], block[cut:], 1
            if b"\0" in block and (b"\0" * 8 in block or 10 * block.count(0) > len(block)):
                raise InputError(
                    f"{self._name} is damaged or is not text: it has zero bytes. If it is, set `encoding`."
                )
            data = np.frombuffer(block if _is_utf8(block) else self._mended(block, line).encode(), np.uint8)
            ends = np.flatnonzero(data == ord("\n")) + 1
            offsets = np.concatenate([[0], ends, [len(data)]])
            yield Passages(data, offsets, line, lambda line: (f"{self._name}, line {line}", ""), runs_on=True)
            line += len(ends)

    def _json_lines(self, stream: BinaryIO) -> Iterator[Passages]:
        number = 1
        for block in line_blocks(stream, longest=_LONGEST_LINE):
            lines = io.BytesIO(block).readlines()
            long = lines.pop() if len(lines[-1]) >= _LONGEST_LINE and not block.endswith(b"\n") else None
            try:
                records = [from_json(line) for line in lines]
            except ValueError:
                records = [self._parsed(line, at) for at, line in enumerate(lines, number)]
            if records:
                yield self._of_records(records, number, "line")
            number += len(lines)
            if long:
                yield from self._long_line(long, stream, number)
                number += 1

    def _long_line(self, start: bytes, stream: BinaryIO, number: int) -> Iterator[Passages]:
        with TemporaryFile() as scratch:
            line = LongLine(start, stream, scratch, f"{self._name}, line {number}")
            outline = self._of_records([self._parsed(line.outline, number)], number, "line")
            for at, piece in enumerate(line.filled(outline.data.tobytes(), partial(self._parsed, number=number))):
                data = np.frombuffer(piece, np.uint8)
                yield replace(outline, data=data, offsets=np.array([0, len(data)]), runs_on=at > 0)

    def _parsed(self, line: bytes, number: int) -> Any:
        """Parse what the fast parser refuses, but programs write: empty lines, half a surrogate pair, stray bytes."""
        text = self._mended(line, number).lstrip("\ufeff")
        try:
            return json.loads(text, strict=False, parse_int=str) if text.strip() else None
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{self._name}, line {number} is not JSON ({error}), so the shard is damaged or cut short. "
                "Make or copy it again, with one document on each line. If it is plain text, set `format` to txt."
            ) from None

    def _mended(self, data: bytes, number: int) -> str:
        """Decode UTF-8, and take the odd byte that is not as Windows-1252."""

        def western(stray: re.Match[str]) -> str:
            if len(stray[0]) > _MOST_STRAY_BYTES:
                line = number + stray.string.count("\n", 0, stray.start())
                raise InputError(f"{self._name}, line {line} is damaged, or is not UTF-8. Set the corpus's `encoding`.")
            return stray[0].encode(errors="surrogateescape").decode("cp1252", "replace")

        try:
            return data.decode()
        except UnicodeDecodeError:
            return _STRAY_BYTES.sub(western, data.decode(errors="surrogateescape"))

    def _parquet(self, file: BinaryIO) -> Iterator[Passages]:
        parquet = open_parquet(file)
        self._keys = names = parquet.schema_arrow.names
        wanted = [
            name for name in names for path in (*self._pickers, self._corpus.id) if f"{path}.".startswith(f"{name}.")
        ]
        number, (column, *others) = 1, self._pickers
        for batch in parquet_batches(parquet, list(dict.fromkeys(wanted)), BLOCK_BYTES, _MOST_ROWS):
            batch.validate(full=True)
            if others or column not in names or not arrow.is_text(batch[column].type):
                yield self._of_records(batch.to_pylist(), number, "row")
            else:
                yield self._of_column(batch, column, number)
            number += len(batch)

    def _of_column(self, batch: pa.RecordBatch, column: str, first: int) -> Passages:
        """Take a column of plain text where it lies."""
        cells = batch[column].cast(arrow.TEXT)
        self.count, self.without_text = self.count + len(cells), self.without_text + cells.null_count
        if pc.max(pc.binary_length(cells)).as_py():
            self._unseen.clear()
        _, offsets, data = cells.buffers()
        return Passages(
            np.frombuffer(data or b"", np.uint8),
            np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset),
            first,
            lambda row: self._described(batch.slice(row - first, 1).to_pylist()[0], "row", row),
        )

    def _of_records(self, records: Sequence[Any], first: int, unit: str) -> Passages:
        column, *others = self._pickers
        if others:
            texts = [*map(self._text_of, records)]
        else:  # the usual case, at a third of the cost
            texts = [
                text if type(record) is dict and type(text := record.get(column)) is str else self._text_of(record)
                for record in records
            ]
            if any(texts):
                self._unseen.clear()
        self.count += len(records) - records.count(None)
        data, offsets = arrow.end_to_end([text.encode("utf-8", "replace") for text in texts])
        return Passages(data, offsets, first, lambda number: self._described(records[number - first], unit, number))

    def _text_of(self, record: Any) -> str:
        if isinstance(record, str):
            self._unseen.clear()
            return record
        texts: list[str] = []
        for column, pick in self._pickers.items():
            own = texts_in(pick(record))
            if column in self._unseen and any(own):
                self._unseen.remove(column)
            texts += own
        if self._unseen and not self._keys and isinstance(record, dict):
            self._keys = list(record)
        self.without_text += record is not None and not texts
        return "\n".join(texts)

    def _described(self, record: Any, unit: str, number: int) -> tuple[str, str]:
        name = picker(self._corpus.id)(record)
        name = str(name)[:_LONGEST_ID] if isinstance(name, str | int) else ""
        return f"{self._name}, {unit} {number}", name.encode(errors="replace").decode()


class _Recoded:
    """Read text of another encoding as UTF-8."""

    def __init__(self, stream: BinaryIO, encoding: str) -> None:
        self._text = io.TextIOWrapper(stream, encoding, newline="\n")

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode()

    def readline(self, size: int) -> bytes:
        return self._text.readline(size).encode()


def _decoded(passages: Passages) -> Iterator[Passages]:
    """Give the text in documents that are themselves JSON, as chats often are, whose escapes would hide a copy."""
    data, starts, ends = passages.data, passages.offsets[:-1], passages.offsets[1:]
    filled = np.flatnonzero((ends > starts) & (not passages.runs_on))
    texts = [b""] * len(starts)
    for at in filled[np.isin(data[starts[filled]], list(b"[{"))].tolist():
        with suppress(ValueError):
            texts[at] = "\n".join(texts_in(from_json(data[starts[at] : ends[at]].tobytes()))).encode()
    if any(texts):
        decoded, offsets = arrow.end_to_end(texts)
        yield replace(passages, data=decoded, offsets=offsets)


def _is_utf8(data: bytes) -> bool:
    try:
        arrow.one_cell(data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
