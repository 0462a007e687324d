"""Define the compiled loops. Each visits items one by one, and carries a whole block of replicates in its lanes.

Callers allocate the results: a kernel that allocates takes much longer to compile.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Flags, Floats
from benchgate.stats.jit import inline, kernel
from benchgate.stats.lanes import lanes_of, load, prefetch, store
from benchgate.stats.statistic import Weights

CHUNK = 128  # items whose weights sum to 16 bits, and whose pairs to 31
_AHEAD = 32  # items between asking for a row of weights and using it
_STRETCH = 1024  # items in a subtotal. One long sum would drift by more than 1e-12.
_WARM_STEPS, _MOST_STEPS = 8, 100
_LAST_STEP = 1e-6  # in log odds. Newton's method then leaves an error of about its square


@inline
def _fetch(table: NDArray[Any], rows: Codes, item: int) -> Any:
    prefetch(table, rows[min(item + _AHEAD, len(rows) - 1)])
    return load(table, rows[item])


@inline
def _total(weights: Weights, units: Codes, start: int, stop: int) -> Any:
    total = lanes_of(0, np.int32)
    for item in range(start, stop):
        total += _fetch(weights, units, item)
    return total


@kernel
def tally(weights: Weights, units: Codes, bins: Codes, totals: NDArray[np.int32]) -> None:
    """Add each item's weights to its bin's row of `totals`."""
    for item in range(len(units)):
        store(totals, bins[item], load(totals, bins[item]) + load(weights, units[item]))


@kernel
def weighted_sum(weights: Weights, units: Codes, values: Floats, sums: Floats) -> None:
    """Σw into the first row of `sums`, and Σw·value into the second."""
    count = lanes_of(0, np.int32)
    total = lanes_of(0, np.float64)
    for start in range(0, len(units), _STRETCH):
        subtotal = lanes_of(0, np.float64)
        for item in range(start, min(start + _STRETCH, len(units))):
            weight = lanes_of(load(weights, units[item]), np.int32)
            count += weight
            subtotal += lanes_of(weight, np.float64) * values[item]
        total += subtotal
    store(sums, 0, lanes_of(count, np.float64))
    store(sums, 1, total)


@kernel
def ordered_pairs(
    weights: Weights,
    negatives: Codes,
    positives: Codes,
    chunks: Codes,
    above: Codes,
    running: NDArray[np.uint16],
    sums: Floats,
) -> None:
    """Sum the weight of positives, of negatives, and of the pairs in which the negative scores higher.

    Within a chunk of the ranking, negatives leave their running totals for the positives to look up. So no branch
    depends on an item's class, and the sums fit small integers.
    """
    all_positives = lanes_of(0, np.int32)
    all_negatives = lanes_of(0, np.int32)
    pairs = lanes_of(0, np.float64)
    for chunk in range(len(chunks)):
        first = chunks[chunk, 0]
        passed = lanes_of(0, np.uint16)
        for item in range(first, chunks[chunk, 1]):
            passed += _fetch(weights, negatives, item)
            store(running, item - first + 1, passed)
        found = lanes_of(0, np.uint16)
        inside = lanes_of(0, np.int32)
        for item in range(chunks[chunk, 2], chunks[chunk, 3]):
            weight = _fetch(weights, positives, item)
            found += weight
            inside += lanes_of(weight, np.int32) * load(running, above[item] - first)
        pairs += lanes_of(found, np.float64) * all_negatives + inside
        all_positives += found
        all_negatives += passed
    store(sums, 0, lanes_of(all_positives, np.float64))
    store(sums, 1, lanes_of(all_negatives, np.float64))
    store(sums, 2, pairs)


@kernel
def tied_pairs(weights: Weights, negatives: Codes, positives: Codes, ties: Codes, sums: Floats) -> None:
    """Sum the weight of the pairs that share a score."""
    pairs = lanes_of(0, np.float64)
    for tie in range(len(ties)):
        found = _total(weights, positives, ties[tie, 2], ties[tie, 3])
        pairs += lanes_of(found, np.float64) * _total(weights, negatives, ties[tie, 0], ties[tie, 1])
    store(sums, 0, pairs)


@kernel
def precisions(weights: Weights, negatives: Codes, positives: Codes, steps: Codes, sums: Floats) -> None:
    """Sum the weight of positives, and the precision at each of them."""
    all_positives = lanes_of(0, np.int32)
    seen = lanes_of(0, np.int32)
    total = lanes_of(0, np.float64)
    for step in range(len(steps)):
        found = _total(weights, positives, steps[step, 2], steps[step, 3])
        all_positives += found
        seen += found + _total(weights, negatives, steps[step, 0], steps[step, 1])
        # The tiny term turns 0/0 into 0, and is lost in any other count.
        total += lanes_of(found, np.float64) * all_positives / (lanes_of(seen, np.float64) + 1e-300)
    store(sums, 0, lanes_of(all_positives, np.float64))
    store(sums, 1, total)


@kernel
def midranks(weights: Weights, units: Codes, edges: Codes, ranks: NDArray[np.int32], sums: Floats) -> None:
    """Twice the mean rank of each group of ties, and last the total weight. `sums[0]` gets their sum of squares.

    That sum is Σ size·below·through over the groups: no term is negative, and all are zero for a constant.
    """
    below = lanes_of(0, np.int32)
    squares = lanes_of(0, np.float64)
    for group in range(len(edges) - 1):
        size = _total(weights, units, edges[group], edges[group + 1])
        through = below + size
        store(ranks, group, below + through)
        squares += lanes_of(size, np.float64) * below * through
        below = through
    store(ranks, len(edges) - 1, below)
    store(sums, 0, squares)


@kernel
def rank_products(
    weights: Weights, units: Codes, edges: Codes, partners: Codes, ranks: NDArray[np.int32], sums: Floats
) -> None:
    """Rank the other side as `midranks` does. `sums[1]` gets its squares, and `sums[2]` the products of both."""
    centre = load(ranks, len(ranks) - 1)
    below = lanes_of(0, np.int32)
    squares = lanes_of(0, np.float64)
    products = lanes_of(0, np.float64)
    for group in range(len(edges) - 1):
        size = lanes_of(0, np.int32)
        partner_ranks = lanes_of(0, np.float64)
        for item in range(edges[group], edges[group + 1]):
            weight = lanes_of(_fetch(weights, units, item), np.int32)
            size += weight
            partner_ranks += lanes_of(weight, np.float64) * (_fetch(ranks, partners, item) - centre)
        through = below + size
        products += partner_ranks * (below + through - centre)
        squares += lanes_of(size, np.float64) * below * through
        below = through
    store(sums, 1, squares)
    store(sums, 2, products)


@kernel
def logistic_fit(counts: Floats, x: Floats, outcomes: Flags, fit: Floats) -> None:
    """Move `fit` to the likeliest intercept and slope by Newton's method, or to NaN if x separates the outcomes."""
    least_hit = least_miss = np.inf
    most_hit = most_miss = -np.inf
    for item in range(len(x)):
        if outcomes[item]:
            least_hit, most_hit = min(least_hit, x[item]), max(most_hit, x[item])
        else:
            least_miss, most_miss = min(least_miss, x[item]), max(most_miss, x[item])
    intercept, slope = fit[0], fit[1]
    fit[0] = fit[1] = np.nan
    if least_hit >= most_miss or least_miss >= most_hit:
        return
    reach = max(most_hit, most_miss, -least_hit, -least_miss)
    for step in range(_MOST_STEPS):
        if step == _WARM_STEPS:  # Newton's method can run away from a poor start, and hardly ever does from zero
            intercept = slope = 0.0
        score = score_x = curve = curve_x = curve_xx = 0.0
        for item in range(len(x)):
            p = 1 / (1 + math.exp(-intercept - slope * x[item]))
            residual, variance = counts[item] * (outcomes[item] - p), counts[item] * p * (1 - p)
            score, score_x = score + residual, score_x + residual * x[item]
            curve, curve_x = curve + variance, curve_x + variance * x[item]
            curve_xx += variance * x[item] * x[item]
        tilt = (curve * score_x - curve_x * score) / (curve * curve_xx - curve_x * curve_x)
        shift = (score - curve_x * tilt) / curve
        intercept, slope = intercept + shift, slope + tilt
        if abs(shift) + abs(tilt) * reach < _LAST_STEP:
            fit[0], fit[1] = intercept, slope
            return
