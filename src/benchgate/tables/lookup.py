"""Find, sort and compare millions of ids.

Arrow's hash tables and string sorts miss the cache on nearly every row. Here ids are read eight bytes at a time and
sorted as integers, which is several times faster. Hashes only propose a match: the text itself confirms it.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from benchgate.arrays import Codes, Rows
from benchgate.tables import arrow

Words: TypeAlias = NDArray[np.uint64]

_WORD = 8
_HASHED_WORDS = 8  # longer ids are hashed by their start, and told apart when the match is confirmed
_SORTED_WORDS = 3
_ROWS_AT_ONCE = 2**16
_MASKS = np.array([2 ** (8 * length) - 1 for length in range(_WORD + 1)], np.uint64)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def positions(wanted: pa.Array, known: pa.Array) -> Codes:
    """Find each wanted id's first position among the known, or -1."""
    found = np.full(len(wanted), -1, np.int32)
    if not len(known):
        return found
    bits = max(len(wanted), len(known)).bit_length()
    (hashes, rows), (known_hashes, known_rows) = _by_hash(wanted, bits), _by_hash(known, bits)
    nearest = np.minimum(np.searchsorted(known_hashes, hashes), len(known) - 1)
    found[rows] = np.where(known_hashes[nearest] == hashes, known_rows[nearest], -1)
    doubtful = np.flatnonzero((found >= 0) & ~arrow.to_numpy(pc.equal(arrow.take(known, found), wanted)))
    if len(doubtful):
        rivals = np.sort(known_rows[_shared(known_hashes)])
        found[doubtful] = np.append(rivals, -1)[arrow.index_in(arrow.take(wanted, doubtful), arrow.take(known, rivals))]
    return found


def repeats(ids: pa.Array) -> Rows:
    """Find the rows whose id is also another row's."""
    hashes, rows = _by_hash(ids, len(ids).bit_length())
    suspects = np.sort(rows[_shared(hashes)]).astype(np.int64)
    codes, _ = arrow.encode(arrow.take(ids, suspects))
    return suspects[(np.bincount(codes + 1)[codes + 1] > 1) & (codes >= 0)]


def text_order(ids: pa.Array) -> Rows:
    """Sort ids stably by their bytes, as `arrow.sort_order` does."""
    lengths = arrow.to_numpy(pc.binary_length(ids))
    if ids.null_count or not 0 < lengths.max(initial=0) <= _WORD * _SORTED_WORDS:
        return arrow.sort_order(ids)
    keys = [word.byteswap() for word in _words(ids, _SORTED_WORDS)]
    keys = [key for key in keys if key.min() < key.max()]  # a prefix that all ids share orders nothing
    if len(keys) == 1:
        order = np.argsort(keys[0])
        if np.diff(keys[0][order]).all():
            return order
    return np.lexsort([lengths, *reversed(keys)])


def hashes_of(ids: pa.Array, most: int | None = None) -> Words:
    """Hash ids by their `most` first words, or whole."""
    hashes = arrow.to_numpy(pc.binary_length(ids)).astype(np.uint64)
    for word in _words(ids, most or int(hashes.max()) // _WORD + 1):
        mixed = (hashes ^ word) * _MIXER
        # Words past an id's end must not count: how many there are depends on its neighbours.
        hashes = np.where(word, (mixed ^ (mixed >> 32)) * _MIXER, hashes)
    return hashes


def _by_hash(ids: pa.Array, bits: int) -> tuple[Words, Codes]:
    """Return the sorted hashes and their rows. The row rides in a hash's last bits, as sort is faster than argsort."""
    packed = np.arange(len(ids), dtype=np.uint64)
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        part = ids.slice(start, _ROWS_AT_ONCE)
        packed[start : start + len(part)] |= hashes_of(part, _HASHED_WORDS) >> bits << bits
    packed.sort()
    rows = (packed & (2**bits - 1)).astype(np.int32)
    packed >>= bits
    return packed, rows


def _words(ids: pa.Array, most: int) -> Iterator[Words]:
    """Yield bytes 0 to 7 of every id, then 8 to 15, and so on, with zeros past an id's end."""
    ids = ids.cast(arrow.TEXT)
    _, offset_buffer, data = ids.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(ids) + 1, ids.offset * _WORD)
    starts, lengths = offsets[:-1] - offsets[0], np.diff(offsets)
    padded = np.zeros(offsets[-1] - offsets[0] + _WORD * (most + 1), np.uint8)
    padded[: offsets[-1] - offsets[0]] = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    at_every_byte = np.ndarray(len(padded) - _WORD + 1, "<u8", padded, strides=(1,))
    for skipped in range(0, min(int(lengths.max()), _WORD * most), _WORD):
        yield at_every_byte[starts + skipped] & _MASKS[np.clip(lengths - skipped, 0, _WORD)]


def _shared(hashes: Words) -> Rows:
    """Find the sorted hashes that equal a neighbour."""
    same = np.flatnonzero(hashes[1:] == hashes[:-1])
    return np.union1d(same, same + 1)
