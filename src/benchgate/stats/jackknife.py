"""Leaving units out: one at a time where that is cheap, and otherwise a part of the scheme at a time."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Floats, Rows
from benchgate.stats.influence import Influence, Spread, spread_of
from benchgate.stats.scheme import Scheme
from benchgate.stats.statistic import LANES, Statistic, Weights

_ONE_BY_ONE = 1024  # the most units that are each a part of their own
_PARTS = 256  # beyond that: an eighth of the cost of 2,000 replicates, and the standard error to 4%


class Jackknife:
    """One scheme's parts. All statistics on the scheme share them, so that their shifts can be combined."""

    def __init__(self, scheme: Scheme) -> None:
        self._scheme = scheme
        self._count = scheme.units if scheme.units <= _ONE_BY_ONE else _PARTS
        if scheme.block:  # runs of rows, short enough to follow the dependence between blocks
            self._count = min(scheme.units, 2 * _PARTS, 8 * math.ceil(scheme.units / scheme.block))
        self.batches = math.ceil(self._count / LANES)

    @cached_property
    def _part_of(self) -> Rows:
        units = np.arange(self._scheme.units)
        if self._scheme.block or self._count == self._scheme.units:
            return units * self._count // self._scheme.units
        # Scrambled, because a regular pattern could line up with the data and hide its variance.
        bits = units.astype(np.uint64) + np.uint64(self._scheme.key)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            bits = (bits ^ (bits >> 31)) * np.uint64(multiplier)
        return (bits >> 40).astype(np.int64) % self._count

    def fill(self, batch: int, out: Weights) -> None:
        """Weights of 1, except that each lane leaves out one part."""
        out.fill(1)
        units = np.flatnonzero(self._part_of // LANES == batch)
        out[units, self._part_of[units] % LANES] = 0

    def census(self, units: Codes) -> Influence:
        """Count what a statistic touches, which under a slice or an exclusion is not the whole scheme."""
        if not self._scheme.grouped:
            touched = np.zeros(self._scheme.units, np.bool_)
            touched[units] = True
            groups = int(np.count_nonzero(touched))
            return Influence(items=len(units), groups=groups, effective=groups)
        sizes = np.bincount(units // (self._scheme.block or 1))
        effective = len(units) ** 2 / max(1, int((sizes * sizes).sum()))
        return Influence(items=len(units), groups=int(np.count_nonzero(sizes)), effective=effective)

    def by_shortcut(self, statistic: Statistic, value: float, census: Influence) -> tuple[Influence, Spread] | None:
        """From the statistic's own formula for leaving out an item, if it has one and items are the units."""
        if self._scheme.clustered or (not self._scheme.block and census.groups < census.items):
            return None
        if (left_out := statistic.leave_one_out()) is None:
            return None
        shifts, parts = left_out - value, self._part_of[statistic.units]
        influence = self._influence(census, parts, np.bincount(parts, shifts, self._count))
        finest = influence if self._scheme.block or influence.shifts is None else replace(census, shifts=shifts)
        return influence, spread_of({self._scheme: finest})

    def by_parts(self, units: Codes, value: float, census: Influence, left_out: Floats) -> tuple[Influence, Spread]:
        """From the statistic's values under all batches of `fill`."""
        influence = self._influence(census, self._part_of[units], left_out[: self._count] - value)
        return influence, spread_of({self._scheme: influence})

    def _influence(self, census: Influence, parts: Rows, shifts: NDArray[Any]) -> Influence:
        held = np.zeros(self._count, np.bool_)
        held[parts] = True
        return replace(census, shifts=np.where(held, shifts, np.nan)) if np.isfinite(shifts[held]).all() else census
