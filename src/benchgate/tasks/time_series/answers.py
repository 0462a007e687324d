"""Hold one model's forecasts beside what was observed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import InputError
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import Part, measured
from benchgate.plan import MetricSpec


@dataclass(frozen=True, kw_only=True)
class Forecasts(Answers):
    """An item is one series at one time, as seen from one origin."""

    shared = ("levels", "names", "closures")

    gold: Floats
    predicted: Floats | None = None  # the point forecast
    quantiles: Floats | None = None  # a column for each level
    levels: tuple[float, ...] = ()  # ascending
    series: Codes
    names: pa.Array  # of the series
    # The mean absolute and the mean squared change over a season, up to the origin. NaN where there is none.
    absolute_scale: Floats | None = None
    squared_scale: Floats | None = None
    origin: np.ndarray | None = None  # None where each series has one
    place: Rows | None = None  # of the observation in its panel
    closures: dict[str, bool] = field(default_factory=dict)

    @property
    def points(self) -> Floats:
        if self.predicted is None:
            raise InputError("There is no point forecast, and no median to stand for it. Add either.")
        return self.predicted

    @property
    def errors(self) -> Floats:
        return self.points - self.gold

    def at(self, level: float) -> Floats:
        if self.quantiles is None or level not in self.levels:
            raise InputError(f"There is no quantile at {level:g}. Add it to the predictions.")
        return self.quantiles[:, self.levels.index(level)]

    def crossed(self) -> Rows:
        """Find the forecasts whose quantiles fall as the level rises."""
        return np.flatnonzero(() if self.quantiles is None else (np.diff(self.quantiles) < 0).any(axis=1))

    def canonical(self) -> Iterator[Part]:
        if self.predicted is not None:
            yield measured("values", self.predicted, self.gold)
        if self.quantiles is not None:
            yield measured("quantiles", self.quantiles.ravel(), self.gold.repeat(len(self.levels)))

    def as_arrays(self, spec: MetricSpec) -> tuple[np.ndarray, np.ndarray]:
        return self.gold, self.points

    def sort_keys(self, credits: Callable[[], np.ndarray | None]) -> Iterator[np.ndarray]:
        seen = (self.gold, self.predicted, self.quantiles, self.absolute_scale, self.squared_scale, self.series)
        return (values for values in seen if values is not None)
