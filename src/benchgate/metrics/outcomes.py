"""Hits, misses and false alarms per class: the one form in which single labels and sets of labels are scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from benchgate.answers import UNANSWERED, LabelAnswers, MultilabelAnswers
from benchgate.arrays import Codes, Flags, Floats
from benchgate.core.errors import InputError, quoted, suggestion
from benchgate.metrics import kernels
from benchgate.metrics.lanes import counts_table
from benchgate.stats.statistic import LANES, Statistic, Weights
from benchgate.tables.matching import find_label

Labelled: TypeAlias = LabelAnswers | MultilabelAnswers
_HIT, _MISS, _FALSE_ALARM = range(3)


class Counts(NamedTuple):
    """Per class, along the first axis."""

    hits: Floats
    gold: Floats
    predicted: Floats

    @classmethod
    def of(cls, by_kind: np.ndarray) -> "Counts":
        hits = by_kind[_HIT].astype(np.float64)
        return cls(hits, hits + by_kind[_MISS], hits + by_kind[_FALSE_ALARM])


@dataclass(frozen=True)
class Outcomes:
    """Each outcome belongs to an item, and has a cell in a (kinds, classes) table. No item has two in one class."""

    classes: int
    items: Codes
    cells: Codes

    @classmethod
    def of(cls, answers: Labelled, *, ignored: Sequence[str] = (), unanswered_class: bool = False) -> "Outcomes":
        """With `unanswered_class`, one more class takes the items that have no answer."""
        classes = len(answers.classes) + unanswered_class
        if isinstance(answers, MultilabelAnswers):
            items, labels = np.nonzero(answers.gold | answers.predicted)
            in_gold, in_predicted = answers.gold[items, labels], answers.predicted[items, labels]
            kinds = np.where(in_gold, np.where(in_predicted, _HIT, _MISS), _FALSE_ALARM)
        else:
            predicted = predicted_labels(answers)
            missed = predicted != answers.gold
            wrong = np.flatnonzero(missed if unanswered_class else missed & (predicted != UNANSWERED))
            items = np.concatenate([np.arange(len(missed)), wrong])
            labels = np.concatenate([answers.gold, predicted[wrong] % classes])
            kinds = np.concatenate([np.where(missed, _MISS, _HIT), np.full(len(wrong), _FALSE_ALARM)])
        if ignored:
            kept = counted_classes(answers.classes, ignored)[labels]
            items, labels, kinds = items[kept], labels[kept], kinds[kept]
        return cls(classes, items.astype(np.int32), (kinds * classes + labels).astype(np.int32))

    def by_kind(self) -> np.ndarray:
        return np.bincount(self.cells, minlength=3 * self.classes).reshape(3, -1)

    def counts(self) -> Counts:
        return Counts.of(self.by_kind())


@dataclass(kw_only=True)
class ClassSums(Statistic):
    """A function of sums over classes, each of a term that depends on that class's counts alone."""

    outcomes: Outcomes
    terms: Callable[[Counts], Sequence[Floats]]
    function: Callable[..., Floats]

    def __post_init__(self) -> None:
        self._outcome_units = self.units[self.outcomes.items]

    def evaluate(self, weights: Weights) -> Floats:
        table = counts_table(3 * self.outcomes.classes)
        kernels.tally(weights, self._outcome_units, self.outcomes.cells, table)
        return self.function(*(term.sum(axis=0) for term in self.terms(Counts.of(table.reshape(3, -1, LANES)))))

    def leave_one_out(self) -> Floats:
        table = self.outcomes.by_kind()
        fewer = [self.terms(Counts.of(np.maximum(table - one[:, None], 0))) for one in np.eye(3, dtype=np.int64)]
        sums = []
        for whole, *without in zip(self.terms(Counts.of(table)), *fewer, strict=True):
            change = (np.array(without, np.float64) - whole).ravel()[self.outcomes.cells]
            sums.append(whole.sum() + np.bincount(self.outcomes.items, change, minlength=len(self.units)))
        return self.function(*sums)


def predicted_labels(answers: LabelAnswers) -> Codes:
    if answers.predicted is None:
        raise InputError("This metric needs predicted labels, and the predictions hold only scores. Add the labels.")
    return answers.predicted


def counted_classes(classes: Sequence[str], ignored: Sequence[str]) -> Flags:
    """Which classes `ignore_labels` leaves. A misspelt one would change the score unnoticed, so it is an error."""
    counted = np.ones(len(classes), np.bool_)
    for label in ignored:
        if (place := find_label(classes, label)) is None:
            raise InputError(f"`ignore_labels` names {quoted(label)}, which is no class. {suggestion(label, classes)}")
        counted[place] = False
    return counted
