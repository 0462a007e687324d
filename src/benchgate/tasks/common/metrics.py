"""Build the metrics that several task types offer: F1 over classes, latency, and dimensional closure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Protocol

import numpy as np

from benchgate.arrays import Codes, Flags, Floats
from benchgate.core.errors import InputError, listed
from benchgate.datasets.answers import Answers
from benchgate.metrics.means import Combined, Mean, Undefined, ratio
from benchgate.metrics.outcomes import Counts, Outcomes, counted_classes
from benchgate.metrics.quantiles import Quantile
from benchgate.metrics.sums import ClassSums
from benchgate.stats.statistic import LANES, ClassMean, Overlap, Statistic, Weights

_NO_CLASS = "gold has none of the classes that count"


class Labelled(Protocol):
    @property
    def classes(self) -> Sequence[str]: ...

    def outcomes(self) -> Outcomes: ...


class WithUnits(Protocol):
    @property
    def closures(self) -> dict[str, bool]: ...


def macro_f1(answers: Labelled, units: Codes, *, ignore_labels: Sequence[str] = (), over: str = "gold") -> Statistic:
    """Compute the mean over classes of 2·hits / (gold + predicted)."""
    return _macro("Macro-F1", f1, answers, units, ignore_labels, over)


def macro_precision(
    answers: Labelled, units: Codes, *, ignore_labels: Sequence[str] = (), over: str = "gold"
) -> Statistic:
    """Compute the mean over classes of hits / predicted, which is 0 for a class that is never predicted."""
    return _macro("Macro precision", lambda c: c.hits / np.maximum(c.predicted, 1), answers, units, ignore_labels, over)


def macro_recall(
    answers: Labelled, units: Codes, *, ignore_labels: Sequence[str] = (), over: str = "gold"
) -> Statistic:
    """Compute the mean over classes of hits / gold."""
    return _macro("Macro recall", recall, answers, units, ignore_labels, over)


def _macro(
    label: str, score: Callable[[Counts], Floats], answers: Labelled, units: Codes, ignored: Sequence[str], over: str
) -> Statistic:
    def terms(counts: Counts) -> tuple[Floats, Floats]:
        return score(counts), np.sign(counts.gold if over == "gold" else counts.gold + counts.predicted)

    statistic = class_mean(answers, units, ignored, terms, binomial=score is recall)
    counts = statistic.outcomes.counts()
    if score is f1 and counts.gold.any():
        counted = (counts.gold if over == "gold" else counts.gold + counts.predicted) > 0
        statistic.form = _overlap(counts, counted) or statistic.form
    total, in_gold = score(counts).sum(), np.count_nonzero(counts.gold)
    only_predicted = list(compress(answers.classes, (counts.gold == 0) & (counts.predicted > 0)))
    if over == "gold" and only_predicted and total:
        statistic.warnings.append(
            f"Gold never has the predicted {'class' if len(only_predicted) == 1 else 'classes'} "
            f"{listed(sorted(only_predicted), most=5)}. {label} is {total / in_gold:.4f} over gold's classes, and "
            f"{total / (in_gold + len(only_predicted)):.4f} over the union of labels, "
            "as in scikit-learn (`over: union`)."
        )
    return statistic


def micro_f1(answers: Labelled, units: Codes, *, ignore_labels: Sequence[str] = ()) -> Statistic:
    """2·Σ hits / Σ (gold + predicted), over classes."""
    outcomes = answers.outcomes().without(ignore_labels, answers.classes)
    counts = outcomes.counts()
    return ClassSums(
        units=units,
        outcomes=outcomes,
        form=_overlap(counts, counts.gold + counts.predicted > 0),
        trials=min(len(units), float((counts.gold + counts.predicted).sum())),
        terms=lambda counts: (2 * counts.hits, counts.gold + counts.predicted),
        function=ratio,
        undefined="neither gold nor the predictions have any of the classes that count",
    )


def _overlap(counts: Counts, counted: Flags) -> Overlap | None:
    """Return the form of an F1 in which only one class counts."""
    if np.count_nonzero(counted) != 1:
        return None
    hits, gold, predicted = (int(each[counted][0]) for each in counts)
    return Overlap(hits, gold + predicted - hits)


def weighted_f1(answers: Labelled, units: Codes, *, ignore_labels: Sequence[str] = ()) -> Statistic:
    """Compute the mean of the classes' F1, weighted by their gold items."""
    outcomes = answers.outcomes().without(ignore_labels, answers.classes)
    return ClassSums(
        units=units,
        outcomes=outcomes,
        trials=min(len(units), float(outcomes.counts().gold.sum())),
        terms=lambda counts: (f1(counts) * counts.gold, counts.gold),
        function=ratio,
        undefined=_NO_CLASS,
    )


def f1(counts: Counts) -> Floats:
    """Per class, and 0 for a class that occurs on neither side."""
    return 2 * counts.hits / np.maximum(counts.gold + counts.predicted, 1)


def recall(counts: Counts) -> Floats:
    """Per class, and 0 for a class that gold lacks."""
    return counts.hits / np.maximum(counts.gold, 1)


def class_mean(
    answers: Labelled,
    units: Codes,
    ignored: Sequence[str],
    terms: Callable[[Counts], Sequence[Floats]],
    *,
    binomial: bool = False,
) -> ClassSums:
    """Average a score over classes. `terms` gives each class's score, and whether the class is in the mean."""
    outcomes = answers.outcomes().without(ignored, answers.classes)
    supports = outcomes.counts().gold.astype(np.int64)
    absent = list(compress(answers.classes, (supports == 0) & counted_classes(answers.classes, ignored)))
    return ClassSums(
        units=units,
        outcomes=outcomes,
        terms=terms,
        function=ratio,
        form=ClassMean(supports[supports > 0], binomial, counted=True) if supports.any() else None,
        undefined=_NO_CLASS,
        details={"no_support": sorted(absent)} if absent else {},
    )


def latency_p95(answers: Answers, units: Codes) -> Statistic:
    return Quantile(units=units, values=_seconds(answers), q=0.95)


def throughput(answers: Answers, units: Codes) -> Statistic:
    """Items per second, when they are handled one after another."""
    return Combined(
        units=units,
        parts=[Mean(units=units, values=_seconds(answers))],
        function=lambda seconds: ratio(1.0, seconds),
        undefined="every latency is zero",
    )


def _seconds(answers: Answers) -> Floats:
    if answers.latency is None:
        raise InputError("Latency metrics need each item's time. Add a column `latency_s` to the predictions.")
    return answers.latency


def p_dim(answers: WithUnits, units: Codes) -> Statistic:
    if not answers.closures:
        return Undefined(units=units, undefined="the task declares no `units`")
    return _Constant(units=units, value=sum(answers.closures.values()) / len(answers.closures), exact=True)


@dataclass(kw_only=True)
class _Constant(Statistic):
    value: float

    def evaluate(self, weights: Weights) -> Floats:
        return np.full(LANES, self.value)
