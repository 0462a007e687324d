"""Build the metrics of calibration."""

import numpy as np

from benchgate.arrays import Codes, Flags, Floats
from benchgate.metrics.calibration import CalibrationError, LogisticSlope
from benchgate.stats.statistic import Statistic
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.classification.score_metrics import LEAST_PROBABILITY

BINS = 10


def claims(answers: LabelAnswers, positive: int | None) -> tuple[Floats, Flags]:
    """Return each item's probability and outcome: for the positive class, or else for the class that it ranks first."""
    if positive is not None:
        return np.clip(answers.scores_of(positive), 0, 1), answers.gold == positive
    scores = np.nan_to_num(answers.class_scores())
    return np.clip(scores.max(axis=1), 0, 1), scores.argmax(axis=1) == answers.gold


def ece(answers: LabelAnswers, units: Codes, *, bins: int = BINS) -> Statistic:
    probabilities, outcomes = claims(answers, answers.positive)
    return CalibrationError(
        units=units, probabilities=probabilities, outcomes=outcomes, bins=bins, masses=np.ones(len(units))
    )


def calibration_slope(answers: LabelAnswers, units: Codes) -> Statistic:
    probabilities, outcomes = claims(answers, answers.either_of_two())
    inside = np.clip(probabilities, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    statistic = LogisticSlope(
        units=units,
        x=np.log(inside) - np.log1p(-inside),
        outcomes=outcomes,
        masses=np.ones(len(units)),
        undefined="the outcomes are all alike, or the probabilities are constant or separate them, so no slope fits",
    )
    if certain := np.count_nonzero(inside != probabilities):
        statistic.warnings.append(
            f"The probability is 0 or 1 for {certain:,} of the items. The slope counts it as {LEAST_PROBABILITY:.1e} "
            "from that end, so one such item that is wrong can flatten it. Give probabilities with more digits."
        )
    return statistic
