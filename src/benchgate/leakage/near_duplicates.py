"""Find texts that are alike without being equal, by MinHash of their character n-grams, in O(n log n).

Each round sorts the texts by some of their MinHash values, and compares a later text with the few earlier ones that
sort next to it (an LSH forest: Bawa, Condie and Ganesan, 2005). Unlike buckets, neighbourhoods do not grow when many
texts share a template. Every match is confirmed by its exact similarity, so the search can miss but never invents.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from benchgate.arrays import Floats, Rows
from benchgate.leakage.keys import Keys, flags_at
from benchgate.leakage.overlap import Overlap, shared_keys
from benchgate.leakage.prompts import prompts_of, without_prompts
from benchgate.leakage.splitting import SplitPair
from benchgate.plan.leakage import NearDuplicates
from benchgate.tables.arrow import to_numpy

Hashes: TypeAlias = NDArray[np.uint32]
Signatures: TypeAlias = NDArray[np.uint8]

HASHES = 128
_GRAMS_AT_ONCE = 1 << 17  # small enough to stay in the processor's cache over all the hashes
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_Matches: TypeAlias = tuple[Rows, Rows, Floats]  # later texts, earlier ones, and how alike they are

_ROUNDS = 64
_NEIGHBOURS = 4  # half on each side
_DEPTH, _BITS = 16, 4  # a sort key takes this many hashes, and this many bits of each
_SIGNATURE_SLACK = 0.14  # over three standard errors of a similarity that is estimated from 128 hashes
_TEXTS_AT_ONCE = 1 << 12
_FEW_PAIRS = 1 << 13  # up to here, comparing them all is quicker
_NONE = -1


@dataclass(frozen=True)
class NGrams:
    """Hold each text's distinct hashed n-grams, at least one: those of text i are at `offsets[i] : offsets[i + 1]`."""

    hashes: Hashes
    offsets: Rows

    @classmethod
    def of(cls, texts: pa.Array, ngram: int) -> "NGrams":
        lengths = to_numpy(pc.utf8_length(texts)).astype(np.int64) + ngram
        parts = [_grams(texts[start:stop].to_pylist(), ngram) for start, stop in _batches(lengths)]
        counts = np.concatenate([np.zeros(1, np.int64), *(counts for _, counts in parts)])
        return cls(np.concatenate([np.zeros(0, np.uint32), *(hashes for hashes, _ in parts)]), np.cumsum(counts))

    def signatures(self) -> Signatures:
        """Compute a MinHash byte for each text and hash. Two texts agree on about their Jaccard share of bytes."""
        multipliers = (scrambled(np.arange(1, HASHES + 1)) >> np.uint64(32)).astype(np.uint32) | np.uint32(1)
        signatures = np.empty((len(self.offsets) - 1, HASHES), np.uint8)
        for start, stop in _batches(np.diff(self.offsets)):
            hashes = self.hashes[self.offsets[start] : self.offsets[stop]]
            firsts = self.offsets[start:stop] - self.offsets[start]
            least = np.stack([np.minimum.reduceat(hashes * multiplier, firsts) for multiplier in multipliers], axis=1)
            signatures[start:stop] = least * np.uint32(0x9E3779B1) >> np.uint32(24)
        return signatures

    def similarity(self, left: Rows, right: Rows) -> Floats:
        """Compute the Jaccard similarity of each pair of texts."""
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
        """Return the n-grams of some texts, each with its text's position in the high bits."""
        sizes = self._sizes(texts)
        positions = np.arange(sizes.sum()) + np.repeat(self.offsets[texts] - (np.cumsum(sizes) - sizes), sizes)
        tagged: Rows = np.repeat(np.arange(len(texts)) << 32, sizes) | self.hashes[positions]
        return tagged


def scrambled(numbers: NDArray[np.integer]) -> NDArray[np.uint64]:
    """Hash numbers by SplitMix64, which unlike NumPy's generators is the same in every version."""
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


