"""Compute BLEU and chrF. sacrebleu counts each segment's n-grams, and the scores are functions of their sums."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.core.errors import InputError
from benchgate.metrics.sums import Sums
from benchgate.stats.statistic import Statistic
from benchgate.tasks.text.answers import Corpus, Texts, library_of

_ORDER = 4
_BETA = 2
_SEGMENTS_AT_ONCE = 2000  # sacrebleu keeps all the n-grams of the references that it is given
_EMPTY = "the references are empty"


def bleu(answers: Texts, units: Codes, *, tokenize: str = "13a", lowercase: bool = False) -> Statistic:
    """Compute the geometric mean of the 1- to 4-gram precisions, times the brevity penalty, from 0 to 100."""
    corpus = answers.corpus
    statistic = _sums(answers, units, _bleu, *corpus.once(_bleu_counts, tokenize, lowercase))
    if tokenize in ("13a", "intl", "none") and corpus.is_unspaced:
        statistic.warnings.append(
            "The references have no spaces between words. Set `tokenize` to zh, ja-mecab or char."
        )
    elif tokenize != "none" and np.mean([text.endswith(" .") for text in corpus.sample[1].to_pylist()]) > 0.5:
        statistic.warnings.append(
            "The predictions look tokenised, so this BLEU cannot be compared with one of plain text. "
            "Detokenise them, or set `tokenize: none`."
        )
    return statistic


def chrf(answers: Texts, units: Codes, *, word_order: int = 0, lowercase: bool = False) -> Statistic:
    """Compute the F2 of the mean precision and recall of character 1- to 6-grams. `word_order` 2 makes it chrF++."""
    return _sums(answers, units, _chrf, *answers.corpus.once(_chrf_counts, word_order, lowercase))


def _sums(
    answers: Texts, units: Codes, function: Callable[..., Floats], counts: np.ndarray, signature: str
) -> Statistic:
    columns = counts[answers.items].T
    is_extreme = function(*columns.sum(axis=1, keepdims=True))[0] in (0, 100)  # no replicate would differ
    return Sums(
        units=units,
        columns=list(columns),
        function=function,
        trials=len(units) if is_extreme else None,
        undefined=_EMPTY,
        details={"signature": signature},
    )


def _bleu_counts(corpus: Corpus, tokenize: str, lowercase: bool) -> tuple[np.ndarray, str]:
    try:
        metric = library_of("bleu").BLEU(tokenize=tokenize, lowercase=lowercase, force=True)
    except RuntimeError:
        raise InputError(f"`tokenize: {tokenize}` needs MeCab. Run: pip install 'sacrebleu[{tokenize[:2]}]'") from None
    return _counts(corpus, metric)


def _chrf_counts(corpus: Corpus, word_order: int, lowercase: bool) -> tuple[np.ndarray, str]:
    return _counts(corpus, library_of("chrf").CHRF(word_order=word_order, lowercase=lowercase))


def _counts(corpus: Corpus, metric: Any) -> tuple[np.ndarray, str]:
    counts = []
    for start in range(0, len(corpus.hypotheses), _SEGMENTS_AT_ONCE):
        hypotheses, references = (
            side.slice(start, _SEGMENTS_AT_ONCE).to_pylist() for side in (corpus.hypotheses, corpus.references)
        )
        most = max(map(len, references))
        streams = [[own[place] if place < len(own) else None for own in references] for place in range(most)]
        counts.append(np.array(metric._extract_corpus_statistics(hypotheses, streams), np.int64))
    signature = metric.get_signature()
    signature.update("nrefs", corpus.nrefs)
    return np.concatenate(counts), str(signature)


def _bleu(length: Floats, reference_length: Floats, *counts: Floats) -> Floats:
    """As in mteval, the k-th order that has no match gets 1 / 2^k of one."""
    matches, totals = np.array(counts[:_ORDER]), np.array(counts[_ORDER:])
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches <= 0, axis=0))
    precision = np.log(np.minimum(smoothed / np.where(totals > 0, totals, 1), 1)).mean(axis=0)
    brevity = np.clip(1 - reference_length / np.where(length > 0, length, 1), -500, 0)
    score = np.where((matches[0] > 0) & (totals > 0).all(axis=0), 100 * np.exp(brevity + precision), 0.0)
    return np.where(length + reference_length > 0, score, np.nan)


def _chrf(*counts: Floats) -> Floats:
    predicted, reference, matches = (np.array(counts[start::3]) for start in range(3))
    is_counted = (predicted > 0) & (reference > 0)
    precision, recall = (
        (matches / np.where(is_counted, side, np.inf)).sum(axis=0) / np.maximum(is_counted.sum(axis=0), 1)
        for side in (predicted, reference)
    )
    mixed = _BETA**2 * precision + recall
    score = np.minimum(100 * (1 + _BETA**2) * precision * recall / np.where(mixed > 0, mixed, 1), 100)
    return np.where(reference[0] > 0, score, np.nan)
