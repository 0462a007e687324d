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
from benchgate.stats.scheme import Scheme
from benchgate.stats.statistic import LANES, Weights

_MOST = 255  # a unit is drawn more often with probability below 1e-470, and then the kernels raise
_COUNTS = 12  # a higher Poisson count is rarer than 32 random bits can express
_SHORTFALL = 3.0  # standard deviations by which the Poisson total is aimed below the number of units
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_u32, _u64 = np.uint32, np.uint64


def draw(scheme: Scheme, batch: int, out: Weights) -> None:
    """Fill `out` with the weights of the LANES replicates from `batch * LANES` on."""
    key, first = _u64(scheme.key), batch * LANES
    if scheme.block and scheme.block > 1:
        _moving_blocks(key, first, min(scheme.block, scheme.units), out.reshape(-1))
    else:
        state, totals = np.empty(4 * LANES, np.uint32), np.zeros(LANES, np.uint32)
        _multinomial(key, first, _thresholds(scheme.units), state, totals, out.reshape(-1))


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
    key: np.uint64,
    first: int,
    thresholds: NDArray[np.int32],
    state: NDArray[np.uint32],
    totals: NDArray[np.uint32],
    cells: NDArray[np.uint8],
) -> None:
    units = cells.size // LANES
    for lane in range(LANES):
        for word in range(4):
            state[word * LANES + lane] = _u32(_hash(_hash(key, first + lane), word))
    limits = (
        thresholds[0], thresholds[1], thresholds[2], thresholds[3], thresholds[4], thresholds[5],
        thresholds[6], thresholds[7], thresholds[8], thresholds[9], thresholds[10], thresholds[11],
    )  # fmt: skip
    for unit in range(units):
        for lane in range(LANES):
            # One step of xoshiro128+, whose high bits decide the comparisons.
            a, b, c, d = state[lane], state[LANES + lane], state[2 * LANES + lane], state[3 * LANES + lane]
            bits = np.int32(a + d)
            c, d = _u32(c ^ a), _u32(d ^ b)
            state[lane] = a ^ d
            state[LANES + lane] = b ^ c
            state[2 * LANES + lane] = c ^ _u32(b << _u32(9))
            state[3 * LANES + lane] = _u32(d << _u32(11)) | _u32(d >> _u32(21))
            count = _u32(0)
            for limit in limits:
                count = _u32(count + _u32(bits > limit))
            totals[lane] += count
            cells[_u64(unit * LANES + lane)] = count
    for lane in range(LANES):
        lacking = units - np.int64(totals[lane])
        if lacking < 0:  # one lane in a thousand overshoots, and is drawn the plain way
            lacking = np.int64(units)
            for unit in range(units):
                cells[unit * LANES + lane] = 0
        seed = _hash(key, first + lane)
        for number in range(lacking):
            cell = _u64(_below(_hash(seed, 4 + number), units) * LANES + lane)
            if cells[cell] == _MOST:
                raise OverflowError("a unit was drawn more often than its weight can hold")
            cells[cell] += 1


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
