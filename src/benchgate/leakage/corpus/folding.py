"""Reduce text to its letters and digits, so that case, accents, punctuation, spacing and Unicode form hide no copy."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Flags, Rows
from benchgate.leakage.corpus.hashing import Bytes, eight_bytes
from benchgate.stats.jit import kernel

_MOST_GROWTH = 12  # U+FDFA, of 3 bytes, is a phrase of 30
_SPARE_BYTES = 64  # the scanner hashes a little beyond the end, which spares it a test at every step
_PAGE = 256
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han are written with no spaces, so any letter may start a word.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3005-\u312f\u31a0-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
# Letters and marks by their category, yet only ornaments: apostrophes, the tatweel, fillers and variation selectors.
_ORNAMENTS = re.compile("[\u02b9-\u02bf\u034f\u0640\u115f\u1160\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_EIGHT, _LOW_BYTE, _HIGH_BITS = np.uint64(8), np.uint64(0xFF), np.uint64(0x8080808080808080)
_UNKNOWN, _IN_WORD, _BETWEEN_WORDS = 0, 1, 2


class Folded(NamedTuple):
    letters: Bytes  # in UTF-8
    edges: Flags  # where a word starts or the last one ends, so one longer than `letters`
    offsets: Rows  # of each text


class Folder:
    """Fold texts by a table that is filled on demand, as listing all of Unicode takes a second."""

    def __init__(self) -> None:
        self._table = np.zeros((0x200000, 3), np.int32)  # each code point's role, and its letters' range in the pool
        self._pool = bytearray()
        self._ascii = np.array([ord(_letters(chr(point)) or "\0") for point in range(128)], np.uint8)
        self._letters, self._edges = np.empty(0, np.uint8), np.empty(0, bool)

    def fold(self, data: Bytes, offsets: Rows, after: Folded | None = None) -> Folded:
        """Fold the UTF-8 texts between `offsets`, behind the letters of `after`. The next call overwrites them."""
        start = len(after.letters) if after else 0
        if len(self._letters) <= (room := start + _SPARE_BYTES + _MOST_GROWTH * int(offsets[-1] - offsets[0])):
            self._letters, self._edges = np.empty(2 * room, np.uint8), np.empty(2 * room, bool)
        letters, edges = self._letters, self._edges
        if after:
            letters[:start], edges[:start] = after.letters, after.edges[:start]
        folded = np.full(len(offsets), start)
        while True:
            unknown, pool = np.zeros(len(self._table) // _PAGE, bool), np.array(self._pool, np.uint8)
            _fold(
                _read_only(data), _read_only(offsets), self._ascii, self._table, pool, unknown, letters, edges, folded
            )
            if not unknown.any():
                return Folded(letters[: folded[-1]], edges[: folded[-1] + 1], folded)
            for page in np.flatnonzero(unknown).tolist():
                self._learn(range(page * _PAGE, (page + 1) * _PAGE))

    def _learn(self, points: range) -> None:
        for point in points:
            character, start = chr(min(point, 0x10FFFF)), len(self._pool)
            letters = _letters(character)
            self._pool += letters.encode()
            is_silent = unicodedata.category(character) in ("Mn", "Cf") or _ORNAMENTS.match(character)
            is_in_word = not _UNSPACED.match(letters) if letters else is_silent
            self._table[point] = _IN_WORD if is_in_word else _BETWEEN_WORDS, start, len(self._pool)


def _letters(character: str) -> str:
    """Decomposed, and without the marks that may change places, a character folds alike whatever stands beside it."""
    # Going through upper case joins Turkish dotless i with i.
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).upper().casefold())
    kept = (part for part in parts if unicodedata.category(part)[0] in "LMN" and not unicodedata.combining(part))
    return _ORNAMENTS.sub("", "".join(kept))


def _read_only(values: NDArray[np.integer]) -> NDArray[np.integer]:
    """numba would compile a kernel again for an array that may be written."""
    view = values.view()
    view.flags.writeable = False
    return view


@kernel
def _fold(
    data: NDArray[np.integer],
    offsets: NDArray[np.integer],
    ascii: Bytes,
    table: NDArray[np.int32],
    pool: Bytes,
    unknown: Flags,
    letters: Bytes,
    edges: Flags,
    folded: Rows,
) -> None:
    one = np.uint64(1)  # unsigned positions spare numba a test for negative ones
    size = np.uint64(folded[0])
    for text in range(len(offsets) - 1):
        at, end, is_edge = np.uint64(offsets[text]), np.uint64(offsets[text + 1]), True
        while at < end:
            eight = eight_bytes(data, at) if at + _EIGHT <= end else _HIGH_BITS
            if not eight & _HIGH_BITS:
                # Reading all eight before writing any keeps the reads from waiting for the writes' addresses.
                mapped = np.uint64(0)
                for shift in range(0, 64, 8):
                    mapped |= np.uint64(ascii[eight >> np.uint64(shift) & _LOW_BYTE]) << np.uint64(shift)
                for shift in range(0, 64, 8):
                    letter = np.uint8(mapped >> np.uint64(shift))
                    letters[size], edges[size] = letter, is_edge
                    is_edge = letter == 0
                    size += np.uint64(letter != 0)
                at += _EIGHT
                continue
            byte = data[at]
            at += one
            if byte < 0x80:
                letter = ascii[byte]
                letters[size], edges[size] = letter, is_edge
                is_edge = letter == 0
                size += np.uint64(letter != 0)
                continue
            more = 1 if byte < 0xE0 else 2 if byte < 0xF0 else 3
            point = np.int64(byte) & (0x3F >> more)
            for _ in range(min(more, int(np.int64(end - at)))):
                point = point << 6 | np.int64(data[at]) & 0x3F
                at += one
            role = table[point, 0]
            if role == _UNKNOWN:
                unknown[point // _PAGE] = True
            is_edge |= role == _BETWEEN_WORDS
            for place in range(table[point, 1], table[point, 2]):
                letters[size], edges[size] = pool[place], is_edge
                is_edge = False
                size += one
            is_edge |= role == _BETWEEN_WORDS
        folded[text + 1] = size
    edges[size] = True
