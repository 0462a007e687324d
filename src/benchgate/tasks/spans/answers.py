"""Match a model's spans with gold's, and count the matches by sentence and by type."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from benchgate.arrays import Flags, Floats, Rows
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import Part, Sketch, class_codes
from benchgate.metrics.classes import ClassCounts
from benchgate.metrics.outcomes import Counts
from benchgate.plan import MetricSpec
from benchgate.tables import arrow
from benchgate.tables.memory import objects
from benchgate.tasks.spans.chunks import Spans, Tagging


@dataclass(frozen=True, eq=False)
class Matching:
    """Hold the tags of a whole split, which its slices and folds share. Both sides have the same tokens."""

    gold: Tagging
    predicted: Tagging
    is_strict: bool = False  # the table of types follows the task's first metric

    @cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(sorted(self.gold.types | self.predicted.types))

    @cached_property
    def sides(self) -> tuple[Spans, Spans]:
        needs_ends = self.gold.marks_ends
        return self.gold.spans(self.types, needs_ends=needs_ends), self.predicted.spans(
            self.types, needs_ends=needs_ends
        )

    def spans(self, strict: bool) -> tuple[Spans, Spans, Spans]:
        """Return the spans that both sides have, gold's, and the predicted ones."""
        gold, predicted = (_only(side, side.is_well_formed) if strict else side for side in self.sides)
        _, ours, theirs = np.intersect1d(gold.first, predicted.first, assume_unique=True, return_indices=True)
        is_same = (gold.last[ours] == predicted.last[theirs]) & (gold.type[ours] == predicted.type[theirs])
        return _only(gold, ours[is_same]), gold, predicted


@dataclass(frozen=True, kw_only=True)
class Taggings(Answers):
    shared = ("matching",)

    matching: Matching
    sentences: Rows  # of the matching

    @classmethod
    def of(cls, matching: Matching) -> "Taggings":
        return cls(matching=matching, sentences=np.arange(len(matching.gold.tags)))

    def by_sentence(self, strict: bool, counted: Flags) -> Counts:
        """Count each sentence's spans of the types that are marked."""
        size, found = len(self.matching.gold.tags), self.matching.spans(strict)
        return Counts(*(_totals(each.sentence, counted[each.type], size)[self.sentences] for each in found))

    def by_type(self, strict: bool) -> Counts:
        times = np.bincount(self.sentences, minlength=len(self.matching.gold.tags))
        size, found = len(self.matching.types), self.matching.spans(strict)
        return Counts(*(_totals(each.type, times[each.sentence], size) for each in found))

    def class_counts(self) -> ClassCounts:
        hits, gold, predicted = (counts.astype(int).tolist() for counts in self.by_type(self.matching.is_strict))
        return dict(zip(self.matching.types, zip(hits, gold, predicted, strict=True), strict=True))

    def as_arrays(self, spec: MetricSpec) -> tuple[np.ndarray, np.ndarray]:
        gold, predicted = (objects(side.tags.to_pylist()) for side in (self.matching.gold, self.matching.predicted))
        return gold[self.sentences], predicted[self.sentences]

    def sort_keys(self, credits: Callable[[], np.ndarray | None]) -> Iterator[np.ndarray]:
        for side in (self.matching.gold, self.matching.predicted):
            yield arrow.encode_sorted(pc.binary_join(side.tags, arrow.string(" ")))[0][self.sentences]

    def canonical(self) -> Iterator[Part]:
        """Describe the spans, so that another scheme's tags for them are a copy."""
        matching, spans = self.matching, self.matching.sides[1]
        described = [""] * len(matching.gold.tags)
        for first, last, sentence, kind in zip(*(column.tolist() for column in spans[:4]), strict=True):
            described[sentence] += f"{first} {last} {matching.types[kind]}\n"
        codes = class_codes(tuple(described))[self.sentences]
        content = [codes, spans.is_well_formed] if matching.is_strict else [codes]
        hits, gold, predicted = self.by_sentence(False, np.ones(len(matching.types), bool))
        yield Part("spans", content, Sketch.exact(codes, int(np.count_nonzero(2 * hits < gold + predicted))))


def _totals(groups: np.ndarray, values: np.ndarray, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64)


def _only(spans: Spans, keep: np.ndarray) -> Spans:
    return Spans(*(column[keep] for column in spans))
