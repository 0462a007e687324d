"""Unwrap and align phases, which are only known up to whole turns."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Flags, Floats

TURN = 2 * math.pi
_ONE_TURN_AS_PRINTED = 1.01 * TURN  # ±3.15 is still a wrapped phase


def wrapped(phase: Floats) -> Floats:
    return phase - TURN * np.rint(phase / TURN)


def phase_residuals(reference: Floats, predicted: Floats) -> Floats:
    """Predicted − reference, within ±π of their mean offset. Neither a constant nor whole turns change it."""
    difference = wrapped(predicted - reference)
    offset = math.atan2(np.sin(difference).sum(), np.cos(difference).sum())
    return wrapped(difference - offset)


def is_locked(residuals: Floats) -> Flags:
    """Within a quarter turn, a phase is much nearer to one turn than to the next. Half of all guesses get so near."""
    return np.abs(residuals) < TURN / 4


def unwrapped_reference(phase: Floats, computed: Floats, times: NDArray[Any] | None) -> Floats:
    """Unwrap a gold phase column, from the first evidence that leaves no doubt about its whole turns."""
    residuals = phase_residuals(computed, phase)
    if is_locked(residuals).all():
        shifts = computed + residuals - phase  # whole turns, plus the offset
        turns: Floats = np.rint((shifts - shifts[0]) / TURN)
        return phase + TURN * turns
    if np.ptp(phase) > _ONE_TURN_AS_PRINTED:
        return phase
    if times is not None:
        order = np.argsort(times, kind="stable")
        if is_locked(wrapped(np.diff(phase[order]))).all():
            return np.unwrap(phase[order])[np.argsort(order)]
    # Otherwise the circle is cut where the phases leave their widest gap.
    ascending = np.sort(phase)
    last = ascending[np.argmax(np.diff(ascending, append=ascending[0] + TURN))]
    return np.where(phase > last, phase - TURN, phase)
