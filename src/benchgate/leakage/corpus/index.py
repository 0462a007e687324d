"""Index the n-grams of the scored items, leaving out the prompts and templates that they share.

An n-gram starts at a word of the item, but is matched at any byte of the corpus, whose spacing so plays no part.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Flags, Floats, Rows
from benchgate.leakage.corpus.folding import Folded, Folder
from benchgate.leakage.corpus.hashing import GRAM, HEAD, SHORT_STRIDE, STRIDE, Bytes, Hashes, fill_filter, gram_hashes
from benchgate.leakage.corpus.markup import texts_without_markup
from benchgate.tables.arrow import end_to_end, offsets_of

NO_ANCHOR = -1
FEWEST_WORDS = 3
# What a template leaves of an item is searched for on its own only if it is more than a name or a stock phrase.
_FEWEST_OWN_WORDS, _FEWEST_OWN_BYTES = 5, 20
_LEAST_SEARCHED_SHARE = 0.7
# A passage is a template if most texts have it, or this many and this share of them, as with a prompt for each subject.
_MANY_TEXTS, _SHARE_OF_TEXTS = 10, 0.005
_AFFIX_END = re.compile(r"[\n:.?!\]>：。？！]")
_LONGEST_AFFIX = 80
_OPTION_LABEL = re.compile(rb"\s\(?([A-Ja-j])[.):]")
_FEWEST_BYTES_WITHOUT_LABELS = 2 * GRAM  # more than "Which of the following statements is true?"
_LONG_WORD_STEP = 8
_FEWEST_BITS = 11  # of the number of slots in a table


class Index(NamedTuple):
    letters: Bytes  # the items, folded
    offsets: Rows
    searched: Flags  # for each item, false if it has no n-gram
    filter: Hashes  # a Bloom filter of the n-grams
    short_filter: Hashes  # and one of the few that are shorter, which stays in the processor's cache
    # The n-grams in the order of their hashes, with about one in each bucket.
    buckets: Codes
    hashes: Hashes
    items: Codes
    weights: NDArray[np.float32]  # an item's add up to 1
    anchors: Codes  # or where the n-gram stands in its item, if it only marks a place to compare the whole item


class _Grams(NamedTuple):
    starts: Rows
    lengths: Rows
    items: Rows
    weights: Floats
    anchors: Rows


class _Spans(NamedTuple):
    """Words, or runs of them, in the order of the folded text."""

    starts: Rows
    ends: Rows
    texts: Rows


def build_index(groups: Iterable[Sequence[str]]) -> Index:
    """Index groups of texts, numbered on from one group to the next. A template is what the texts of a group share."""
    folder, letters, sizes = Folder(), [np.zeros(0, np.uint8)], [np.zeros(0, np.int64)]
    parts = [_Grams(*[np.zeros(0, np.int64)] * 5)]  # type: ignore[arg-type]
    before = items = 0
    for texts in map(texts_without_markup, filter(None, groups)):
        pieces = [piece.encode(errors="replace") for pieces in _with_affixes_apart(texts) for piece in pieces]
        data, offsets = end_to_end(pieces)
        labels = folder.fold(data, np.array([0, *_option_labels(data, offsets[::3])])).offsets[1:]
        folded = folder.fold(data, offsets)
        chosen = _grams_of(folded, labels)
        parts += [own._replace(starts=own.starts + before, items=own.items + items) for own in chosen]
        letters.append(folded.letters.copy())
        sizes.append(np.diff(folded.offsets[::3]))
        before, items = before + len(folded.letters), items + len(texts)
    grams = _Grams(*map(np.concatenate, zip(*parts, strict=True)))
    return _indexed(np.concatenate(letters), offsets_of(np.concatenate(sizes)), grams)


def _indexed(letters: Bytes, offsets: Rows, grams: _Grams) -> Index:
    bits = max(len(grams.starts).bit_length(), _FEWEST_BITS)
    hashes = gram_hashes(letters, grams.starts, grams.lengths)
    order = np.argsort(hashes, kind="stable")
    return Index(
        letters=letters,
        offsets=offsets,
        searched=np.bincount(grams.items, minlength=len(offsets) - 1) > 0,
        filter=_filter(letters, grams.starts[grams.lengths == GRAM], GRAM, STRIDE),
        short_filter=_filter(letters, grams.starts[grams.lengths < GRAM], HEAD, SHORT_STRIDE),
        buckets=offsets_of(np.bincount((hashes >> (64 - bits)).astype(np.int64), minlength=2**bits)).astype(np.int32),
        hashes=hashes[order],
        items=grams.items[order].astype(np.int32),
        weights=grams.weights[order].astype(np.float32),
        anchors=grams.anchors[order].astype(np.int32),
    )


def _filter(letters: Bytes, starts: Rows, length: int, stride: int) -> Hashes:
    words = np.zeros(2 ** max((len(starts) // 2).bit_length(), _FEWEST_BITS), np.uint64)
    fill_filter(letters, starts, length, stride, words)
    return words


def _with_affixes_apart(texts: Sequence[str]) -> Iterable[tuple[str, str, str]]:
    """Cut off a start and an end that most texts have, such as `Question:`, which are too short to be n-grams."""

    def commonest(affixes: Iterable[str]) -> str:
        return max(
            (affix for affix, count in Counter(affixes).items() if 2 * count > len(texts) > 1), key=len, default=""
        )

    marks = _AFFIX_END.finditer
    prefix = commonest(text[: mark.end()] for text in texts for mark in marks(text, 0, _LONGEST_AFFIX))
    suffix = commonest(text[mark.start() :] for text in texts for mark in marks(text, len(text) - _LONGEST_AFFIX))
    for text in texts:
        rest = text.removeprefix(prefix)
        core = rest.removesuffix(suffix)
        yield text[: len(text) - len(rest)], core, rest[len(core) :]


def _option_labels(data: Bytes, offsets: Rows) -> Iterable[int]:
    """Yield where the letters of a multiple-choice item's options stand."""
    text = data.tobytes()
    for start, end in pairwise(offsets.tolist()):
        labels = [*_OPTION_LABEL.finditer(text, start, end)]
        if {b"a", b"b"} <= {label[1].lower() for label in labels}:
            yield from (label.start(1) for label in labels)


