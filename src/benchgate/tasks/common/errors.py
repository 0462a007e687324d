"""Build the metrics of the size of an error, for values and for positions, and summarise its distribution."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.weights import scored_weights
from benchgate.metrics.means import Combined, Mean, binary_scale, share
from benchgate.metrics.quantiles import Quantile
from benchgate.stats.statistic import Statistic

_ROUNDING = 1e-9  # 1.1 − 1.0 is within 0.1, though not in binary
_MOST_POINTS = 200


class WithErrors(Protocol):
    @property
    def errors(self) -> Floats: ...


def mae(answers: WithErrors, units: Codes) -> Statistic:
    return Mean(units=units, values=np.abs(answers.errors))


def rmse(answers: WithErrors, units: Codes) -> Statistic:
    errors = answers.errors
    scale = binary_scale(errors)
    squares = Mean(units=units, values=np.square(errors / scale))
    return Combined(units=units, parts=[squares], function=lambda square: np.sqrt(square) * scale)


def median_error(answers: WithErrors, units: Codes) -> Statistic:
    return error_quantile(answers, units, q=0.5)


def error_quantile(answers: WithErrors, units: Codes, *, q: float, method: str = "linear") -> Statistic:
    return Quantile(units=units, values=np.abs(answers.errors), q=q, method=method)


def share_within(answers: WithErrors, units: Codes, *, limit: float) -> Statistic:
    return share(np.asarray(np.abs(answers.errors) <= limit * (1 + _ROUNDING), np.float64), units)


@dataclass(frozen=True)
class ErrorDistributions:
    """Define what metrics.json holds under `diagnostics`."""

    errors: dict[str, list[float]]  # by model, ascending: every error's size, or evenly spaced quantiles


def error_distributions(gold: TaskGold, answers: Mapping[str, WithErrors]) -> ErrorDistributions:
    weights = scored_weights(gold)
    count = _MOST_POINTS if gold.task.weight else min(len(weights), _MOST_POINTS)
    shares = np.arange(1, count + 1) / count - _ROUNDING
    return ErrorDistributions(
        {
            model: np.quantile(np.abs(each.errors), shares, weights=weights, method="inverted_cdf").tolist()
            for model, each in answers.items()
        }
    )
