"""Handle values that wrap around, such as angles and hours of the day."""

import math

import numpy as np

from benchgate.arrays import Floats

_DEGREES = (90, 180, 360)
_MOST_TURNS = 2


def wrapped(differences: Floats, period: float) -> Floats:
    """Take the shorter way round, from −period / 2 up to period / 2. A small difference keeps all its digits."""
    rest = np.fmod(differences, period)
    return np.select([rest >= period / 2, rest < -period / 2], [rest - period, rest + period], rest)


def unit_warning(values: Floats, period: float, subject: str) -> str | None:
    """Say so if the values seem to be in another unit than the period."""
    largest = float(np.abs(values[np.isfinite(values)]).max(initial=0.0))
    if period in _DEGREES and 0 < largest <= 1.01 * math.tau:
        return (
            f"{subject} all lie within ±2π, so they may be radians, yet `period` is {period:g}. If they are, convert "
            "them to degrees, or set `period: 6.283185307179586` for radians on both sides."
        )
    if largest > _MOST_TURNS * period:
        return (
            f"{subject} reach {largest:g}, over twice the `period` of {period:g}, and were wrapped. Check that both "
            "are in one unit, and not degrees against radians."
        )
    return None
