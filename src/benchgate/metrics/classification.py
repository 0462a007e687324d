"""Metrics of predicted labels, one or several to an item."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from benchgate.answers import LabelAnswers, MultilabelAnswers
from benchgate.arrays import Codes, Floats
from benchgate.core.errors import listed
from benchgate.metrics.means import ratio, share
from benchgate.metrics.outcomes import ClassSums, Counts, Labelled, Outcomes, counted_classes, predicted_labels
from benchgate.stats.statistic import ClassMean, Statistic

_NO_CLASS = "gold has none of the classes that count"


def accuracy(answers: Labelled, units: Codes) -> Statistic:
    if isinstance(answers, MultilabelAnswers):
        right = np.all(answers.gold == answers.predicted, axis=1)
        if answers.answered is not None:
            right = right & answers.answered
    else:
        right = answers.gold == predicted_labels(answers)
    return share(np.asarray(right, np.float64), units)


def macro_f1(answers: Labelled, units: Codes, *, ignore_labels: Sequence[str] = (), over: str = "gold") -> Statistic:
    def terms(counts: Counts) -> tuple[Floats, Floats]:
        return f1(counts), np.sign(counts.gold if over == "gold" else counts.gold + counts.predicted)

    statistic = _class_mean(answers, units, ignore_labels, terms)
    counts = statistic.outcomes.counts()
    total, in_gold = f1(counts).sum(), np.count_nonzero(counts.gold)
    only_predicted = list(compress(answers.classes, (counts.gold == 0) & (counts.predicted > 0)))
    if over == "gold" and only_predicted and total:
        statistic.warnings.append(
            f"Gold never has the predicted {'class' if len(only_predicted) == 1 else 'classes'} "
            f"{listed(sorted(only_predicted), most=5)}. Macro-F1 is {total / in_gold:.4f} over gold's classes, and "
            f"{total / (in_gold + len(only_predicted)):.4f} over the union of labels, "
            "as in scikit-learn (`over: union`)."
        )
    return statistic


def balanced_accuracy(answers: LabelAnswers, units: Codes, *, ignore_labels: Sequence[str] = ()) -> Statistic:
    def terms(counts: Counts) -> tuple[Floats, Floats]:
        return counts.hits / np.maximum(counts.gold, 1), np.sign(counts.gold)

    return _class_mean(answers, units, ignore_labels, terms, binomial=True)


def micro_f1(answers: Labelled, units: Codes, *, ignore_labels: Sequence[str] = ()) -> Statistic:
    if isinstance(answers, LabelAnswers) and not ignore_labels and predicted_labels(answers).min() >= 0:
        return accuracy(answers, units)  # the same number, and known to be a proportion
    return ClassSums(
        units=units,
        outcomes=Outcomes.of(answers, ignored=ignore_labels),
        terms=lambda counts: (2 * counts.hits, counts.gold + counts.predicted),
        function=ratio,
        undefined="neither gold nor the predictions have any of the classes that count",
    )


def weighted_f1(answers: Labelled, units: Codes, *, ignore_labels: Sequence[str] = ()) -> Statistic:
    return ClassSums(
        units=units,
        outcomes=Outcomes.of(answers, ignored=ignore_labels),
        terms=lambda counts: (f1(counts) * counts.gold, counts.gold),
        function=ratio,
        undefined=_NO_CLASS,
    )


def mcc(answers: LabelAnswers, units: Codes) -> Statistic:
    """Gorodkin's form of Matthews' correlation, for any number of classes."""

    def correlation(n: Floats, hits: Floats, both: Floats, gold: Floats, predicted: Floats) -> Floats:
        return ratio(n * hits - both, np.sqrt((n * n - gold) * (n * n - predicted)))

    side = "gold has" if answers.gold.min() == answers.gold.max() else "the predictions have"
    return ClassSums(
        units=units,
        outcomes=Outcomes.of(answers, unanswered_class=True),
        terms=lambda c: (c.gold, c.hits, c.gold * c.predicted, c.gold**2, c.predicted**2),
        function=correlation,
        undefined=f"{side} only one class, so there is no correlation",
    )


def f1(counts: Counts) -> Floats:
    """Per class, and 0 for a class that occurs on neither side."""
    return 2 * counts.hits / np.maximum(counts.gold + counts.predicted, 1)


def _class_mean(
    answers: Labelled,
    units: Codes,
    ignored: Sequence[str],
    terms: Callable[[Counts], Sequence[Floats]],
    *,
    binomial: bool = False,
) -> ClassSums:
    """`terms` gives each class's score, and whether the class is in the mean."""
    outcomes = Outcomes.of(answers, ignored=ignored)
    supports = outcomes.counts().gold.astype(np.int64)
    absent = list(compress(answers.classes, (supports == 0) & counted_classes(answers.classes, ignored)))
    return ClassSums(
        units=units,
        outcomes=outcomes,
        terms=terms,
        function=ratio,
        form=ClassMean(supports[supports > 0], binomial) if supports.any() else None,
        undefined=_NO_CLASS,
        details={"no_support": sorted(absent)} if absent else {},
    )


BUILDERS = {
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
    "macro_f1": macro_f1,
    "mcc": mcc,
    "micro_f1": micro_f1,
    "weighted_f1": weighted_f1,
}
