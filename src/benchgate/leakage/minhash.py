"""Texts as sets of character n-grams: their MinHash signatures, and the exact similarity of chosen pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from benchgate.arrays import Floats, Rows
from benchgate.tables.arrow import to_numpy

Hashes: TypeAlias = NDArray[np.uint32]
Signatures: TypeAlias = NDArray[np.uint8]

HASHES = 128
_GRAMS_AT_ONCE = 1 << 17  # small enough to stay in the processor's cache over all the hashes
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Grams:
    """Text i has the distinct hashed n-grams `hashes[offsets[i] : offsets[i + 1]]`, and at least one."""

    hashes: Hashes
    offsets: Rows

    @classmethod
    def of(cls, texts: pa.Array, ngram: int) -> "Grams":
        lengths = to_numpy(pc.utf8_length(texts)).astype(np.int64) + ngram
        parts = [_grams(texts[start:stop].to_pylist(), ngram) for start, stop in _batches(lengths)]
        counts = np.concatenate([np.zeros(1, np.int64), *(counts for _, counts in parts)])
        return cls(np.concatenate([np.zeros(0, np.uint32), *(hashes for hashes, _ in parts)]), np.cumsum(counts))

    def signatures(self) -> Signatures:
        """A byte for each text and hash. Two texts agree on a byte about as often as their n-grams overlap."""
        multipliers = (scrambled(np.arange(1, HASHES + 1)) >> np.uint64(32)).astype(np.uint32) | np.uint32(1)
        signatures = np.empty((len(self.offsets) - 1, HASHES), np.uint8)
        for start, stop in _batches(np.diff(self.offsets)):
            hashes = self.hashes[self.offsets[start] : self.offsets[stop]]
            firsts = self.offsets[start:stop] - self.offsets[start]
            least = np.stack([np.minimum.reduceat(hashes * multiplier, firsts) for multiplier in multipliers], axis=1)
            signatures[start:stop] = least * np.uint32(0x9E3779B1) >> np.uint32(24)
        return signatures

    def similarity(self, left: Rows, right: Rows) -> Floats:
        """The Jaccard similarity of each pair of texts."""
        total = self._sizes(left) + self._sizes(right)
        shared = np.zeros(len(left), np.int64)
        for start, stop in _batches(total):
            both = np.sort(np.concatenate([self._tagged(left[start:stop]), self._tagged(right[start:stop])]))
            twice = both[1:][both[1:] == both[:-1]]
            shared[start:stop] = np.bincount(twice >> 32, minlength=stop - start)
        return shared / (total - shared)

    def _sizes(self, texts: Rows) -> Rows:
        return self.offsets[texts + 1] - self.offsets[texts]

    def _tagged(self, texts: Rows) -> Rows:
        """The n-grams of some texts, each with its text's position in the high bits."""
        sizes = self._sizes(texts)
        positions = np.arange(sizes.sum()) + np.repeat(self.offsets[texts] - (np.cumsum(sizes) - sizes), sizes)
        tagged: Rows = np.repeat(np.arange(len(texts)) << 32, sizes) | self.hashes[positions]
        return tagged


def scrambled(numbers: NDArray[np.integer]) -> NDArray[np.uint64]:
    """SplitMix64. Unlike NumPy's generators, it gives the same numbers in every version."""
    mixed = numbers.astype(np.uint64) * _GOLDEN
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(multiplier)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def _batches(sizes: Rows) -> Iterator[tuple[int, int]]:
    batch = np.cumsum(sizes) // _GRAMS_AT_ONCE
    return pairwise([*np.flatnonzero(np.diff(batch, prepend=-1)).tolist(), len(sizes)])


def _grams(texts: list[str], ngram: int) -> tuple[Hashes, Rows]:
    # With padding, the first and last characters are in as many n-grams as the others, and short texts have some.
    padding = "\0" * (ngram - 1)
    points = np.frombuffer(f"{padding}{padding.join(texts)}{padding}".encode("utf-32-le"), np.uint32)
    rolled = np.zeros(len(points) - ngram + 1, np.uint64)
    for offset in range(ngram):
        rolled = rolled * _GOLDEN + points[offset : offset + len(rolled)]
    owners = np.repeat(np.arange(len(texts), dtype=np.uint64), [len(text) + ngram - 1 for text in texts])
    tagged = np.sort(owners << np.uint64(32) | scrambled(rolled) >> np.uint64(32))
    tagged = tagged[np.concatenate([np.ones(min(len(tagged), 1), bool), tagged[1:] != tagged[:-1]])]
    return tagged.astype(np.uint32), np.bincount((tagged >> np.uint64(32)).astype(np.int64), minlength=len(texts))
