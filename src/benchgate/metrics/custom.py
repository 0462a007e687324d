"""Wrap a user's own function as a statistic: one of rows, or one of the totals of counts."""

import inspect
import math
import numbers
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import InputError, quoted
from benchgate.metrics.means import ratio
from benchgate.metrics.sums import Sums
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
    masses: Floats | None = None  # sampling weights with a mean of 1, so that a total keeps its scale

    def __post_init__(self) -> None:
        self.undefined = f"the function {quoted(self.name)} returned no finite number"
        self._takes_weights = "weights" in inspect.signature(self.function).parameters
        self._check_order()
        self._growth = _growth(lambda times: self._value(np.full(len(self.units), times, np.uint8), slice(None)))

    def _check_order(self) -> None:
        """Items are sorted and resampled, so a function that reads meaning into their order gives a wrong number."""
        counts, shuffled = np.ones(len(self.units), np.uint8), np.random.default_rng(0).permutation(len(self.units))
        first, second = self._value(counts, slice(None)), self._value(counts, shuffled)
        if abs(first - second) > 1e-6 * max(abs(first), abs(second)) + 1e-12:
            self.warnings.append(
                f"The function {quoted(self.name)} gave {first:.6g}, and {second:.6g} on the same rows in another "
                "order. A metric must depend neither on the order of rows nor on chance."
            )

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
        result.masses = weights
        return result

    def evaluate(self, weights: Weights) -> Floats:
        values = np.full(LANES, np.nan)
        columns = np.ascontiguousarray(weights[self.units].T)
        for lane, counts in enumerate(columns):
            if lane and np.array_equal(counts, columns[lane - 1]):
                values[lane] = values[lane - 1]
            elif counts.any():
                values[lane] = self._value(counts, slice(None))
        if self._growth:
            masses = np.ones(len(self.units)) if self.masses is None else self.masses
            values *= ratio(np.full(LANES, masses.sum()), (columns * masses).sum(axis=1)) ** self._growth
        return values

    def _value(self, counts: np.ndarray, order: slice | Rows) -> float:
        # The function gets copies, and may do with them what it likes.
        sides = self.gold[order], self.prediction[order]
        if self._takes_weights:
            weights = counts.astype(np.int64) if self.masses is None else counts * self.masses
            arguments, options = [side.copy() for side in sides], self.options | {"weights": weights}
        else:
            arguments, options = [side.repeat(counts, axis=0) for side in sides], self.options
        try:
            with _ONE_AT_A_TIME:
                result = self.function(*arguments, **options)
        except (Exception, SystemExit) as error:
            fix = "Mend the function. Resampled rows may lack a class or be constant: return NaN where it is undefined."
            raise _failure(f"The metric {quoted(self.name)}", error, fix) from error
        return _checked(result, self.name, self.bounds)


def _growth(value_of_copies: Callable[[int], float]) -> float:
    """Find the power of the number of items that a value grows with: 1 for a total, 1/2 for a norm, and else 0.

    Such a value is brought to the full number of items, or the jackknife would take an item left out for a bias.
    """
    with suppress(InputError, ValueError, ZeroDivisionError):
        power = math.log2(value_of_copies(2) / value_of_copies(1))
        return next((known for known in (1.0, 0.5) if math.isclose(power, known, rel_tol=1e-6)), 0.0)
    return 0.0


