"""Hold each item's samples, reduced to what the metrics need."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from benchgate.arrays import Floats
from benchgate.core.errors import InputError
from benchgate.datasets.answers import Answers
from benchgate.datasets.sketch import Part, measured
from benchgate.plan import MetricSpec
from benchgate.tasks.base import HUMAN

TOTALS = ("scores", "samples", "passes", "squares")


@dataclass(frozen=True, kw_only=True)
class Scores(Answers):
    shared = ("is_share", "human_is_share")

    scores: Floats  # the mean over the item's samples
    samples: Floats  # 0 for an item that counts as wrong for want of any
    passes: Floats  # the samples that score 1, or NaN if one scores neither 0 nor 1
    squares: Floats  # about the item's mean
    human: Floats | None = None  # NaN where no person has scored the item
    is_share: bool = False  # every item's score is from 0 to 1, and not only a slice's
    human_is_share: bool = False

    @classmethod
    def of(cls, totals: dict[str, Floats], human: Floats | None = None) -> Self:
        return cls(
            scores=totals["scores"],
            samples=totals["samples"],
            passes=totals["passes"],
            squares=totals["squares"],
            human=human,
            is_share=are_shares(totals["scores"]),
            human_is_share=human is not None and are_shares(human),
        )

    def bounds_of(self, spec: MetricSpec) -> tuple[float, float]:
        is_share = self.human_is_share if spec.info.needs == HUMAN else self.is_share
        return (0.0, 1.0) if is_share else spec.info.bounds

    def canonical(self) -> Iterator[Part]:
        yield measured("scores", self.scores, np.zeros(len(self.scores)))


def totals_of(items: np.ndarray, values: Floats, count: int) -> dict[str, Floats]:
    """Reduce samples to their `count` items, whatever their order. A sample that is NaN is left out."""
    scored = ~np.isnan(values)
    items, values = items[scored], values[scored]
    samples = np.bincount(items, minlength=count).astype(np.float64)
    if samples.max(initial=0) > 1:
        order = np.argsort(values, kind="stable")  # so that sums round alike
        items, values = items[order], values[order]
    scores = np.bincount(items, values, count) / np.maximum(samples, 1)
    passes = np.bincount(items, np.where((values == 0) | (values == 1), values, np.nan), count)
    squares = np.bincount(items, np.square(values - scores[items]), count)
    return dict(zip(TOTALS, (scores, samples, passes.astype(np.float64), squares.astype(np.float64)), strict=True))


def means_of(items: np.ndarray, values: Floats, count: int) -> Floats:
    """Return each item's mean score, or NaN if it has none."""
    totals = totals_of(items, values, count)
    return np.where(totals["samples"] > 0, totals["scores"], np.nan)


def are_shares(values: Floats) -> bool:
    return not ((values < 0) | (values > 1)).any()


def require_a_wrong_score(name: str, values: Floats, higher_is_better: bool) -> None:
    if not (higher_is_better and are_shares(values)):
        raise InputError(
            f"{name}: `missing: wrong` counts a missing score as 0, which is the worst only for scores from 0 to 1 "
            "where higher is better. Fill in the worst score yourself, or score the items `common` to all models."
        )
