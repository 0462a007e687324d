"""Find where a smooth, rising function crosses zero. Importing scipy.optimize would slow every job's start."""

from collections.abc import Callable

_CLOSE = 1e-12
_MOST_STEPS = 100


def crossing(function: Callable[[float], float], guess: float, most: float) -> float | None:
    """Search from 0, where the function is negative, up to `most`. Return None if it is still negative there."""
    low, high = 0.0, min(guess, most)
    below, above = function(low), function(high)
    while above < 0:
        if high == most:
            return None
        low, below, high = high, above, min(2 * high, most)
        above = function(high)
    for _ in range(_MOST_STEPS):  # false position, by the Pegasus rule. `high` is the latest point, on either side
        if abs(above) <= _CLOSE or abs(high - low) <= _CLOSE * high:
            break
        middle = high - above * (high - low) / (above - below)
        found = function(middle)
        low, below = (high, above) if (found < 0) != (above < 0) else (low, below * above / (above + found))
        high, above = middle, found
    return high
