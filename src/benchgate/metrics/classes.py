"""Tabulate what lies behind a score over classes: each class's figures, and the confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from benchgate.arrays import UNANSWERED, Codes

MOST_CONFUSION_CLASSES = 50
NO_ANSWER = "(no answer)"

ClassCounts: TypeAlias = dict[str, tuple[int, int, int]]  # by class: the hits, the gold items and the predicted ones


class LabelPairs(NamedTuple):
    classes: Sequence[str]
    gold: Codes
    predicted: Codes


@dataclass(frozen=True)
class ClassScore:
    """Means over the runs in which each figure is defined. Precision needs a prediction, and recall needs support."""

    label: str
    precision: float | None
    recall: float | None
    f1: float | None
    support: int


@dataclass(frozen=True)
class Confusion:
    labels: list[str]
    counts: list[list[float]]  # gold in rows; means over runs


def class_scores(runs: Sequence[ClassCounts]) -> list[ClassScore]:
    by_label: dict[str, list[tuple[int, int, int]]] = {}
    for run in runs:
        for label, found in run.items():
            by_label.setdefault(label, []).append(found)
    return [
        ClassScore(
            label,
            precision=_mean([hits / predicted for hits, _, predicted in counts if predicted]),
            recall=_mean([hits / gold for hits, gold, _ in counts if gold]),
            f1=_mean([2 * hits / (gold + predicted) for hits, gold, predicted in counts if gold + predicted]),
            support=counts[0][1],
        )
        for label, counts in by_label.items()
    ]


def confusion(runs: Sequence[LabelPairs]) -> Confusion | None:
    """Count the pairs, if there are any, and few enough classes to show."""
    labels = list(dict.fromkeys(label for run in runs for label in run.classes))
    if not 0 < len(labels) <= MOST_CONFUSION_CLASSES:
        return None
    places = {label: place for place, label in enumerate(labels)}
    if any((run.predicted == UNANSWERED).any() for run in runs):
        labels.append(NO_ANSWER)
    size = len(labels)
    counts = np.zeros(size * size)
    for run in runs:
        place = np.array([*(places[label] for label in run.classes), size - 1])  # UNANSWERED indexes the last
        counts += np.bincount(place[run.gold] * size + place[run.predicted], minlength=size * size)
    return Confusion(labels, (counts.reshape(size, size) / len(runs)).tolist())


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
