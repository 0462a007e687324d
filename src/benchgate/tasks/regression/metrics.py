"""Build the metrics of one number for each item."""

from benchgate.arrays import Codes
from benchgate.metrics.means import Combined, Mean, ratio
from benchgate.metrics.moments import Correlation, Deviation
from benchgate.metrics.spearman import RankCorrelation
from benchgate.stats.statistic import Statistic
from benchgate.tasks.common.errors import rmse
from benchgate.tasks.regression.read import ValueAnswers


def bias(answers: ValueAnswers, units: Codes) -> Statistic:
    return Mean(units=units, values=answers.errors)


def r2(answers: ValueAnswers, units: Codes) -> Statistic:
    return Combined(
        units=units,
        parts=[rmse(answers, units), Deviation(units=units, values=answers.gold)],
        function=lambda error, spread: 1 - ratio(error, spread) ** 2,
        undefined="the gold values are constant, so there is no variance to explain",
    )


def pearson(answers: ValueAnswers, units: Codes) -> Statistic:
    return Correlation(units=units, x=answers.gold, y=answers.predicted, undefined=_constant_side(answers))


def spearman(answers: ValueAnswers, units: Codes) -> Statistic:
    return RankCorrelation(units=units, x=answers.gold, y=answers.predicted, undefined=_constant_side(answers))


def _constant_side(answers: ValueAnswers) -> str:
    side = "gold values" if answers.gold.min() == answers.gold.max() else "predictions"
    return f"the {side} are constant, so they have no correlation"
