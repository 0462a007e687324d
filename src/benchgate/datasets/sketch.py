"""Summarise answers item by item, so that a board can tell copies and near-duplicates."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Floats

_WIDEST = 8
_JITTER = 0.01  # of the numbers' own spread: smaller changes cannot disguise a probe
_SHARE_OF_ERRORS = 0.25
_SINGLE_PRECISION_FROM = 1e-4
CODE_BITS = 40  # sums of thousands of codes stay exact in a double


@dataclass(frozen=True, eq=False)
class Sketch:
    """One kind of answer, such as labels or class scores, on one split of one task."""

    values: Floats  # a row for each item
    tolerance: Floats  # for each column: a smaller change leaves the item as it was
    errors: int  # how many items these answers get wrong

    @classmethod
    def exact(cls, codes: Floats, errors: int) -> Self:
        return cls(codes.reshape(len(codes), 1), np.zeros(1), errors)

    @classmethod
    def numeric(cls, values: NDArray[Any], errors: int, finest: float = math.inf) -> Self:
        columns = values.reshape(len(values), -1).astype(np.float64)
        if columns.shape[1] > _WIDEST:
            columns = columns @ np.random.default_rng(0).standard_normal((columns.shape[1], _WIDEST))
        # Quantiles, since a probe's one huge value would inflate a standard deviation.
        low, high = np.quantile(columns, [0.05, 0.95], axis=0)
        return cls(columns, np.minimum(_JITTER * (high - low), finest), errors)

    def is_same(self, other: "Sketch") -> bool:
        return np.array_equal(self.values, other.values)

    def is_probe_of(self, earlier: "Sketch", distance: float) -> bool:
        """Tell whether this differs from an earlier sketch in only a few answers.

        Two good models agree on nearly everything, but not on their errors: so the bar falls with those.

        Only the earlier answers' errors count. They have been scored; the new ones' would make a refusal an oracle.
        """
        if self.values.shape != earlier.values.shape or not (distance and earlier.errors):
            return False
        changed = np.count_nonzero((np.abs(self.values - earlier.values) > earlier.tolerance).any(axis=1))
        return bool(changed <= math.ceil(min(distance * len(self.values), _SHARE_OF_ERRORS * earlier.errors)))


@dataclass(frozen=True)
class Part:
    """`content` depends on no single gold value, or the duplicate check would answer questions about it."""

    name: str
    content: list[NDArray[Any]]
    sketch: Sketch | None = None


def measured(name: str, predicted: Floats, reference: Floats) -> Part:
    """Sketch numeric predictions.

    A model that is good to the fourth digit keeps all of its digits, since its rivals differ only further down.
    """
    error = float(np.median(np.abs(predicted - reference)))
    is_coarse = error >= _SINGLE_PRECISION_FROM * np.median(np.abs(predicted))
    content = single_precision(predicted) if is_coarse else predicted + 0.0
    errors = int(np.count_nonzero(predicted != reference))
    return Part(name, [content], Sketch.numeric(predicted, errors, finest=error / 10))


def single_precision(values: NDArray[Any]) -> NDArray[Any]:
    """Single precision survives a trip through Parquet or a workbook. Adding zero turns −0 into 0."""
    fraction, exponent = np.frexp(values.astype(np.float64))
    rounded: Floats = np.ldexp(fraction.astype(np.float32).astype(np.float64), exponent)  # with a double's range
    return rounded + 0.0


def class_codes(classes: tuple[str, ...]) -> Floats:
    """Hash each class to a number that follows from its name alone."""
    digests = (hashlib.sha256(name.encode()).digest()[: CODE_BITS // 8] for name in classes)
    return np.array([int.from_bytes(digest) + 1 for digest in digests], np.float64)
