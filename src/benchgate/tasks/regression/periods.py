"""Handle values that wrap around, such as angles and hours of the day."""

import math

import numpy as np

from benchgate.arrays import Floats

_DEGREES = (90, 180, 360)
_MOST_TURNS = 2
_CIRCLES = {360.0: "360", math.tau: "6.283185307179586"}
_NEAR_THE_CUT = 0.1  # of a turn


def wrapped(differences: Floats, period: float) -> Floats:
    """Take the shorter way round, from −period / 2 up to period / 2. A small difference keeps all its digits."""
    rest = np.fmod(differences, period)
    return np.select([rest >= period / 2, rest < -period / 2], [rest - period, rest + period], rest)


def likely_period(values: Floats) -> float | None:
    """Return the full turn, in degrees or radians, that the values nearly fill and do not leave."""
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    for turn in _CIRCLES:
        lowest = -turn / 2 if low < 0 else 0.0
        if low >= 1.01 * lowest and high <= lowest + 1.01 * turn and high - low > (1 - 2 * _NEAR_THE_CUT) * turn:
            return turn
    return None


def wrap_warning(gold: Floats, predicted: Floats) -> str | None:
    """Say so if a task with no period has errors of nearly a whole turn, and fewer of any other large size."""
    if len(gold) != len(predicted) or not (turn := likely_period(gold)):
        return None
    turns = np.abs(predicted - gold) / turn
    whole = np.count_nonzero(np.abs(turns - 1) < _NEAR_THE_CUT)
    if whole <= np.count_nonzero(turns > 0.5) / 2:
        return None
    return (
        f"{whole:,} of the errors are near {turn:.3g}, as those of angles are where they wrap around. If these are "
        f"angles, set `period: {_CIRCLES[turn]}`."
    )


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
