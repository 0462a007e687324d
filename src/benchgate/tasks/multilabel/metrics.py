"""Build the metrics of label sets that differ from those of single labels."""

import numpy as np

from benchgate.arrays import Codes
from benchgate.metrics.means import share
from benchgate.stats.statistic import Statistic
from benchgate.tasks.multilabel.answers import MultilabelAnswers


def exact_match(answers: MultilabelAnswers, units: Codes) -> Statistic:
    """Compute the share of items whose predicted set is gold's."""
    right = np.all(answers.gold == answers.predicted, axis=1)
    if answers.answered is not None:
        right = right & answers.answered
    return share(np.asarray(right, np.float64), units)
