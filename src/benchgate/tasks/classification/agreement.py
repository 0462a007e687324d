"""Build Cohen's kappa, plain or weighted by the distance between grades."""

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.core.errors import InputError, listed
from benchgate.metrics.agreement import WeightedKappa
from benchgate.metrics.means import ratio
from benchgate.metrics.sums import ClassSums
from benchgate.stats.statistic import Statistic
from benchgate.tables.matching import as_number
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.classification.metrics import agreement_trials

_MOST_GRADES = 1_000
_ONE_CLASS = "gold and the predictions have one and the same class, so chance explains all their agreement"


def kappa(answers: LabelAnswers, units: Codes, *, weighting: str | None = None) -> Statistic:
    if weighting in (None, "none"):
        return ClassSums(
            units=units,
            outcomes=answers.outcomes(unanswered_class=True),
            terms=lambda counts: (counts.gold, counts.hits, counts.gold * counts.predicted),
            function=lambda n, hits, chance: ratio(n * hits - chance, n * n - chance),
            trials=agreement_trials(answers),
            undefined=_ONE_CLASS,
        )
    ranks = _ranks(answers)
    steps = np.abs(ranks[:, None] - ranks)
    steps = np.pad(steps, (0, 1), constant_values=max(steps.max(), 1))  # no answer is as wrong as any can be
    return WeightedKappa(
        units=units,
        gold=answers.gold,
        predicted=answers.labels() % len(steps),
        costs=steps if weighting == "linear" else steps**2,
        trials=agreement_trials(answers),
        undefined=_ONE_CLASS,
    )


def _ranks(answers: LabelAnswers) -> Floats:
    """Place each class on the scale: as `labels` lists them, or else by their numbers."""
    classes = answers.classes
    if len(classes) > _MOST_GRADES:
        raise InputError(f"Weighted kappa takes at most {_MOST_GRADES:,} grades, and there are {len(classes):,}.")
    if answers.are_declared or len(classes) <= 2:
        return np.arange(len(classes), dtype=np.float64)
    numbers = np.array([as_number(label) for label in classes], np.float64)
    gaps = np.diff(np.sort(numbers))
    if not np.allclose(gaps, gaps[0], rtol=1e-2, atol=0):  # with a gap, ranks and numbers give different values
        raise InputError(
            f"Weighted kappa needs the scale of the grades, and {listed(classes)} are not evenly spaced numbers. "
            "List every grade in `labels`, from the lowest to the highest."
        )
    return np.argsort(np.argsort(numbers)).astype(np.float64)
