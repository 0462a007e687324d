"""Compute word and character error rates, as jiwer does: summed edits over summed reference length."""

import re
import sys
import unicodedata
from array import array
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Codes, Rows
from benchgate.metrics.means import ratio
from benchgate.metrics.sums import Sums
from benchgate.stats.statistic import Statistic
from benchgate.tables import arrow
from benchgate.tables.lists import owners
from benchgate.tasks.text.answers import Corpus, Texts, library_of

_RUN_OF_SPACES = re.compile(r"\s\s+")
_FEW_WRONG = 10  # items with an error: too few for resampling alone to bound the rate


class Edits(NamedTuple):
    """Each item's counts, against the reference that it is nearest to."""

    substitutions: Rows
    deletions: Rows
    insertions: Rows
    reference_length: Rows


def wer(answers: Texts, units: Codes, *, lowercase: bool = False, remove_punctuation: bool = False) -> Statistic:
    """Compute (substitutions + deletions + insertions) / reference words."""
    statistic = _error_rate("wer", answers, units, lowercase, remove_punctuation)
    if answers.corpus.is_unspaced:
        statistic.warnings.append("The references have no spaces between words, so WER counts phrases. Use cer.")
    return statistic


def cer(answers: Texts, units: Codes, *, lowercase: bool = False, remove_punctuation: bool = False) -> Statistic:
    """Compute the same rate over characters, with the spaces between words."""
    return _error_rate("cer", answers, units, lowercase, remove_punctuation)


def _error_rate(metric: str, answers: Texts, units: Codes, lowercase: bool, remove_punctuation: bool) -> Statistic:
    corpus = answers.corpus
    edits = Edits(*(each[answers.items] for each in corpus.once(_count, metric, lowercase, remove_punctuation)))
    errors = edits.substitutions + edits.deletions + edits.insertions
    signature = (
        f"nrefs:{corpus.nrefs}|case:{'lc' if lowercase else 'mixed'}|punct:{'no' if remove_punctuation else 'yes'}"
        f"|tok:{'space' if metric == 'wer' else 'char'}"
    )
    return Sums(
        units=units,
        columns=(errors, edits.reference_length),
        function=ratio,
        trials=float(edits.reference_length.sum()) if np.count_nonzero(errors) < _FEW_WRONG else None,
        undefined="the references are empty",
        # As floats, which are averaged over runs and folds as the value is.
        details={name: float(counts.sum()) for name, counts in edits._asdict().items()} | {"signature": signature},
        warnings=list(corpus.once(_unlike_conventions, lowercase, remove_punctuation)),
    )


def _count(corpus: Corpus, metric: str, lowercase: bool, remove_punctuation: bool) -> Edits:
    rapidfuzz, owner = library_of(metric), owners(corpus.references)
    texts = pa.concat_arrays([corpus.references.flatten(), corpus.hypotheses])
    if lowercase:
        texts = arrow.strings([text.lower() for text in texts.to_pylist()])
    if remove_punctuation:
        texts = _without_punctuation(texts)
    sequences = _words(texts) if metric == "wer" else [text.strip() for text in texts.to_pylist()]
    references, hypotheses = sequences[: len(owner)], sequences[len(owner) :]
    levenshtein = rapidfuzz.distance.Levenshtein
    beside = hypotheses if len(owner) == len(hypotheses) else [hypotheses[item] for item in owner.tolist()]
    distances = rapidfuzz.process.cpdist(references, beside, scorer=levenshtein.distance, dtype=np.int64)
    lengths = _lengths(references)
    nearest = np.lexsort((-lengths, distances, owner))[arrow.offsets_of(corpus.sizes)[:-1]]
    distances, lengths = distances[nearest], lengths[nearest]
    surplus = _lengths(hypotheses) - lengths
    # The lengths bound the substitutions from above, and the distance without them from below. Align only the rest.
    substitutions = distances - np.abs(surplus)
    without_them = rapidfuzz.process.cpdist(
        references, beside, scorer=rapidfuzz.distance.Indel.distance, dtype=np.int64
    )
    open_items = np.flatnonzero(substitutions > without_them[nearest] - distances)
    substitutions[open_items] = [
        [edit[0] for edit in levenshtein.editops(references[reference], hypotheses[item]).as_list()].count("replace")
        for item, reference in zip(open_items.tolist(), nearest[open_items].tolist(), strict=True)
    ]
    deletions = (distances - substitutions - surplus) // 2
    return Edits(substitutions, deletions, deletions + surplus, lengths)


