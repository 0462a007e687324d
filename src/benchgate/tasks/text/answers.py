"""Hold a model's texts beside their references, and count each metric's statistics only once."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import InputError
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import Part, Sketch, class_codes
from benchgate.plan import MetricSpec
from benchgate.tables import arrow
from benchgate.tables.memory import objects

LIBRARIES = {"wer": "rapidfuzz", "cer": "rapidfuzz", "bleu": "sacrebleu", "chrf": "sacrebleu"}

_SAMPLE = 100
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{6}"


def library_of(metric: str) -> Any:
    try:
        return import_module(LIBRARIES[metric])
    except ImportError:
        raise InputError(f"{metric} needs {LIBRARIES[metric]}. Install it: pip install 'benchgate[text]'") from None


@dataclass(frozen=True, eq=False)
class Corpus:
    """Hold the texts of a whole split, which its slices and folds share."""

    references: pa.Array  # a list of at least one for each item
    hypotheses: pa.Array
    answered: Flags  # an unanswered item has the empty text, and matches no reference
    _counted: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def once(self, count: Callable[..., Any], *options: Hashable) -> Any:
        if (key := (count, *options)) not in self._counted:
            self._counted[key] = count(self, *options)
        return self._counted[key]

    @cached_property
    def sizes(self) -> Rows:
        """The number of each item's references."""
        return arrow.to_numpy(pc.list_value_length(self.references))

    @property
    def nrefs(self) -> str:
        """The number of references, as a signature gives it."""
        return str(self.sizes[0]) if (self.sizes == self.sizes[0]).all() else "var"

    @cached_property
    def ranks(self) -> Rows:
        """Each item's place when sorted by its references and then by its hypothesis."""
        references = (
            self.references.flatten() if self.nrefs == "1" else pc.binary_join(self.references, arrow.string("\1"))
        )
        joined = pc.binary_join_element_wise(references, self.hypotheses, arrow.string("\0"))
        return arrow.to_numpy(pc.rank(joined, tiebreaker="dense")).view(np.int64)

    @cached_property
    def sample(self) -> tuple[pa.Array, pa.Array]:
        """Some references and hypotheses, whatever the order of rows, in which to look for a wrong setting."""
        items = np.argsort(self.ranks)[:: max(1, len(self.hypotheses) // _SAMPLE)]
        return arrow.take(self.references, items).flatten(), arrow.take(self.hypotheses, items)

    @cached_property
    def is_unspaced(self) -> bool:
        """Whether most references are in a script that puts no spaces between words."""
        texts = self.sample[0]
        return not pc.all(pc.string_is_ascii(texts)).as_py() and bool(arrow.matches(texts, _UNSPACED).mean() > 0.5)


@dataclass(frozen=True, kw_only=True)
class Texts(Answers):
    shared = ("corpus",)

    corpus: Corpus
    items: Rows  # of the corpus

    @classmethod
    def of(cls, references: pa.Array, hypotheses: pa.Array, answered: Flags | None = None) -> "Texts":
        answered = np.ones(len(hypotheses), bool) if answered is None else answered
        return cls(corpus=Corpus(references, hypotheses, answered), items=np.arange(len(hypotheses)))

    def as_arrays(self, spec: MetricSpec) -> tuple[np.ndarray, np.ndarray]:
        """Give each item's reference or, if any item has several, each item's list of them."""
        corpus = self.corpus
        gold = corpus.references.flatten() if corpus.nrefs == "1" else corpus.references
        return objects(gold.to_pylist())[self.items], objects(corpus.hypotheses.to_pylist())[self.items]

    def sort_keys(self, credits: Callable[[], np.ndarray | None]) -> Iterator[np.ndarray]:
        for key in (self.corpus.ranks, self.corpus.answered.astype(np.int32)):
            yield key[self.items]

    def canonical(self) -> Iterator[Part]:
        """Sketch the letters and digits alone, so that case, spaces and punctuation cannot disguise a probe."""
        texts = arrow.take(self.corpus.hypotheses, self.items).to_pylist()
        references = arrow.take(self.corpus.references, self.items).to_pylist()
        answered, bare = self.corpus.answered[self.items], tuple(map(_letters, texts))
        errors = sum(text not in own for text, own in zip(texts, references, strict=True))
        content, sketched = (np.where(answered, class_codes(each), -1.0) for each in (tuple(texts), bare))
        yield Part("texts", [content], Sketch.exact(sketched, errors))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
