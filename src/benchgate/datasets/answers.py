"""Define what a reader hands to metrics: gold and one model's predictions, aligned item by item."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Floats, Rows
from benchgate.datasets.sketch import Part
from benchgate.metrics.classes import ClassCounts, LabelPairs
from benchgate.plan import MetricSpec
from benchgate.tables import arrow


@dataclass(frozen=True, kw_only=True)
class Answers(ABC):
    """Items are in a canonical order that does not depend on the order of rows in any file."""

    shared: ClassVar[tuple[str, ...]] = ()  # the fields that do not have one entry for each item

    latency: Floats | None = None  # seconds
    folds: Codes | None = None  # where each run of a cross-validation has its own

    @abstractmethod
    def canonical(self) -> Iterator[Part]:
        """Yield the predictions in a form that no file format or row order changes, for a board's fingerprint."""

    def take(self, items: Rows) -> Self:
        """Keep some of the items, in the order given."""
        return replace(self, **{name: _take(values, items) for name, values in self._by_item().items()})

    def prepare(self, threads: int) -> "Answers":
        """Return what the metrics get. Work that all metrics and slices share belongs here."""
        return self

    def bounds_of(self, spec: MetricSpec) -> tuple[float, float]:
        """Return a metric's range, which may depend on the kind of answers."""
        return spec.info.bounds

    def as_arrays(self, spec: MetricSpec) -> tuple[np.ndarray, np.ndarray]:
        """Return gold and the predictions as a custom metric gets them. By default, the fields of these names."""
        sides = self._by_item()
        return _as_array(sides["gold"]), _as_array(sides["predicted"])

    def sort_keys(self, credits: Callable[[], np.ndarray | None]) -> Iterator[np.ndarray]:
        """Yield all that a metric can see of each item. Items that have no ids are sorted by it.

        `credits` works out each item's own value, if the metric is a mean of those.
        """
        for values in map(_as_array, self._by_item().values()):
            yield np.array(list(map(str, values))) if values.dtype == object else values

    def class_counts(self) -> ClassCounts:
        return {}

    def label_pairs(self) -> LabelPairs | None:
        return None

    def _by_item(self) -> dict[str, Any]:
        named = ((field.name, getattr(self, field.name)) for field in fields(self) if field.name not in self.shared)
        return {name: values for name, values in named if values is not None}


def _take(values: Any, items: Rows) -> Any:
    if isinstance(values, np.ndarray):
        return values[items]
    if isinstance(values, pa.Array):
        return arrow.take(values, items)
    if isinstance(values, list):
        return [values[item] for item in items]
    raise TypeError(f"A {type(values).__name__} has no entry for each item. List its field in `shared`.")


def _as_array(values: Any) -> np.ndarray:
    if isinstance(values, np.ndarray):
        return values
    return np.fromiter(values.to_pylist() if isinstance(values, pa.Array) else values, object)
