"""Define what resampling needs from a metric: its value under given weights."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Floats, Rows

LANES = 64

# How often each resampled unit is drawn: C-contiguous, (units, LANES), one replicate to a column.
Weights: TypeAlias = NDArray[np.uint8]


@dataclass(frozen=True)
class Proportion:
    """Mark a statistic as a mean of zeros and ones."""

    successes: int
    trials: int


@dataclass(frozen=True)
class Overlap:
    """Mark a statistic as one class's F1. `union` counts the items that gold or the model puts in the class."""

    hits: int
    union: int


@dataclass(frozen=True)
class TwoClasses:
    """Mark a statistic as an AUC, which is only as sure as its smaller class allows."""

    sizes: tuple[int, int]  # how many items the positives, and the negatives, are worth


@dataclass(frozen=True)
class Placements(TwoClasses):
    """Mark an AUC as a plain one. Each item holds the share of the other class that it is rightly ordered against."""

    positives: Floats
    negatives: Floats
    items: tuple[Codes, Codes]  # which item each of the positives, and of the negatives, is


@dataclass(frozen=True)
class ClassMean:
    """Mark a statistic as a mean over classes with these numbers of items."""

    supports: NDArray[np.int64]
    binomial: bool = False  # each class's score is the share of its own items that are right
    counted: bool = False  # each class's score counts right and wrong answers
    runs_high: bool = False  # a small class tends to score above its true value


@dataclass(frozen=True)
class OrderStatistics:
    """Mark a statistic as the q-quantile of these values."""

    ascending: Floats
    q: float
    units: Codes  # of each value


@dataclass(frozen=True)
class Inflated:
    """Mark a statistic as one that noise raises by up to `bias`, as it does a sum of absolute values."""

    bias: float
    se: float = math.inf  # that the bias assumes. If the design makes the real one larger, the bias grows with it


Form: TypeAlias = Proportion | Overlap | TwoClasses | ClassMean | OrderStatistics | Inflated


@dataclass(frozen=True)
class Grain:
    """Say how coarsely a score moves: `trials` rows, such as those of its smallest class, decide `span` of it."""

    span: float
    trials: float

    def reach(self) -> float:
        """Return about how far the score could be off if none of those rows showed any variation."""
        return self.span * 4 / (self.trials + 4)


@dataclass(kw_only=True)
class Statistic(ABC):
    """Evaluate a metric on one model's answers. It must be safe to call from several threads."""

    # The fields with an entry for each item, if they are all that `evaluate` reads and it can take 32-bit weights.
    by_item: ClassVar[tuple[str, ...]] = ()

    units: Codes  # the resampled unit of each scored item, which is its row of the weights
    items: Rows | None = None  # if `units` are those of only some items that its builder got: which, in order
    bounds: tuple[float, float] = (-math.inf, math.inf)
    form: Form | None = None  # structure that allows a better interval
    trials: float | None = None  # for a score of counts, how many rows decide it, unless its form tells
    credits: bool = False  # a mean of each item's credit, from 0 to 1
    undefined: str = "the metric is undefined on these rows"  # the reason to give if the value is NaN
    exact: bool = False  # the value does not depend on the sample, so it has no sampling error
    smooth: bool = True  # False for quantiles, whose jackknife is inconsistent
    costly: bool = False  # evaluated in Python, a replicate at a time, so none is drawn on speculation
    weights: Floats | None = None  # the items' sampling weights, which `evaluate` has applied
    warnings: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    @abstractmethod
    def evaluate(self, weights: Weights) -> Floats:
        """Return the value under each column of weights, and NaN where it is undefined."""

    def weighted(self, weights: Floats) -> "Statistic | None":
        """Return the statistic under sampling weights, for a class that metrics/weighted.py does not know."""
        return None

    def smoothed(self) -> "Statistic":
        """Return a statistic that varies as this one does and that, unlike a quantile, can be jackknifed."""
        return self

    def leave_one_out(self) -> Floats | None:
        """Return the value without each item in turn, if a formula gives it. Only called when items are the units."""
        return None

    def item_values(self) -> Floats | None:
        """Return each item's number, if the statistic is their mean."""
        return None

    def item_keys(self) -> list[np.ndarray]:
        """Return columns in which items are equal only if one can stand for the other. With none, nothing is merged."""
        return [getattr(self, name) for name in self.by_item]

    def merged(self, items: Rows) -> "Statistic":
        """Return the statistic of these items as its units, each to be weighted by all those that it stands for."""
        kept = {name: getattr(self, name)[items] for name in self.by_item}
        return replace(self, units=np.arange(len(items), dtype=np.int32), **kept)

    def count_trials(self) -> float | None:
        """Return how many independent trials the score is worth, going by its counts alone."""
        if isinstance(self.form, ClassMean):
            supports = self.form.supports[self.form.supports > 0]
            return len(supports) ** 2 / float((1 / supports).sum()) if len(supports) else None
        if isinstance(self.form, Proportion):
            return self.form.trials
        return self.form.union if isinstance(self.form, Overlap) else self.trials

    def grain(self) -> Grain | None:
        """Return the grain of a score that counts right and wrong answers."""
        if isinstance(self.form, ClassMean):
            supports = self.form.supports[self.form.supports > 0]
            return Grain(1 / len(supports), int(supports.min())) if self.form.counted else None
        span, trials = self.bounds[1] - self.bounds[0], self.count_trials()
        return Grain(span if math.isfinite(span) else 1.0, trials) if trials else None
