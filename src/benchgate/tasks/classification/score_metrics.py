"""Build the metrics of class scores and probabilities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.core.errors import InputError, quoted
from benchgate.metrics.curves import PrecisionArea, RocArea
from benchgate.metrics.means import Mean, Undefined, ratio
from benchgate.metrics.outcomes import counted_classes
from benchgate.metrics.sensitivity import Sensitivity, threshold_at
from benchgate.metrics.weighted import weighted
from benchgate.stats.statistic import ClassMean, Inflated, Statistic, Weights
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.classification.class_scores import RANGE_TOLERANCE

LEAST_PROBABILITY = float(np.finfo(np.float64).eps)
_FEWEST_ALARMS = 2


def auc(answers: LabelAnswers, units: Codes, *, ignore_labels: Sequence[str] = ()) -> Statistic:
    positive = answers.positive
    if positive is None and len(answers.classes) == 2 and answers.are_probabilities and not ignore_labels:
        positive = 1  # two probabilities that sum to one have the same AUC
    statistic = _area(RocArea, answers, units, positive, ignore_labels)
    if answers.gold.min() == answers.gold.max():
        statistic.undefined = "gold has only one class, and AUC compares two"
    elif isinstance(statistic, RocArea) and statistic.positive.any():
        statistic.form = statistic.placements()
    return statistic


def average_precision(answers: LabelAnswers, units: Codes, *, ignore_labels: Sequence[str] = ()) -> Statistic:
    return _area(PrecisionArea, answers, units, answers.positive, ignore_labels)


def sensitivity_at(answers: LabelAnswers, units: Codes, *, specificity: float) -> Statistic:
    label = answers.positive_class()
    scores, positive = answers.scores_of(label), answers.gold == label
    undefined = "gold has only one side, and a threshold needs both positives and negatives"
    if positive.all() or not positive.any():
        return Undefined(units=units, undefined=undefined)
    statistic = Sensitivity(
        units=units,
        scores=scores,
        positive=positive,
        masses=np.ones(len(units)),
        specificity=specificity,
        threshold=threshold_at(specificity, scores[~positive], units[~positive]),
        form=ClassMean(np.array([positive.sum()]), counted=True),
        undefined=undefined,
        warnings=_logit_warnings(answers.class_scores(), label),
    )
    negatives = len(positive) - np.count_nonzero(positive)
    if round(negatives * (1 - specificity), 6) < _FEWEST_ALARMS:
        statistic.form = Inflated(bias=1.0)
        statistic.warnings.append(
            f"Few negatives: of {negatives:,}, fewer than {_FEWEST_ALARMS} may pass the threshold at a specificity of "
            f"{specificity:g}. The true threshold may lie above them all, so the value runs high, and has no lower "
            "bound but 0. It needs more negatives, or a lower specificity."
        )
    return statistic


def brier(answers: LabelAnswers, units: Codes) -> Statistic:
    errors, gold = _probabilities(answers)
    errors[np.arange(len(gold)), gold] -= 1
    classes = errors.shape[1]
    # With two classes both errors are the same one, and by custom it counts once.
    statistic = Mean(units=units, values=np.square(errors).sum(axis=1) / (2 if classes == 2 else 1))
    if classes > 2 and len(np.unique(gold)) == 2:
        statistic.warnings.append(
            f"Gold has two of the {classes} classes here. The Brier score is summed over all of them, which doubles "
            "the two-class score. Set `positive` for that one."
        )
    return statistic


def log_loss(answers: LabelAnswers, units: Codes) -> Statistic:
    probabilities, gold = _probabilities(answers)
    of_gold = probabilities[np.arange(len(gold)), gold]
    statistic = Mean(units=units, values=0.0 - np.log(np.clip(of_gold, LEAST_PROBABILITY, 1.0)))
    if clipped := np.count_nonzero(of_gold < LEAST_PROBABILITY):
        statistic.warnings.append(
            f"The right class has a probability of about zero for {clipped:,} of the items. "
            f"Log loss counts it as {LEAST_PROBABILITY:.1e}, as scikit-learn does."
        )
    return statistic


def _probabilities(answers: LabelAnswers) -> tuple[Floats, Codes]:
    """Build a fresh table with a column per class, and gold's column in it.

    `positive` makes two classes: it and the rest.
    """
    scores = np.nan_to_num(answers.class_scores())
    if answers.positive is None:
        return scores, answers.gold
    if scores.ndim == 1:
        columns = 1 - scores, scores
    else:
        columns = np.delete(scores, answers.positive, axis=1).sum(axis=1), scores[:, answers.positive]
    return np.column_stack(columns), (answers.gold == answers.positive).astype(np.int32)


def _logit_warnings(scores: Floats, label: int) -> list[str]:
    """Warn of scores that look like logits.

    A softmax ignores what a row's logits share, and a column of them does not.
    """
    sample = scores[:: max(1, len(scores) // 1000)]
    if scores.ndim == 1 or (np.nanmin(scores) >= -RANGE_TOLERANCE and np.nanmax(scores) <= 1 + RANGE_TOLERANCE):
        return []
    own = sample[:, label]
    log_softmax = own - np.logaddexp.reduce(np.nan_to_num(sample, nan=-np.inf), axis=1)
    if (np.diff(log_softmax[np.argsort(own)]) > -1e-4).all():
        return []
    return [
        "Each class's scores were ranked as they are. If they are the logits of a softmax, its probabilities rank "
        "the items differently: give those instead."
    ]


def _area(
    kind: type[RocArea | PrecisionArea],
    answers: LabelAnswers,
    units: Codes,
    positive: int | None,
    ignored: Sequence[str],
) -> Statistic:
    """Build the area for the positive class, or else its mean over gold's classes, each against the rest."""
    scores = answers.class_scores()
    supports = np.bincount(answers.gold, minlength=len(answers.classes))
    counted = counted_classes(answers.classes, ignored)

    def against_rest(label: int) -> RocArea | PrecisionArea:
        name, column = quoted(answers.classes[label]), answers.scores_of(label)
        return kind(units=units, scores=column, positive=answers.gold == label, undefined=f"gold has no {name}")

    if positive is not None:
        if ignored:
            raise InputError("`ignore_labels` suits a mean over classes, and `positive` picks one class. Keep one.")
        statistic = against_rest(positive)
        statistic.form = ClassMean(supports[[positive]])
        statistic.warnings += _logit_warnings(scores, positive)
        return statistic
    labels = np.flatnonzero(counted & (supports > 0))
    if not len(labels):
        return Undefined(units=units, undefined="gold has none of the classes that count")
    parts = [against_rest(int(label)) for label in labels]
    form = ClassMean(supports[labels], runs_high=kind is PrecisionArea)
    return _OverClasses(units=units, parts=parts, form=form, warnings=_logit_warnings(scores, int(labels[0])))


@dataclass(kw_only=True)
class _OverClasses(Statistic):
    """A class that a replicate lacks is left out of its mean, as in Macro-F1."""

    parts: Sequence[Statistic]

    def weighted(self, weights: Floats) -> Statistic:
        return replace(self, parts=[weighted(part, weights) for part in self.parts])

    def evaluate(self, weights: Weights) -> Floats:
        return _mean_of_defined(part.evaluate(weights) for part in self.parts)

    def leave_one_out(self) -> Floats | None:
        if self.weights is not None:
            return None
        return _mean_of_defined(areas for part in self.parts if (areas := part.leave_one_out()) is not None)


def _mean_of_defined(areas: Iterable[Floats]) -> Floats:
    """Average the defined areas, one class at a time, since there may be a thousand."""
    total, count = np.zeros((2, 1))
    for area in areas:
        defined = ~np.isnan(area)
        total, count = total + np.where(defined, area, 0.0), count + defined
    return ratio(total, count)