def _grams_of(folded: Folded, labels: Rows) -> Iterable[_Grams]:
    """Choose the n-grams of texts that were each folded in three pieces: prefix, core and suffix."""
    offsets = folded.offsets[::3]
    sizes, count = np.diff(offsets), len(offsets) - 1
    words = _words(folded, offsets)
    sharing = _Sharing(folded.letters, offsets, words)
    in_core = np.searchsorted(folded.offsets, words.starts, "right") % 3 == 2
    own = _without_labels(_only(words, in_core & ~sharing.in_template()), labels, count)
    runs = _runs(own)
    long = _only(runs, runs.ends - runs.starts >= HEAD)

    own_bytes, searched_bytes = (np.bincount(some.texts, some.ends - some.starts, count) for some in (own, long))
    is_enough = (sizes >= GRAM) | (sizes >= HEAD) & (np.bincount(words.texts, minlength=count) >= FEWEST_WORDS)
    has_template = own_bytes < sizes
    stands_alone = (
        (np.bincount(own.texts, minlength=count) >= _FEWEST_OWN_WORDS)
        & (searched_bytes >= _FEWEST_OWN_BYTES)
        & (searched_bytes >= _LEAST_SEARCHED_SHARE * own_bytes)
    )
    yield _weighted(_only(long, np.where(has_template, stands_alone, is_enough)[long.texts]), own, sharing)

    # However little is its own, an item is found where it stands whole, template and all.
    starts, is_all_template = sharing.rarest()
    texts = np.flatnonzero(has_template & is_enough & ~is_all_template)
    yield _Grams(
        starts[texts], np.minimum(sizes[texts], GRAM), texts, np.ones(len(texts)), (starts - offsets[:-1])[texts]
    )


def _without_labels(words: _Spans, labels: Rows, count: int) -> _Spans:
    """Cut options apart, as a copy may number or order them otherwise, and drop those too short to search for."""
    is_label = np.isin(words.starts, labels)
    runs = _runs(_only(words, ~is_label))
    sizes = runs.ends - runs.starts
    is_short_option = np.append((sizes < HEAD) & np.isin(runs.starts, labels + 1), False)
    is_dropped = is_label | is_short_option[np.searchsorted(runs.starts, words.starts, "right") - 1]
    kept = np.bincount(words.texts, (words.ends - words.starts) * ~is_dropped, count)
    searched = np.bincount(runs.texts, sizes * (sizes >= HEAD), count)
    is_enough = searched >= np.maximum(_LEAST_SEARCHED_SHARE * kept, _FEWEST_BYTES_WITHOUT_LABELS)
    return _only(words, ~(is_dropped & is_enough[words.texts]))


