"""Trace each model's ROC, precision-recall and calibration curves, for metrics.json and the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from benchgate.arrays import Flags, Floats
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.weights import scored_weights
from benchgate.metrics.calibration import bins_of
from benchgate.metrics.outcomes import counted_classes
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.classification.calibration import BINS, claims
from benchgate.tasks.classification.spec import ECE

_MOST_POINTS = 200
_AREAS = ("auc", "average_precision")
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Thresholds:
    """Operating points, from the highest threshold down. A long curve is thinned evenly along its length."""

    threshold: list[float]  # an item is called positive at this score or above
    false_positive_rate: list[float]
    recall: list[float]
    precision: list[float]


@dataclass(frozen=True)
class MeanCurves:
    """Curves averaged over gold's classes, each against the rest, at rates that are evenly spaced from 0 to 1."""

    recall: list[float]  # at each false positive rate
    precision: list[float]  # at each recall
    prevalence: float  # the precision of chance


@dataclass(frozen=True)
class Reliability:
    """One entry for each bin of probability that has items."""

    probability: list[float]
    observed: list[float]
    items: list[int]


@dataclass(frozen=True)
class Curves:
    """Define what metrics.json holds under `diagnostics`."""

    positive: str | None  # the class that `thresholds` is for
    thresholds: dict[str, Thresholds]  # by model
    calibrated: str | None  # the class that `reliability` is for; None for each item's likeliest
    reliability: dict[str, Reliability]  # by model
    over_classes: dict[str, MeanCurves] = field(default_factory=dict)  # by model, where no class is the positive one


def curves(gold: TaskGold, answers: Mapping[str, LabelAnswers]) -> Curves | None:
    if any(each.scores is None for each in answers.values()) or not answers:
        return None
    weights, scored = scored_weights(gold), answers
    if not weights.all():
        kept = np.flatnonzero(weights)
        weights, scored = weights[kept], {model: each.take(kept) for model, each in answers.items()}
    first = next(iter(scored.values()))
    positive = first.either_of_two()
    thresholds = {}
    if positive is not None and 0 < np.count_nonzero(hits := first.gold == positive) < len(first.gold):
        columns = {model: each.scores_of(positive) for model, each in scored.items()}
        thresholds = {model: _thresholds(scores, hits, weights) for model, scores in columns.items()}
    areas = [spec for spec in gold.task.metrics if spec.name in _AREAS and not spec.info.function]
    over_classes = {}
    if positive is None and areas and first.gold.min() < first.gold.max():
        counted = counted_classes(first.classes, areas[0].options.get("ignore_labels", ()))
        if labels := [label for label in np.unique(first.gold).tolist() if counted[label]]:
            over_classes = {model: _mean_curves(each, labels, weights) for model, each in scored.items()}
    bins = next(
        (spec.options.get("bins", BINS) for spec in gold.task.metrics if spec.info.builder == ECE.builder), BINS
    )
    calibrated = scored if "probabilities" in gold.task.needs else {}
    reliability = {
        model: _reliability(*claims(each, each.positive), weights, bins) for model, each in calibrated.items()
    }
    names = [None if label is None else first.classes[label] for label in (positive, first.positive)]
    if not (thresholds or reliability or over_classes):
        return None
    return Curves(names[0], thresholds, names[1], reliability, over_classes)


def _operating_points(scores: Floats, positive: Flags, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the columns of `Thresholds`, in full."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    hits, alarms = (np.cumsum((weights * side)[order])[ends] for side in (positive, ~positive))
    return scores[order[ends]], alarms / alarms[-1], hits / hits[-1], hits / (hits + alarms)


def _mean_curves(answers: LabelAnswers, labels: list[int], weights: Floats) -> MeanCurves:
    """Average the curves' heights, so that their areas are the means of the classes' areas."""
    rates, totals = np.linspace(0, 1, _MOST_POINTS + 1), np.zeros((2, _MOST_POINTS + 1))
    for label in labels:
        _, alarms, recall, precision = _operating_points(answers.scores_of(label), answers.gold == label, weights)
        totals[0] += np.interp(rates, np.append(0, alarms), np.append(0, recall))
        totals[1] += precision[np.searchsorted(recall, rates.clip(_ROUNDING) * (1 - _ROUNDING))]
    recall, precision = totals / len(labels)
    share = float(np.average(np.isin(answers.gold, labels), weights=weights))
    return MeanCurves(recall.tolist(), precision.tolist(), share / len(labels))


def _thresholds(scores: Floats, positive: Flags, weights: Floats) -> Thresholds:
    columns = _operating_points(scores, positive, weights)
    kept = np.arange(len(columns[0]))
    if len(kept) > _MOST_POINTS:
        kept = np.unique(np.searchsorted(columns[1] + columns[2], np.linspace(0, 2, _MOST_POINTS)))
    return Thresholds(*(column[kept].tolist() for column in columns))


def _reliability(probabilities: Floats, outcomes: Flags, weights: Floats, bins: int) -> Reliability:
    place = bins_of(probabilities, bins)
    items, mass = np.bincount(place), np.bincount(place, weights)
    claimed, observed = (
        np.bincount(place, weights * side)[items > 0] / mass[items > 0] for side in (probabilities, outcomes)
    )
    return Reliability(claimed.tolist(), observed.tolist(), items[items > 0].tolist())
