"""Parse a line of JSON that is too long to hold: its long strings go to a scratch file, and its outline is parsed."""

import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from benchgate.core.errors import InputError
from benchgate.tables.streaming import BLOCK_BYTES

_LONG_STRING = 2**10
_LONGEST_OUTLINE = 2**26
_OPEN_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]{0,3}\Z")
_OPEN_ESCAPE = re.compile(rb"(\\u[dD][89abAB]..)?(\\.{0,5})?\Z", re.DOTALL)  # a surrogate pair stays together
_STAND_IN = re.compile(rb"\0\0(\d+) (\d+)\0")


def whole_characters(data: bytes) -> int:
    """Return where UTF-8 can be cut, near its end, without cutting a character."""
    return last.start() if (last := _OPEN_CHARACTER.search(data, len(data) - 4)) else len(data)


class LongLine:
    def __init__(self, start: bytes, stream: BinaryIO, scratch: BinaryIO, place: str) -> None:
        """Read the line that has this start to its end."""
        self._scratch = scratch
        outline, is_in_string = bytearray(), False
        for piece in _pieces(start, stream):
            for at, part in enumerate(piece.split(b'"')):
                is_in_string ^= at > 0
                outline += b'"' * (at > 0)
                if is_in_string and len(part) > _LONG_STRING:
                    outline += rb"\u0000\u0000%d %d\u0000" % (scratch.tell(), len(part))
                    scratch.write(part)
                else:
                    outline += part
            if len(outline) > _LONGEST_OUTLINE:
                raise InputError(f"{place} has too many values to be one document. Write a document on each line.")
        self.outline = bytes(outline)

    def filled(self, text: bytes, parse: Callable[[bytes], str]) -> Iterator[bytes]:
        """Yield a text from the parsed outline in pieces, with the long strings put back."""
        done, piece = 0, bytearray()
        for stand_in in _STAND_IN.finditer(text):
            self._scratch.seek(int(stand_in[1]))
            piece += text[done : stand_in.start()]
            piece += parse(b'"%s"' % self._scratch.read(int(stand_in[2]))).encode(errors="replace")
            done = stand_in.end()
            if len(piece) > BLOCK_BYTES:
                yield bytes(piece)
                piece.clear()
        yield bytes(piece) + text[done:]


def _pieces(start: bytes, stream: BinaryIO) -> Iterator[bytes]:
    """Cut the line between characters. Escaped backslashes and quotes become spaces, so every quote bounds a string."""
    rest, more = b"", start
    while more:
        piece = (rest + more).replace(b"\\\\", b" ").replace(b'\\"', b" ")
        escape = _OPEN_ESCAPE.search(piece, len(piece) - 12)
        cut = min(escape.start() if escape else len(piece), whole_characters(piece))
        yield piece[:cut]
        rest, more = piece[cut:], b"" if more.endswith(b"\n") else stream.readline(BLOCK_BYTES)
    yield rest
