"""Values for regression that are finite, and yet too large to square and sum."""

import numpy as np

from benchgate.arrays import Flags, Floats

TOO_LARGE = "larger in size than 1e100"
FIX = "It may stand for infinity or for no value. Give the real number."


def too_large(values: Floats) -> Flags:
    return np.isfinite(values) & (np.abs(values) > 1e100)
