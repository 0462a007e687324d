"""Count hits, misses and false alarms per class: the one form in which labels and sets of labels are scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchgate.arrays import Codes, Flags, Floats, Rows
from benchgate.core.errors import InputError, quoted, suggestion
from benchgate.metrics.classes import ClassCounts
from benchgate.tables.matching import find_label

HIT, MISS, FALSE_ALARM = range(3)


class Counts(NamedTuple):
    """Per class, along the first axis."""

    hits: Floats
    gold: Floats
    predicted: Floats

    @classmethod
    def of(cls, by_kind: np.ndarray) -> "Counts":
        hits = by_kind[HIT].astype(np.float64)
        return cls(hits, hits + by_kind[MISS], hits + by_kind[FALSE_ALARM])


@dataclass(frozen=True)
class Outcomes:
    """Each outcome belongs to an item, and has a cell in a (kinds, classes) table. No item has two in one class."""

    classes: int
    items: Codes
    cells: Codes

    @classmethod
    def of(cls, classes: int, *, items: np.ndarray, labels: np.ndarray, kinds: np.ndarray) -> "Outcomes":
        return cls(classes, items.astype(np.int32), (kinds * classes + labels).astype(np.int32))

    def without(self, ignored: Sequence[str], names: Sequence[str]) -> "Outcomes":
        if not ignored:
            return self
        kept = counted_classes(names, ignored)[self.cells % self.classes]
        return Outcomes(self.classes, self.items[kept], self.cells[kept])

    def of_items(self, items: Rows) -> "Outcomes":
        """Keep the outcomes of these ascending items, which are numbered anew."""
        kept = np.isin(self.items, items, kind="table")
        return Outcomes(self.classes, np.searchsorted(items, self.items[kept]).astype(np.int32), self.cells[kept])

    def fingerprints(self, items: int) -> np.ndarray:
        """Hash each item's set of outcomes to 64 bits."""
        sums = np.zeros(items, np.uint64)
        np.add.at(sums, self.items, np.random.PCG64(0).random_raw(3 * self.classes)[self.cells])
        return sums

    def by_class(self, names: Sequence[str]) -> ClassCounts:
        hits, gold, predicted = (counts.astype(int).tolist() for counts in self.counts())
        return dict(zip(names, zip(hits, gold, predicted, strict=True), strict=True))

    def by_kind(self) -> np.ndarray:
        return np.bincount(self.cells, minlength=3 * self.classes).reshape(3, -1)

    def counts(self) -> Counts:
        return Counts.of(self.by_kind())


def counted_classes(classes: Sequence[str], ignored: Sequence[str]) -> Flags:
    """Mark the classes that `ignore_labels` leaves. Refuse a misspelt one, which would change the score unnoticed."""
    counted = np.ones(len(classes), np.bool_)
    for label in ignored:
        if (place := find_label(classes, label)) is None:
            raise InputError(f"`ignore_labels` names {quoted(label)}, which is no class. {suggestion(label, classes)}")
        counted[place] = False
    return counted