def _words(folded: Folded, offsets: Rows) -> _Spans:
    """List the words. One that is longer than an n-gram, such as a strand of DNA, counts as several."""
    edges = folded.edges.copy()
    bounds = np.flatnonzero(edges)
    for word in np.flatnonzero(np.diff(bounds) > GRAM):
        edges[bounds[word] : bounds[word + 1] : _LONG_WORD_STEP] = True
    bounds = np.flatnonzero(edges)
    return _Spans(bounds[:-1], bounds[1:], np.searchsorted(offsets, bounds[:-1], "right") - 1)


def _only(spans: _Spans, keep: Flags) -> _Spans:
    return _Spans(*(column[keep] for column in spans))


def _runs(words: _Spans) -> _Spans:
    is_first = np.ones(len(words.starts), bool)
    is_first[1:] = (words.starts[1:] != words.ends[:-1]) | (words.texts[1:] != words.texts[:-1])
    return _Spans(words.starts[is_first], words.ends[np.roll(is_first, -1)], words.texts[is_first])


def _weighted(runs: _Spans, words: _Spans, sharing: "_Sharing") -> _Grams:
    """Take an n-gram at each word of the runs, and one at each run's end. One that k texts have counts a k-th."""
    sizes = runs.ends - runs.starts
    last = np.maximum(runs.ends - GRAM, runs.starts)
    inner = words.starts[words.starts < np.append(last, 0)[np.searchsorted(runs.starts, words.starts, "right") - 1]]
    starts = np.sort(np.concatenate([inner, last]))
    run = np.searchsorted(runs.starts, starts, "right") - 1
    lengths, texts = np.minimum(sizes, GRAM)[run], runs.texts[run]
    weights = sizes[run] / np.bincount(run)[run] / sharing.counts_at(starts)
    return _Grams(starts, lengths, texts, weights / np.bincount(texts, weights)[texts], np.full(len(run), NO_ANCHOR))


class _Sharing:
    """Count the texts that have each n-gram which starts or ends with a word."""

    def __init__(self, letters: Bytes, offsets: Rows, words: _Spans) -> None:
        self._offsets, self._words = offsets, words
        is_start = np.zeros(len(letters), bool)
        is_start[words.starts[words.starts + GRAM <= offsets[words.texts + 1]]] = True
        is_start[words.ends[words.ends - GRAM >= offsets[words.texts]] - GRAM] = True
        self._starts = np.flatnonzero(is_start)
        self._texts = np.searchsorted(offsets, self._starts, "right") - 1

        # Texts that fold alike count once.
        firsts: dict[bytes, int] = {}
        spelled = (letters[start:end].tobytes() for start, end in pairwise(offsets.tolist()))
        is_first = np.array([firsts.setdefault(text, at) == at for at, text in enumerate(spelled)])
        self._distinct = len(firsts)

        hashes = gram_hashes(letters, self._starts, np.full(len(self._starts), GRAM))
        order = np.argsort(hashes, kind="stable")
        hashes, texts = hashes[order], self._texts[order]
        is_new = hashes != np.roll(hashes, 1)
        is_new[:1] = True
        gram = np.cumsum(is_new) - 1
        self._counts = np.empty(len(order), np.int32)
        counted = (is_new | (texts != np.roll(texts, 1))) & is_first[texts]
        self._counts[order] = np.maximum(np.bincount(gram, counted), 1)[gram]

    def counts_at(self, starts: Rows) -> Codes:
        at = np.searchsorted(self._starts, starts)
        return np.where(np.append(self._starts, -1)[at] == starts, np.append(self._counts, 1)[at], 1)

    def in_template(self) -> Flags:
        """Flag the words that lie within an n-gram of a template."""
        is_common = self._is_in_most(self._counts) | (
            self._counts >= max(_MANY_TEXTS, _SHARE_OF_TEXTS * self._distinct)
        )
        starts = np.append(-GRAM, self._starts[is_common])
        inside: Flags = self._words.ends <= starts[np.searchsorted(starts, self._words.starts, "right") - 1] + GRAM
        return inside

    def rarest(self) -> tuple[Rows, Flags]:
        """Return where each text's rarest n-gram starts, and whether most texts have even that one."""
        starts, counts = self._offsets[:-1].copy(), np.full(len(self._offsets) - 1, self._distinct + 1, np.int32)
        np.minimum.at(counts, self._texts, self._counts)
        is_rarest = self._counts == counts[self._texts]
        np.maximum.at(starts, self._texts[is_rarest], self._starts[is_rarest])
        return starts, self._is_in_most(counts) & (counts <= self._distinct)

    def _is_in_most(self, counts: Codes) -> Flags:
        return counts > max(self._distinct // 2, 1)