class NearDuplicateFinder:
    def __init__(self, texts: Keys, settings: NearDuplicates) -> None:
        self._texts = texts.sorted()
        self._threshold = settings.threshold
        self._first_bar = (settings.threshold - _SIGNATURE_SLACK) * HASHES
        self._ngram = settings.ngram
        self._prompts: tuple[str, ...] | None = None

    def _leave_out(self, prompts: tuple[str, ...]) -> None:
        if prompts != self._prompts:
            self._prompts, self._grams = prompts, NGrams.of(without_prompts(self._texts.names, prompts), self._ngram)
            self._signatures = self._grams.signatures()

    def __call__(self, pair: SplitPair) -> Overlap:
        self._leave_out(prompts_of(self._texts.names, np.flatnonzero(self._texts.among(pair.later).present)))
        exact = shared_keys(self._texts, pair)
        earlier, later = self._texts.among(pair.earlier), self._texts.among(pair.later & ~exact.later.keyed)
        sides = np.flatnonzero(earlier.present), np.flatnonzero(later.present)
        search = self._compare_all if len(sides[0]) * len(sides[1]) <= _FEW_PAIRS else self._search
        matches, similarity = np.full(len(self._texts.names), _NONE), np.zeros(len(self._texts.names))
        for queries, candidates, alike in search(*sides):
            best_first = np.argsort(-alike, kind="stable")[: np.count_nonzero(alike >= self._threshold)]
            best = best_first[np.unique(queries[best_first], return_index=True)[1]]
            matches[queries[best]], similarity[queries[best]] = candidates[best], alike[best]
        affected = later.only(matches != _NONE)
        return replace(
            exact,
            later=affected,
            earlier=earlier.only(flags_at(matches[affected.codes], len(matches))),
            matches=matches[affected.codes].astype(np.int32),
            similarity=similarity[affected.codes],
        )

    def _compare_all(self, earlier: Rows, later: Rows) -> Iterator[_Matches]:
        queries, candidates = np.nonzero(self._agreement(later, np.tile(earlier, (len(later), 1))) >= self._first_bar)
        yield later[queries], earlier[candidates], self._grams.similarity(later[queries], earlier[candidates])

    def _search(self, earlier: Rows, later: Rows) -> Iterator[_Matches]:
        # Numbered afresh, so that the texts of other splits cannot change what is found.
        texts = np.union1d(earlier, later)
        earlier, later = np.searchsorted(texts, earlier), np.searchsorted(texts, later)
        by_hash = np.ascontiguousarray(self._signatures[texts].T) >> np.uint8(8 - _BITS)
        bar, refuted = np.full(len(texts), self._first_bar), np.full(len(texts), _NONE)
        for turn in range(_ROUNDS):
            neighbours = _neighbours(_sort_keys(by_hash, turn), earlier, later)
            agreement = self._agreement(texts[later], texts[neighbours])
            agreement[neighbours == refuted[later, None]] = 0
            promising = np.flatnonzero(agreement.max(axis=1) >= bar[later])
            queries, candidates = later[promising], neighbours[promising, agreement[promising].argmax(axis=1)]
            similarity = self._grams.similarity(texts[queries], texts[candidates])
            yield texts[queries], texts[candidates], similarity
            later = np.delete(later, promising[similarity >= self._threshold])
            # A text among many that are almost alike enough would be confirmed in vain in every round.
            bar[queries], refuted[queries] = np.minimum(bar[queries] + 1, self._threshold * HASHES), candidates

    def _agreement(self, later: Rows, neighbours: Rows) -> Signatures:
        """Count the hashes on which each later text agrees with each of its neighbours."""
        agreement = np.empty(neighbours.shape, np.uint8)
        for start in range(0, len(later), _TEXTS_AT_ONCE):
            part = slice(start, start + _TEXTS_AT_ONCE)
            equal = self._signatures.take(neighbours[part], axis=0) == self._signatures[later[part], None]
            # Adding eight flags at a time is several times quicker, and no byte can carry into the next.
            eights = np.einsum("ijk->ij", equal.view(np.uint64))
            agreement[part] = eights * np.uint64(0x0101010101010101) >> np.uint64(56)
        return agreement


def _sort_keys(by_hash: Signatures, turn: int) -> NDArray[np.uint64]:
    chosen = np.argsort(scrambled(np.arange(HASHES) + (turn + 1) * HASHES))[:_DEPTH]
    packed = by_hash[chosen[0::2]] << np.uint8(_BITS) | by_hash[chosen[1::2]]
    return np.ascontiguousarray(packed.T).view("<u8").ravel()


def _neighbours(keys: NDArray[np.uint64], earlier: Rows, later: Rows) -> Rows:
    # A text's number stands in the lowest bits, which settles ties, and sorting values is far quicker than argsort.
    number_bits = len(keys).bit_length()
    ordered = np.sort(keys[earlier] >> number_bits << number_bits | earlier.astype(np.uint64))
    places = np.searchsorted(ordered, keys[later] >> number_bits << number_bits | later.astype(np.uint64))
    around = np.clip(places[:, None] + np.arange(_NEIGHBOURS) - _NEIGHBOURS // 2, 0, len(ordered) - 1)
    numbers: Rows = (ordered[around] & np.uint64(2**number_bits - 1)).astype(np.int64)
    return numbers
