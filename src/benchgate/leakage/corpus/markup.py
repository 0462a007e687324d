"""Take HTML's tags and entities out of text, as their names would count as letters and hide a copy."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from html import unescape
from html.entities import html5
from itertools import pairwise

import numpy as np

from benchgate.arrays import Rows
from benchgate.leakage.corpus.hashing import Bytes
from benchgate.tables.arrow import end_to_end

_ENTITY = re.compile(rb"&(?:amp;)?(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,30});")
# Only names that lay out text, so that `a<b and c>d` stays, as does a question in an `alt` or a `content`.
_TAG = re.compile(
    rb"<(?i:/?(?:a|b|blockquote|br|code|div|em|font|h[1-6]|hr|i|li|mark|ol|p|pre|small|span|strong|sub|sup|table|tbody"
    rb"""|td|th|thead|tr|u|ul|wbr)(?:\s+(?:class|color|dir|href|id|lang|rel|style|target)=["'][^"'<>]{0,500}["'])*"""
    rb"\s?/?)>"
)


def without_markup(data: Bytes, offsets: Rows) -> tuple[Bytes, Rows]:
    """Return the UTF-8 texts between `offsets` as a browser shows them."""
    data, offsets = data[offsets[0] : offsets[-1]], offsets - offsets[0]
    data, offsets = _replaced(_ENTITY, b"&", lambda entity: _meaning(entity[1]) or entity[0], data, offsets)
    return _replaced(_TAG, b"<", lambda tag: b" ", data, offsets)


def texts_without_markup(texts: Sequence[str]) -> list[str]:
    data, offsets = without_markup(*end_to_end([text.encode(errors="replace") for text in texts]))
    return [data[start:end].tobytes().decode() for start, end in pairwise(offsets.tolist())]


@lru_cache(2**14)
def _meaning(entity: bytes) -> bytes:
    name = f"{entity.decode()};"
    return (unescape(f"&{name}") if name.startswith("#") else html5.get(name) or html5.get(name.lower(), "")).encode()


def _replaced(
    pattern: re.Pattern[bytes],
    first: bytes,
    replacement: Callable[[re.Match[bytes]], bytes],
    data: Bytes,
    offsets: Rows,
) -> tuple[Bytes, Rows]:
    """Replace in all texts at once. A match that runs into the next text counts with the one it starts in."""
    text, done, starts, ends = data.data, 0, [-1], [0]
    pieces: list[bytes] = []
    # NumPy finds the first byte many times faster than a search for the pattern would.
    for match in filter(None, map(partial(pattern.match, text), np.flatnonzero(data == ord(first)).tolist())):
        start, end = match.span()
        pieces += [text[done:start].tobytes(), replacement(match)]
        starts.append(start)
        ends.append(done := end)
    if not pieces:
        return data, offsets
    new_ends = np.cumsum([0, *map(len, pieces)])[::2]
    last = np.searchsorted(starts, offsets) - 1
    data = np.frombuffer(b"".join([*pieces, text[done:]]), np.uint8)
    return data, new_ends[last] + np.maximum(offsets - np.take(ends, last), 0)
