"""Wrap a user's own function as a statistic."""

import inspect
import math
import numbers
import threading
import traceback
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import InputError, quoted
from benchgate.plan import MetricSpec
from benchgate.stats.statistic import LANES, Statistic, Weights

_ONE_AT_A_TIME = threading.RLock()  # a user's function need not be safe in threads
_MOST_LABELS = 20
_PROBES = 4


@dataclass(kw_only=True)
class Custom(Statistic):
    name: str
    function: Callable[..., Any]
    gold: np.ndarray
    prediction: np.ndarray
    options: dict[str, Any]
    costly: bool = True

    def __post_init__(self) -> None:
        self.undefined = f"the function {quoted(self.name)} returned no finite number"
        self._takes_weights = "weights" in inspect.signature(self.function).parameters
        self._check_order()

    def _check_order(self) -> None:
        """Items are sorted and resampled, so a function that reads meaning into their order gives a wrong number."""
        counts, shuffled = np.ones(len(self.units), np.uint8), np.random.default_rng(0).permutation(len(self.units))
        first, second = self._value(counts, slice(None)), self._value(counts, shuffled)
        if abs(first - second) > 1e-6 * max(abs(first), abs(second)) + 1e-12:
            self.warnings.append(
                f"The function {quoted(self.name)} gave {first:.6g}, and {second:.6g} on the same rows in another "
                "order. A metric must depend neither on the order of rows nor on chance."
            )

    def declared_trials(self, count: Callable[..., float]) -> float:
        try:
            with _ONE_AT_A_TIME:
                trials = float(count(self.gold.copy(), self.prediction.copy()))
        except Exception as error:
            raise InputError(
                f"`trials` of the metric {quoted(self.name)} failed{self._place(error)}: {type(error).__name__}: "
                f"{error}\nMake it take gold and prediction, and return a number of rows."
            ) from error
        if not 0 <= trials < math.inf:
            raise InputError(f"`trials` of the metric {quoted(self.name)} returned {trials}. Return a number of rows.")
        return trials

    def measured_trials(self) -> float | None:
        """Find how many rows decide a score of labels, from how far it moves when one row gets another's prediction."""
        golds, predictions = _few_labels(self.gold), _few_labels(self.prediction)
        if golds is None or predictions is None:
            return None
        counts, step = np.ones(len(self.units), np.uint8), 0.0
        value, span = self._value(counts, slice(None)), self.bounds[1] - self.bounds[0]
        _, rows, sizes = np.unique(golds * _MOST_LABELS + predictions, return_index=True, return_counts=True)
        rarest = rows[np.lexsort((sizes, np.bincount(golds)[golds[rows]]))]
        donors = np.unique(predictions, return_index=True)[1]
        for row, donor in product(rarest[:_PROBES], donors[:_PROBES]):
            probe = copy(self)
            probe.prediction = self.prediction.copy()
            probe.prediction[row] = self.prediction[donor]
            step = float(np.fmax(step, abs(probe._value(counts, slice(None)) - value)))
        if not step or not (math.isfinite(span) or 0 <= value <= 1):
            return None
        return min(len(self.units), max(1.0, (span if math.isfinite(span) else 1.0) / step))

    def weighted(self, weights: Floats) -> Statistic | None:
        if not self._takes_weights:
            return None
        result = copy(self)
        result.weights = weights
        return result

    def evaluate(self, weights: Weights) -> Floats:
        values = np.full(LANES, np.nan)
        columns = np.ascontiguousarray(weights[self.units].T)
        for lane, counts in enumerate(columns):
            if lane and np.array_equal(counts, columns[lane - 1]):
                values[lane] = values[lane - 1]
            elif counts.any():
                values[lane] = self._value(counts, slice(None))
        return values

    def _value(self, counts: np.ndarray, order: slice | Rows) -> float:
        # The function gets copies, and may do with them what it likes.
        sides = self.gold[order], self.prediction[order]
        if self._takes_weights:
            weights = counts.astype(np.int64) if self.weights is None else counts * self.weights
            arguments, options = [side.copy() for side in sides], self.options | {"weights": weights}
        else:
            arguments, options = [side.repeat(counts, axis=0) for side in sides], self.options
        try:
            with _ONE_AT_A_TIME:
                result = self.function(*arguments, **options)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"The metric {quoted(self.name)} failed{self._place(error)}: {type(error).__name__}: {error}\n"
                "Mend the function. Resampled rows may lack a class or be constant: return NaN where it is undefined."
            ) from error
        return self._checked(result)

    def _place(self, error: BaseException) -> str:
        """Locate the last line of the user's own file that the error passed through."""
        frames = traceback.extract_tb(error.__traceback__)[1:]
        own = [frame for frame in frames if frame.filename == frames[0].filename]
        return f" in {Path(own[-1].filename).name}, line {own[-1].lineno}" if own else ""

    def _checked(self, result: object) -> float:
        if isinstance(result, np.ndarray | np.generic) and result.ndim == 0:
            result = result.item()
        if not isinstance(result, numbers.Real):
            raise InputError(
                f"The metric {quoted(self.name)} returned {quoted(result)}, a {type(result).__name__}. "
                "Make it return one number, or NaN where it is undefined."
            )
        value, (low, high) = float(result), self.bounds
        if not math.isfinite(value):
            return math.nan
        inside = min(max(value, low), high)
        if not math.isclose(value, inside, abs_tol=1e-9):
            raise InputError(
                f"The metric {quoted(self.name)} returned {value}, outside its `bounds` of {low} and {high}. "
                "Mend the function or the bounds."
            )
        return inside


def _few_labels(column: np.ndarray) -> Rows | None:
    """Number a column's values in their order, if it has so few that they are labels."""
    if column.ndim != 1 or (column.dtype == object and not all(isinstance(each, str) for each in column)):
        return None
    labels, codes = np.unique(column, return_inverse=True)
    return codes if len(labels) <= min(_MOST_LABELS, len(column) // 2) else None


def custom_statistic(spec: MetricSpec, gold: np.ndarray, prediction: np.ndarray, units: Codes) -> Statistic:
    info = spec.info
    if info.function is None:
        raise TypeError(f"{info.name} is not a custom metric")
    statistic = Custom(
        units=units,
        bounds=info.bounds,
        name=info.name,
        function=info.function,
        gold=gold,
        prediction=prediction,
        options=spec.options,
    )
    statistic.trials = statistic.declared_trials(info.trials) if info.trials else statistic.measured_trials()
    return statistic
