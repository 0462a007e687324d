"""Trace each model's ROC, precision-recall and calibration curves, for metrics.json and the report."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Flags, Floats
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.weights import scored_weights
from benchgate.metrics.calibration import bins_of
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.classification.calibration import BINS, claims
from benchgate.tasks.classification.spec import ECE

_MOST_POINTS = 200


@dataclass(frozen=True)
class Thresholds:
    """Operating points, from the highest threshold down. A long curve is thinned evenly along its length."""

    threshold: list[float]  # an item is called positive at this score or above
    false_positive_rate: list[float]
    recall: list[float]
    precision: list[float]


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
    bins = next(
        (spec.options.get("bins", BINS) for spec in gold.task.metrics if spec.info.builder == ECE.builder), BINS
    )
    calibrated = scored if "probabilities" in gold.task.needs else {}
    reliability = {
        model: _reliability(*claims(each, each.positive), weights, bins) for model, each in calibrated.items()
    }
    names = [None if label is None else first.classes[label] for label in (positive, first.positive)]
    return Curves(names[0], thresholds, names[1], reliability) if thresholds or reliability else None


def _thresholds(scores: Floats, positive: Flags, weights: Floats) -> Thresholds:
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    hits, alarms = (np.cumsum((weights * side)[order])[ends] for side in (positive, ~positive))
    columns = scores[order[ends]], alarms / alarms[-1], hits / hits[-1], hits / (hits + alarms)
    kept = np.arange(len(ends))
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
