"""Build the metrics of one predicted label for each item."""

from collections.abc import Sequence

import numpy as np

from benchgate.arrays import UNANSWERED, Codes, Flags, Floats
from benchgate.core.errors import quoted
from benchgate.metrics.means import ratio, share
from benchgate.metrics.outcomes import Counts
from benchgate.metrics.sums import ClassSums, Sums
from benchgate.stats.statistic import Overlap, Proportion, Statistic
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
    is_so, is_called, name = _positives(answers)
    return _rate(is_so & is_called, is_called, units, f"the model never predicts {name}")


def recall(answers: LabelAnswers, units: Codes) -> Statistic:
    is_so, is_called, name = _positives(answers)
    return _rate(is_so & is_called, is_so, units, f"gold has no {name}")


def specificity(answers: LabelAnswers, units: Codes) -> Statistic:
    is_so, is_called, name = _positives(answers)
    return _rate(~is_so & ~is_called & (answers.labels() != UNANSWERED), ~is_so, units, f"gold has only {name}")


def npv(answers: LabelAnswers, units: Codes) -> Statistic:
    """Compute the negative predictive value. With no answer, a positive is missed and a negative is not cleared."""
    is_so, is_called, name = _positives(answers)
    is_cleared = ~is_called & (is_so | (answers.labels() != UNANSWERED))
    return _rate(~is_so & is_cleared, is_cleared, units, f"the model predicts only {name}")


def f1(answers: LabelAnswers, units: Codes) -> Statistic:
    is_so, is_called, name = _positives(answers)
    both, either = is_so & is_called, is_so | is_called
    return Sums(
        units=units,
        columns=(both, either),
        form=Overlap(int(both.sum()), int(either.sum())) if either.any() else None,
        function=lambda hits, union: ratio(2 * hits, hits + union),
        undefined=f"neither gold nor the predictions have {name}",
    )


def _positives(answers: LabelAnswers) -> tuple[Flags, Flags, str]:
    """Mark the items that are of the positive class, and those that are predicted to be. Quote its name."""
    label = answers.positive_class()
    return answers.gold == label, answers.labels() == label, quoted(answers.classes[label])


def _rate(hits: Flags, among: Flags, units: Codes, undefined: str) -> Statistic:
    form = Proportion(int(hits.sum()), int(among.sum())) if among.any() else None
    return Sums(units=units, columns=(hits, among), function=ratio, form=form, undefined=undefined)


def agreement_trials(answers: LabelAnswers) -> int:
    """Count the trials of a score from −1 to 1. An error in a rare class of m rows costs about 1 / 4m of that range."""
    return min(len(answers.gold), 4 * (len(answers.gold) - int(np.bincount(answers.gold).max())))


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
        trials=agreement_trials(answers),
        undefined=f"{side} only one class, so there is no correlation",
    )
