"""Build the metrics of one predicted label for each item."""

from collections.abc import Callable, Sequence

import numpy as np

from benchgate.arrays import UNANSWERED, Codes, Floats
from benchgate.core.errors import quoted
from benchgate.metrics.means import ratio, share
from benchgate.metrics.outcomes import FALSE_ALARM, HIT, MISS, Counts, Outcomes
from benchgate.metrics.sums import ClassSums
from benchgate.stats.statistic import Statistic
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.common import metrics as common


def accuracy(answers: LabelAnswers, units: Codes) -> Statistic:
    return share(np.asarray(answers.gold == answers.labels(), np.float64), units)


def micro_f1(answers: LabelAnswers, units: Codes, *, ignore_labels: Sequence[str] = ()) -> Statistic:
    if not ignore_labels and answers.labels().min() >= 0:
        return accuracy(answers, units)  # the same number, and known to be a proportion
    return common.micro_f1(answers, units, ignore_labels=ignore_labels)


def balanced_accuracy(answers: LabelAnswers, units: Codes, *, ignore_labels: Sequence[str] = ()) -> Statistic:
    def terms(counts: Counts) -> tuple[Floats, Floats]:
        return common.recall(counts), np.sign(counts.gold)

    return common.class_mean(answers, units, ignore_labels, terms, binomial=True)


def precision(answers: LabelAnswers, units: Codes) -> Statistic:
    return _of_positive(answers, units, lambda c: (c.hits, c.predicted), "the model never predicts {}")


def recall(answers: LabelAnswers, units: Codes) -> Statistic:
    return _of_positive(answers, units, lambda c: (c.hits, c.gold), "gold has no {}")


def specificity(answers: LabelAnswers, units: Codes) -> Statistic:
    return _of_positive(answers, units, lambda c: (c.hits, c.gold), "gold has only {}", rest=True)


def f1(answers: LabelAnswers, units: Codes) -> Statistic:
    undefined = "neither gold nor the predictions have {}"
    return _of_positive(answers, units, lambda c: (2 * c.hits, c.gold + c.predicted), undefined)


def _of_positive(
    answers: LabelAnswers,
    units: Codes,
    terms: Callable[[Counts], Sequence[Floats]],
    undefined: str,
    *,
    rest: bool = False,
) -> Statistic:
    """Build a ratio of the counts of the positive class, or of all the `rest` taken as one."""
    label, predicted = answers.positive_class(), answers.labels()
    is_so, is_called = (answers.gold == label) != rest, ((predicted == label) != rest) & (predicted != UNANSWERED)
    items = np.flatnonzero(is_so | is_called)
    kinds = np.select([~is_so, ~is_called], [FALSE_ALARM, MISS], HIT)[items]
    return ClassSums(
        units=units,
        outcomes=Outcomes.of(1, items=items, labels=np.zeros_like(items), kinds=kinds),
        terms=terms,
        function=ratio,
        undefined=undefined.format(quoted(answers.classes[label])),
    )


def mcc(answers: LabelAnswers, units: Codes) -> Statistic:
    """Compute Gorodkin's form of Matthews' correlation, for any number of classes."""

    def correlation(n: Floats, hits: Floats, both: Floats, gold: Floats, predicted: Floats) -> Floats:
        return ratio(n * hits - both, np.sqrt((n * n - gold) * (n * n - predicted)))

    side = "gold has" if answers.gold.min() == answers.gold.max() else "the predictions have"
    return ClassSums(
        units=units,
        outcomes=answers.outcomes(unanswered_class=True),
        terms=lambda c: (c.gold, c.hits, c.gold * c.predicted, c.gold**2, c.predicted**2),
        function=correlation,
        undefined=f"{side} only one class, so there is no correlation",
    )
