"""Draw bootstrap weights. Replicate b has a generator of its own, seeded by hashing the scheme's key with b.

Scattering n draws over n units costs a cache miss each. Instead every unit gets an independent Poisson count, which
vectorises, at a rate a little below 1. Given their total, such counts are multinomial, and so they remain when the few
draws that are lacking are scattered on top. The result is the multinomial bootstrap, not a Poisson approximation to it.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from benchgate.stats.jit import inline, kernel
from benchgate.stats.lanes import any_above, lanes_of, load, store, where_above
from benchgate.stats.scheme import Scheme
from benchgate.stats.statistic import LANES, Weights

_MOST = 255  # a unit is drawn more often with probability below 1e-470, and then the kernels raise
_COUNTS = 12  # a higher Poisson count is rarer than 32 random bits can express
_USUAL_COUNTS = 5  # 26 units in 27 have no higher count in any lane
_SHORTFALL = 3.0  # standard deviations by which the Poisson total is aimed below the number of units
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_u32, _u64 = np.uint32, np.uint64


def draw(scheme: Scheme, batch: int, out: Weights) -> None:
    """Fill `out` with the weights of the LANES replicates from `batch * LANES` on."""
    key, first = _u64(scheme.key), batch * LANES
    if scheme.block and scheme.block > 1:
        _moving_blocks(key, first, min(scheme.block, scheme.units), out.reshape(-1))
    else:
        _multinomial(key, first, _thresholds(scheme.units), np.empty((4, LANES), np.uint32), out)


@lru_cache(maxsize=64)
def _thresholds(units: int) -> NDArray[np.int32]:
    """Tabulate the Poisson distribution function, on the scale of signed 32-bit integers."""
    rate = max(0.0, 1 - _SHORTFALL / math.sqrt(units))
    shares = np.cumsum([math.exp(-rate) * rate**count / math.factorial(count) for count in range(_COUNTS)])
    return np.array(np.rint(shares * 2**32) - 2**31 - 1, np.int32)


@inline
def _hash(seed: np.uint64, counter: int) -> np.uint64:
    """Return output number `counter` of SplitMix64."""
    bits = seed + _u64(counter + 1) * _GOLDEN
    bits = (bits ^ (bits >> _u64(30))) * _u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> _u64(27))) * _u64(0x94D049BB133111EB)
    return bits ^ (bits >> _u64(31))


@inline
def _below(bits: np.uint64, limit: int) -> np.int64:
    """Return the top word of bits × limit, which is uniform below a 32-bit limit to one part in 2⁶⁴."""
    high, low = bits >> _u64(32), bits & _u64(0xFFFFFFFF)
    return np.int64((high * _u64(limit) + (low * _u64(limit) >> _u64(32))) >> _u64(32))


@kernel
def _multinomial(
    key: np.uint64, first: int, thresholds: NDArray[np.int32], state: NDArray[np.uint32], weights: Weights
) -> None:
    units = len(weights)
    for lane in range(LANES):
        for word in range(4):
            state[word, lane] = _u32(_hash(_hash(key, first + lane), word))
    a, b, c, d = load(state, 0), load(state, 1), load(state, 2), load(state, 3)
    total = lanes_of(0, np.int32)
    for unit in range(units):
        # One step of xoshiro128+, whose high bits decide the comparisons.
        bits = lanes_of(a + d, np.int32)
        c, d = c ^ a, d ^ b
        a, b, c, d = a ^ d, b ^ c, c ^ (b << 9), (d << 11) ^ (d >> 21)
        count = lanes_of(0, np.int32)
        for below in range(_USUAL_COUNTS):
            count = where_above(bits, thresholds[below], below + 1, count)
        if any_above(bits, thresholds[_USUAL_COUNTS]):
            for below in range(_USUAL_COUNTS, _COUNTS):
                count = where_above(bits, thresholds[below], below + 1, count)
        total += count
        store(weights, unit, lanes_of(count, np.uint8))
    store(state, 0, lanes_of(total, np.uint32))
    for lane in range(LANES):
        _scatter(_hash(key, first + lane), units - int(state[0, lane]), lane, weights)


@inline
def _scatter(seed: np.uint64, lacking: int, lane: int, weights: Weights) -> None:
    units = len(weights)
    if lacking < 0:  # one lane in a thousand overshoots, and is drawn the plain way
        lacking = units
        for unit in range(units):
            weights[unit, lane] = 0
    for number in range(lacking):
        drawn = _u64(_below(_hash(seed, 4 + number), units))
        if weights[drawn, lane] == _MOST:
            raise OverflowError("a unit was drawn more often than its weight can hold")
        weights[drawn, lane] += 1


@kernel
def _moving_blocks(key: np.uint64, first: int, length: int, cells: NDArray[np.uint8]) -> None:
    """Draw blocks that wrap around the end, so that all units are equally likely. The last is cut to fit."""
    units = cells.size // LANES
    for cell in range(cells.size):
        cells[cell] = 0
    # Mark where each block starts and stops; the running sum of the marks, modulo 256, is the weight.
    for lane in range(LANES):
        seed = _hash(key, first + lane)
        for filled in range(0, units, length):
            start = _below(_hash(seed, filled), units)
            stop = start + min(length, units - filled)
            cells[start * LANES + lane] += 1
            if stop >= units:
                cells[lane] += 1
                stop -= units
            cells[stop * LANES + lane] -= 1
    total = _u64(0)
    for cell in range(LANES, cells.size):
        cells[_u64(cell)] += cells[_u64(cell - LANES)]
    for cell in range(cells.size):
        total += _u64(cells[cell])
    if total != _u64(cells.size):
        raise OverflowError("a unit was drawn more often than its weight can hold")
