"""Texts that are alike without being equal, found in O(n log n).

Each round sorts the texts by some of their MinHash values, and compares a later text with the few earlier ones that
sort next to it (an LSH forest: Bawa, Condie and Ganesan, 2005). Unlike buckets, neighbourhoods do not grow when many
texts share a template. Every match is confirmed by its exact similarity, so the search can miss but never invents.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Floats, Rows
from benchgate.leakage.keys import Keys, flags_at
from benchgate.leakage.minhash import HASHES, Grams, Signatures, scrambled
from benchgate.leakage.overlap import Overlap, shared_keys
from benchgate.leakage.splitting import Pair
from benchgate.plan.leakage import NearDuplicates

_Matches: TypeAlias = tuple[Rows, Rows, Floats]  # later texts, earlier ones, and how alike they are

_ROUNDS = 64
_NEIGHBOURS = 4  # half on each side
_DEPTH, _BITS = 16, 4  # a sort key takes this many hashes, and this many bits of each
_SIGNATURE_SLACK = 0.14  # over three standard errors of a similarity that is estimated from 128 hashes
_TEXTS_AT_ONCE = 1 << 12
_FEW_PAIRS = 1 << 13  # up to here, comparing them all is quicker
_NONE = -1


class NearDuplicateFinder:
    def __init__(self, texts: Keys, settings: NearDuplicates) -> None:
        self._texts = texts.sorted()
        self._threshold = settings.threshold
        self._first_bar = (settings.threshold - _SIGNATURE_SLACK) * HASHES
        self._grams = Grams.of(self._texts.names, settings.ngram)
        self._signatures = self._grams.signatures()

    def __call__(self, pair: Pair) -> Overlap:
        exact = shared_keys(self._texts, pair)
        earlier, later = self._texts.among(pair.earlier), self._texts.among(pair.later & ~exact.later.keyed)
        sides = np.flatnonzero(earlier.present), np.flatnonzero(later.present)
        search = self._compare_all if len(sides[0]) * len(sides[1]) <= _FEW_PAIRS else self._search
        matches, similarity = np.full(len(self._texts.names), _NONE), np.zeros(len(self._texts.names))
        for asked, offered, alike in search(*sides):
            best_first = np.argsort(-alike, kind="stable")[: np.count_nonzero(alike >= self._threshold)]
            best = best_first[np.unique(asked[best_first], return_index=True)[1]]
            matches[asked[best]], similarity[asked[best]] = offered[best], alike[best]
        affected = later.only(matches != _NONE)
        return replace(
            exact,
            later=affected,
            earlier=earlier.only(flags_at(matches[affected.codes], len(matches))),
            matches=matches[affected.codes].astype(np.int32),
            similarity=similarity[affected.codes],
        )

    def _compare_all(self, earlier: Rows, later: Rows) -> Iterator[_Matches]:
        asked, offered = np.nonzero(self._agreement(later, np.tile(earlier, (len(later), 1))) >= self._first_bar)
        yield later[asked], earlier[offered], self._grams.similarity(later[asked], earlier[offered])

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
            hopeful = np.flatnonzero(agreement.max(axis=1) >= bar[later])
            asked, offered = later[hopeful], neighbours[hopeful, agreement[hopeful].argmax(axis=1)]
            similarity = self._grams.similarity(texts[asked], texts[offered])
            yield texts[asked], texts[offered], similarity
            later = np.delete(later, hopeful[similarity >= self._threshold])
            # A text among many that are almost alike enough would be confirmed in vain in every round.
            bar[asked], refuted[asked] = np.minimum(bar[asked] + 1, self._threshold * HASHES), offered

    def _agreement(self, later: Rows, neighbours: Rows) -> Signatures:
        """On how many hashes each later text agrees with each of its neighbours."""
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