def _lengths(sequences: Sequence[Sequence[Any]]) -> Rows:
    return np.fromiter(map(len, sequences), np.int64, len(sequences))


def _words(texts: pa.Array) -> list[Any]:
    """Split at spaces, and number the words. As in jiwer, any run of white space is a space, and a lone tab is not."""
    codes, vocabulary, offsets = _split(texts)
    spaced = pc.binary_join(arrow.lists(vocabulary, np.array([len(vocabulary)])), arrow.string(""))[0].as_py()
    if (letters := spaced.replace(" ", "")).split() != [letters]:  # there is other white space
        texts = arrow.strings([_RUN_OF_SPACES.sub(" ", text).strip() for text in texts.to_pylist()])
        codes, vocabulary, offsets = _split(texts)
    if len(empty := np.flatnonzero(arrow.to_numpy(pc.binary_length(vocabulary)) == 1)):
        is_word = codes != empty[0]
        codes, offsets = codes[is_word], arrow.offsets_of(is_word)[offsets]
    # rapidfuzz is fastest on strings, so each word becomes a character while there are enough.
    numbers = codes.tobytes()
    words = numbers.decode("utf-32-le", "surrogatepass") if len(vocabulary) <= sys.maxunicode else array("i", numbers)
    return [words[start:end] for start, end in pairwise(offsets.tolist())]


def _split(texts: pa.Array) -> tuple[Codes, pa.Array, Rows]:
    """Return each word's code, the distinct words, and each text's first word. A word keeps the space after it."""
    _, starts, data = pc.binary_join_element_wise(texts, arrow.string(""), arrow.string(" ")).buffers()
    starts = np.frombuffer(starts, np.int64, len(texts) + 1)
    # New offsets into the same bytes, since Arrow's own split copies every word.
    opens_a_word = np.ones(starts[-1] + 1, bool)
    np.equal(np.frombuffer(data, np.uint8, starts[-1]), ord(" "), out=opens_a_word[1:])
    offsets = np.flatnonzero(opens_a_word)
    words = pa.Array.from_buffers(arrow.TEXT, len(offsets) - 1, [None, pa.py_buffer(offsets), data])
    return *arrow.encode(words), np.searchsorted(offsets, starts)


def _without_punctuation(texts: pa.Array) -> pa.Array:
    lines = texts.to_pylist()
    marks = {ord(letter): None for letter in set("".join(lines)) if _is_punctuation(letter)}
    return arrow.strings([line.translate(marks) for line in lines])


def _is_punctuation(letter: str) -> bool:
    return unicodedata.category(letter).startswith("P")


def _unlike_conventions(corpus: Corpus, lowercase: bool, remove_punctuation: bool) -> list[str]:
    """Warn where one side is normalised and the other is not, which counts as errors."""
    sides = [[text for text in side.to_pylist() if text.strip()] for side in corpus.sample]
    if not all(sides):
        return []
    found = []
    cases = [(whole.islower(), whole.isupper()) for whole in map(" ".join, sides)]
    capitals = [np.mean([text != text.lower() for text in side]) for side in sides]
    if not lowercase and cases[0] != cases[1] and max(capitals) > 0.5:
        found.append("The references and the predictions use letter case differently. `lowercase` would ignore it.")
    endings = sorted(np.mean([text.rstrip()[-1] in ".?!。" for text in side]) for side in sides)
    if not remove_punctuation and endings[0] < 0.05 < 0.5 < endings[1]:
        found.append("Only one side has punctuation, which counts as errors. `remove_punctuation` would ignore it.")
    return found
