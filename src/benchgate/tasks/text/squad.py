"""Compute exact match and token F1 as SQuAD's scorer does: each item's best over its references."""

import re
import string
from collections import Counter
from collections.abc import Callable

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.metrics.means import share
from benchgate.stats.statistic import Statistic
from benchgate.tasks.text.answers import Corpus, Texts

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")
_NUMBER = re.compile(r"\s*[-+]?\d*\.?\d+\s*")

_Credit = Callable[[list[str], list[str]], float]


def exact_match(answers: Texts, units: Codes, *, normalise: bool = True) -> Statistic:
    """Compute the share of items whose words are those of a reference."""
    return _best(answers, units, _equal, normalise)


def token_f1(answers: Texts, units: Codes, *, normalise: bool = True) -> Statistic:
    """Compute the mean over items of 2·shared words / (predicted words + reference words)."""
    statistic = _best(answers, units, _overlap, normalise)
    if answers.corpus.is_unspaced:
        statistic.warnings.append("The references have no spaces between words, so token F1 counts phrases. Use chrf.")
    return statistic


def _best(answers: Texts, units: Codes, credit: _Credit, normalise: bool) -> Statistic:
    corpus = answers.corpus
    signature = f"nrefs:{corpus.nrefs}|norm:{'squad' if normalise else 'none'}|tok:space"
    statistic = share(corpus.once(_credits, credit, normalise)[answers.items], units, details={"signature": signature})
    if normalise and (count := np.count_nonzero(corpus.once(_equal_but_for_marks)[answers.items])):
        statistic.warnings.append(
            f"SQuAD's normalisation drops signs and decimal points, so {count:,} wrong numbers count as right. "
            "Set `normalise` to false."
        )
    return statistic


def _credits(corpus: Corpus, credit: _Credit, normalise: bool) -> Floats:
    words = _normalised if normalise else str.split
    best = []
    for references, text in zip(corpus.references.to_pylist(), corpus.hypotheses.to_pylist(), strict=True):
        # As in SQuAD 2.0, saying nothing is right only if no reference has a word.
        said, answers = words(text), [own for own in map(words, references) if own] or [[]]
        best.append(max(credit(answer, said) for answer in answers))
    return np.where(corpus.answered, best, 0.0)


def _equal_but_for_marks(corpus: Corpus) -> np.ndarray:
    """Mark the numbers, such as -15 for 1.5, that only normalisation makes equal to a reference."""

    def is_wrong(references: list[str], text: str) -> bool:
        if not _NUMBER.fullmatch(text):
            return False
        alike = [own for own in references if _normalised(own) == _normalised(text)]
        return bool(alike) and all(_NUMBER.fullmatch(own) and float(own) != float(text) for own in alike)

    return np.array(list(map(is_wrong, corpus.references.to_pylist(), corpus.hypotheses.to_pylist())))


def _normalised(text: str) -> list[str]:
    return _ARTICLES.sub(" ", text.lower().translate(_PUNCTUATION)).split()


def _equal(answer: list[str], said: list[str]) -> float:
    return float(answer == said)


def _overlap(answer: list[str], said: list[str]) -> float:
    return 1.0 if answer == said else 2 * (Counter(answer) & Counter(said)).total() / (len(answer) + len(said))
