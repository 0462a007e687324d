"""Walk through JSON of any size, holding one value at a time. Harnesses write NaN, which streaming parsers refuse."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from benchgate.core import limits
from benchgate.core.errors import InputError
from benchgate.core.reads import streamed_input
from benchgate.core.source import Source
from benchgate.tables.content import GZIP
from benchgate.tables.expansion import allowance

_CHUNK = 2**18
_LONGEST_TOKEN = 32  # a number, a word or an escape that a chunk's end may have cut
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_DECODER = json.JSONDecoder(strict=False)


class JsonStream:
    def __init__(self, file: IO[bytes], name: str, most: int | None = None) -> None:
        """`most` limits the characters of a file that is being unpacked."""
        encoding = json.detect_encoding(file.read(4))
        file.seek(0)
        self._file = io.TextIOWrapper(file, encoding, errors="replace", newline="")
        self._text, self._at, self._size = "", 0, 0
        self._most, self.name, self.line = most, name, 1

    def peek(self) -> str:
        """Move to the next character that is not white space, and return it. At the end there is none."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._move_to(len(self._text))
            if not self._fill():
                return ""
        self._move_to(found.start())
        return found[0]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
                if is_cut and self._fill():
                    continue
                self._move_to(error.pos)
                raise self._fault(None if is_cut else error.msg) from None
            except (RecursionError, ValueError):
                raise self._fault("a value is nested too deeply, or a number is too long") from None
            length = end - self._at
            if end < len(self._text) - _LONGEST_TOKEN or not self._fill():
                self._move_to(self._at + length)
                return value

    def entries(self, brackets: str) -> Iterator[None]:
        """Stop before each entry between two brackets. The caller must consume it."""
        self._expect(brackets[0])
        if self.peek() != brackets[1]:
            yield
            while self.peek() == ",":
                self._expect(",")
                self.peek()
                yield
        self._expect(brackets[1])

    def members(self) -> Iterator[str]:
        """Yield an object's keys. The caller must consume each one's value."""
        for _ in self.entries("{}"):
            key = self.value()
            self._expect(":")
            yield str(key)

    def skip(self, depth: int = 3) -> None:
        """Pass over a value, of which only the parts below `depth` must fit in memory."""
        opening = self.peek()
        if not depth or opening not in ("[", "{"):
            self.value()
            return
        for _ in self.members() if opening == "{" else self.entries("[]"):
            self.skip(depth - 1)

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield the objects of an array, or those that follow one another to the end, each with its line."""
        for _ in self.entries("[]") if self.peek() == "[" else iter(self.peek, ""):
            line, record = self.line, self.value()
            if not isinstance(record, dict):
                raise InputError(f"{self.name}, line {line}: a sample must be a JSON object. Give the log as written.")
            yield line, record

    def finish(self) -> None:
        if self.peek():
            raise self._fault("more follows its end")

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise self._fault(f"Expecting {character!r}" if found else None)
        self._at += 1

    def _move_to(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position

    def _fill(self) -> bool:
        held = len(self._text) - self._at
        if held >= limits.MAX_LOG_RECORD_BYTES:
            raise InputError(
                f"{self.name}, line {self.line}: one record has more than {limits.MAX_LOG_RECORD_BYTES >> 20} MiB, "
                "which is the limit. Export the ids and scores as a table."
            )
        more = self._file.read(min(max(_CHUNK, held), limits.MAX_LOG_RECORD_BYTES - held))
        self._size += len(more)
        if self._most and self._size > self._most:
            raise too_large(self.name, self._most)
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _fault(self, cause: str | None) -> InputError:
        what = f"is not valid JSON ({cause})" if cause else "is cut short"
        return InputError(
            f"{self.name}, line {self.line}: the log {what}. Let the run finish, or copy the file again in full."
        )


def most_unpacked(source: Source) -> int:
    return min(allowance(source), limits.MAX_DECOMPRESSED_BYTES)


def too_large(name: str, most: int) -> InputError:
    return InputError(
        f"{name} unpacks to more than {most / 2**20:,.0f} MiB, which is the limit for a file of its size. "
        "Export the ids and scores as a table."
    )


@contextmanager
def open_log(source: Source) -> Iterator[IO[bytes]]:
    try:
        with streamed_input(source.location) as file:
            yield file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{source.path} is cut short or damaged ({error}). Copy the file again in full.") from None
    except OSError as error:
        raise InputError(f"{source.path} cannot be read: {error.strerror or error}.") from None


@contextmanager
def open_json(source: Source) -> Iterator[JsonStream]:
    with open_log(source) as file:
        is_packed = file.read(len(GZIP)) == GZIP
        file.seek(0)
        unpacked: Any = gzip.GzipFile(fileobj=file) if is_packed else file
        yield JsonStream(unpacked, source.path, most_unpacked(source) if is_packed else None)