def _place(error: BaseException) -> str:
    """Locate the last line of the user's own file that the error passed through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    own = [frame for frame in frames if frame.filename == frames[0].filename]
    return f" in {Path(own[-1].filename).name}, line {own[-1].lineno}" if own else ""


def _failure(subject: str, error: BaseException, fix: str) -> InputError:
    return InputError(f"{subject} failed{_place(error)}: {type(error).__name__}: {error}\n{fix}")


def _checked(result: object, name: str, bounds: tuple[float, float]) -> float:
    if isinstance(result, np.ndarray | np.generic) and result.ndim == 0:
        result = result.item()
    if not isinstance(result, numbers.Real):
        raise InputError(
            f"The metric {quoted(name)} returned {quoted(result)}, a {type(result).__name__}. "
            "Make it return one number, or NaN where it is undefined."
        )
    value, (low, high) = float(result), bounds
    if not math.isfinite(value):
        return math.nan
    inside = min(max(value, low), high)
    if not math.isclose(value, inside, abs_tol=1e-9):
        raise InputError(
            f"The metric {quoted(name)} returned {value}, outside its `bounds` of {low} and {high}. "
            "Mend the function or the bounds."
        )
    return inside


def _declared_trials(name: str, count: Callable[..., float], arguments: Sequence[Any], takes: str) -> float:
    subject = f"`trials` of the metric {quoted(name)}"
    try:
        with _ONE_AT_A_TIME:
            trials = float(count(*arguments))
    except Exception as error:
        raise _failure(subject, error, f"Make it take {takes}, and return a number of rows.") from error
    if not 0 <= trials < math.inf:
        raise InputError(f"{subject} returned {trials}. Return a number of rows.")
    return trials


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
    if info.trials:
        sides = gold.copy(), prediction.copy()
        statistic.trials = _declared_trials(info.name, info.trials, sides, "gold and prediction")
    else:
        statistic.trials = statistic.measured_trials()
    return statistic


def count_items(spec: MetricSpec, gold: np.ndarray, prediction: np.ndarray) -> Floats:
    """Call a metric's `counts` once on each item, and return a row of numbers for each."""
    counts, subject = spec.info.counts, f"`counts` of the metric {quoted(spec.name)}"
    assert counts is not None
    options = _taken_by(counts, spec.options)
    try:
        with _ONE_AT_A_TIME:
            found = [counts(*item, **options) for item in zip(gold.tolist(), prediction.tolist(), strict=True)]
    except (Exception, SystemExit) as error:
        raise _failure(subject, error, "Make it take one item's gold and prediction, and return numbers.") from error
    with suppress(ValueError, TypeError):
        table = np.array(found).astype(np.float64, casting="same_kind")
        if table.ndim <= 2 and table.size and np.isfinite(table).all():
            return table.reshape(len(found), -1)
    raise InputError(f"{subject} must return a finite number, or a tuple with equally many for every item.")


def summed_statistic(spec: MetricSpec, counts: Floats, units: Codes) -> Statistic:
    """Apply a metric's function to the totals of each replicate, which it gets as plain numbers."""
    info, function = spec.info, spec.info.function
    assert function is not None
    options = _taken_by(function, spec.options)

    def value(totals: Sequence[float]) -> float:
        try:
            result = function(*totals, **options)
        except ZeroDivisionError:
            return math.nan
        except (Exception, SystemExit) as error:
            fix = f"Make it take the {len(totals)} totals of `counts`, and return NaN where it is undefined."
            raise _failure(f"The metric {quoted(info.name)}", error, fix) from error
        return _checked(result, info.name, info.bounds)

    def values(*sums: Floats) -> Floats:
        distinct, places = np.unique(np.column_stack(sums), axis=0, return_inverse=True)
        with _ONE_AT_A_TIME, np.errstate(all="ignore"):
            return np.array(list(map(value, distinct.tolist())))[places.ravel()]

    def at_full_size(items: Floats, *sums: Floats) -> Floats:
        return values(*(each * ratio(np.full(len(items), float(len(counts))), items) for each in sums))

    totals = counts.sum(axis=0)
    grows = _growth(lambda times: float(values(*times * totals[:, None])[0]))
    statistic = Sums(
        units=units,
        bounds=info.bounds,
        columns=[np.ones(len(counts)), *counts.T] if grows else list(counts.T),
        function=at_full_size if grows else values,
        undefined=f"the function {quoted(info.name)} returned no finite number",
    )
    if info.trials:
        statistic.trials = _declared_trials(info.name, info.trials, totals.tolist(), "the totals of `counts`")
    return statistic


def _taken_by(function: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in inspect.signature(function).parameters}
