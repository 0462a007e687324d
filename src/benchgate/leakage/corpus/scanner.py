"""Pass a shard's documents by the index, and keep for each item the document that holds most of it."""

from typing import NamedTuple

import numpy as np

from benchgate.arrays import Flags, Floats, Rows
from benchgate.leakage.corpus.documents import Passages
from benchgate.leakage.corpus.folding import Folded, Folder
from benchgate.leakage.corpus.hashing import (
    GRAM,
    HEAD,
    SHORT_STRIDE,
    STRIDE,
    Bytes,
    Hashes,
    gram_hash,
    may_hold,
    quick_hash,
    shift_for,
)
from benchgate.leakage.corpus.index import NO_ANCHOR, Index
from benchgate.leakage.corpus.markup import without_markup
from benchgate.leakage.corpus.results import Sighting
from benchgate.stats.jit import inline, kernel

_SLACK = 256  # bytes that may stand between two n-grams of one copy, beyond the item's own length
_ROUNDING = 1e-4
_APART = 2**32  # added to the position between documents, so that no copy spans two
_BLOCK = 2**14


class _Tally(NamedTuple):
    """A copy is a chain of an item's n-grams, each near the one before. All but `counted` are by item."""

    last: Rows  # the position of the chain's latest n-gram
    chain: Rows  # its number
    counted: Rows  # for each n-gram, the chain that has counted it
    share: Floats
    passage: Rows  # in which the share reached the threshold
    best_share: Floats
    best_passage: Rows


class Scanner:
    """Scan one shard."""

    def __init__(self, index: Index, threshold: float, folder: Folder) -> None:
        self._index, self._threshold, self._folder = index, threshold - _ROUNDING, folder
        items = len(index.searched)
        self._tally = _Tally(
            last=np.full(items, -_APART),
            chain=np.zeros(items, np.int64),
            counted=np.zeros(len(index.hashes), np.int64),
            share=np.zeros(items),
            passage=np.zeros(items, np.int64),
            best_share=np.zeros(items),
            best_passage=np.zeros(items, np.int64),
        )
        self._overlap = int(np.diff(index.offsets).max(initial=GRAM))
        self._tail: Folded | None = None
        self._position = 0  # of the tail
        self.sightings: dict[int, Sighting] = {}

    def scan(self, passages: Passages) -> None:
        tally, tail = self._tally, self._tail if passages.runs_on else None
        letters, edges, offsets = self._folder.fold(*without_markup(passages.data, passages.offsets), tail)
        offsets[0] = 0  # the tail is scanned again, now that the n-grams which start in it are whole
        position, step = self._position + (0 if tail else _APART), 0 if passages.runs_on else _APART
        before = tally.best_share.copy()
        _scan(letters, edges, offsets, passages.first, position, step, self._index, self._threshold, tally)
        for item in np.flatnonzero(tally.best_share != before).tolist():
            share = round(float(tally.best_share[item]), 3)
            self.sightings[item] = Sighting(item, share, *passages.describe(int(tally.best_passage[item])))
        kept = max(len(letters) - self._overlap, int(offsets[-2]) if step else 0)
        self._tail = Folded(letters[kept:].copy(), edges[kept:].copy(), offsets[:0])
        self._position = position + step * (len(offsets) - 2) + kept


@kernel
def _scan(
    letters: Bytes,
    edges: Flags,
    offsets: Rows,
    first: int,
    position: int,
    step: int,
    index: Index,
    threshold: float,
    tally: _Tally,
) -> None:
    shift, short_shift = shift_for(len(index.buckets) - 1), shift_for(len(index.short_filter))
    candidates, passage = np.empty(_BLOCK, np.int64), 0
    for block in range(0, len(letters), _BLOCK):
        for at in candidates[: _sift(letters, block, index.filter, index.short_filter, candidates)]:
            while offsets[passage + 1] <= at:
                passage += 1
            start, end = (offsets[passage], offsets[passage + 1]) if step else (0, len(letters))
            may_be_short = may_hold(index.short_filter, short_shift, quick_hash(letters, at, HEAD))
            for length in range(HEAD if may_be_short else GRAM, min(GRAM, end - at) + 1):
                # A short text must be whole words: "take 2 from 3" is not in "take 2 from 34".
                if length < GRAM and not (edges[at] and edges[at + length]):
                    continue
                hashed = gram_hash(letters, at, length)
                bucket = np.int64(hashed >> shift)
                for gram in range(index.buckets[bucket], index.buckets[bucket + 1]):
                    if index.hashes[gram] == hashed and (
                        index.anchors[gram] == NO_ANCHOR or _is_whole(letters, edges, at, start, end, index, gram)
                    ):
                        _count(gram, position + passage * step + at, first + passage, index, threshold, tally)


@inline
def _sift(letters: Bytes, block: int, long: Hashes, short: Hashes, candidates: Rows) -> int:
    """List where in a block an n-gram may start."""
    long_shift, short_shift, last, count = shift_for(len(long)), shift_for(len(short)), len(letters) - HEAD, 0
    for start in range(block, min(block + _BLOCK, last + 1), STRIDE):
        probe = start + STRIDE - 1
        if (
            may_hold(long, long_shift, quick_hash(letters, probe, GRAM - STRIDE + 1))
            | may_hold(short, short_shift, quick_hash(letters, probe, HEAD - SHORT_STRIDE + 1))
            | may_hold(short, short_shift, quick_hash(letters, probe - SHORT_STRIDE, HEAD - SHORT_STRIDE + 1))
        ):
            for at in range(start, min(probe, last) + 1):
                is_long = may_hold(long, long_shift, quick_hash(letters, at, GRAM))
                if is_long | may_hold(short, short_shift, quick_hash(letters, at, HEAD)):
                    candidates[count] = at
                    count += 1
    return count


@inline
def _is_whole(letters: Bytes, edges: Flags, at: int, start: int, end: int, index: Index, gram: int) -> bool:
    """Tell whether an anchor's whole item stands around it, between `start` and `end`."""
    own = index.offsets[index.items[gram]]
    size, at = index.offsets[index.items[gram] + 1] - own, at - index.anchors[gram]
    if at < start or at + size > end or not (edges[at] and edges[at + size]):
        return False
    equal = 0
    while equal < size and letters[at + equal] == index.letters[own + equal]:
        equal += 1
    return bool(equal == size)


@inline
def _count(gram: int, position: int, passage: int, index: Index, threshold: float, tally: _Tally) -> None:
    item = index.items[gram]
    if position - tally.last[item] > index.offsets[item + 1] - index.offsets[item] + _SLACK:
        tally.chain[item] += 1
        tally.share[item] = 0
    tally.last[item] = max(position, tally.last[item])
    if tally.counted[gram] != tally.chain[item]:
        tally.counted[gram] = tally.chain[item]
        if tally.share[item] < threshold:
            tally.passage[item] = passage
        share = tally.share[item] + index.weights[gram]
        tally.share[item] = 1.0 if share > 1 - _ROUNDING else share
        if tally.share[item] >= threshold and tally.share[item] > tally.best_share[item]:
            tally.best_share[item], tally.best_passage[item] = tally.share[item], tally.passage[item]
