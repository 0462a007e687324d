"""What is known of a quantity before any replicate is drawn. It decides which interval the quantity gets."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Rows
from benchgate.stats.influence import Influence, Spread
from benchgate.stats.intervals import Pair
from benchgate.stats.scheme import Scheme
from benchgate.stats.statistic import ClassMean, Form

FEW_GROUPS = 30
RARE_CLASS = 15


@dataclass(frozen=True, kw_only=True)
class Basis:
    value: float
    bounds: Pair
    influences: Mapping[Scheme, Influence]
    spread: Spread
    form: Form | None = None
    smooth: bool = True
    paired: bool = False  # a difference between like quantities on the same units
    parts_approximate: tuple[bool, ...] = ()  # for an aggregate, whether each part warned of its own interval

    @property
    def items(self) -> int:
        return sum(influence.items for influence in self.influences.values())

    @property
    def groups(self) -> int:
        return sum(influence.groups for influence in self.influences.values())

    @property
    def grouped(self) -> bool:
        return any(scheme.grouped for scheme in self.influences)

    @property
    def is_unbounded(self) -> bool:
        return math.isinf(self.bounds[1] - self.bounds[0])

    @property
    def in_blocks(self) -> bool:
        return any(scheme.block for scheme in self.influences)

    @property
    def scarcest(self) -> tuple[Scheme, Influence]:
        return min(self.influences.items(), key=lambda entry: entry[1].effective)

    @property
    def has_few_groups(self) -> bool:
        scheme, influence = self.scarcest
        return scheme.grouped and influence.effective < FEW_GROUPS and self.spread.dof < FEW_GROUPS

    @property
    def supports(self) -> Rows:
        """The size of each class that the quantity is a mean over, if it is one."""
        return self.form.supports[self.form.supports > 0] if isinstance(self.form, ClassMean) else np.empty(0, np.int64)

    @property
    def may_lose_classes(self) -> bool:
        """Rows of one cluster may all share a class, and then count as one."""
        rows_per_draw = self.items / self.groups if self.scarcest[0].clustered else 1
        return bool((self.supports < RARE_CLASS * rows_per_draw).any())
