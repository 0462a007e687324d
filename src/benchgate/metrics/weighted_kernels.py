"""Define the compiled loops for items that have sampling weights, here called masses. See kernels.py."""

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Floats
from benchgate.stats.jit import kernel
from benchgate.stats.lanes import lanes_of, load, store
from benchgate.stats.statistic import LANES, Weights

_ROUNDING = 1e-12


@kernel
def tally(weights: Weights, units: Codes, bins: Codes, masses: Floats, totals: Floats) -> None:
    """Add each item's mass, as often as it is drawn, to its bin's row of `totals`."""
    for item in range(len(units)):
        drawn = lanes_of(load(weights, units[item]), np.float64)
        store(totals, bins[item], load(totals, bins[item]) + drawn * masses[item])


@kernel
def areas(weights: Weights, units: Codes, edges: Codes, positives: Floats, negatives: Floats, sums: Floats) -> None:
    """Sum the mass of positives, of negatives and of rightly ordered pairs, and the precision at each positive.

    Items come from the highest score down, and `edges` bound those that share one.
    """
    found = lanes_of(0, np.float64)
    passed = lanes_of(0, np.float64)
    pairs = lanes_of(0, np.float64)
    precisions = lanes_of(0, np.float64)
    for step in range(len(edges) - 1):
        hits = lanes_of(0, np.float64)
        others = lanes_of(0, np.float64)
        for item in range(edges[step], edges[step + 1]):
            drawn = lanes_of(load(weights, units[item]), np.float64)
            hits += drawn * positives[item]
            others += drawn * negatives[item]
        pairs += others * (found + hits * 0.5)
        found += hits
        passed += others
        precisions += hits * found / (found + passed + 1e-300)  # the tiny term turns 0/0 into 0
    store(sums, 0, found)
    store(sums, 1, passed)
    store(sums, 2, pairs)
    store(sums, 3, precisions)


@kernel
def quantile_places(
    weights: Weights, units: Codes, masses: Floats, q: float, totals: Floats, places: NDArray[np.int64]
) -> None:
    """Count the sorted items before the running mass reaches the share q, and before it passes that share."""
    for item in range(len(units)):
        store(totals, 0, load(totals, 0) + lanes_of(load(weights, units[item]), np.float64) * masses[item])
    for item in range(len(units)):
        store(totals, 1, load(totals, 1) + lanes_of(load(weights, units[item]), np.float64) * masses[item])
        for lane in range(LANES):
            total, running = totals[0, lane], totals[1, lane]
            places[0, lane] += (running < (q - _ROUNDING) * total) | (running == 0)
            places[1, lane] += (running <= (q + _ROUNDING) * total) & (running < total)
