"""Notice times that compare without fault, and yet seem to be counted in different ways."""

import numpy as np

from benchgate.arrays import Flags, Rows
from benchgate.leakage.splitting import SplitPair, size_of
from benchgate.leakage.times import Instants, Timeline
from benchgate.plan.leakage import NANOSECONDS

# Where the dates of recent decades fall when they are written as numbers. No two ranges meet.
_COUNTS = {
    "years": (1950, 2100),
    "days since 1970": (12_000, 23_000),  # as R and Spark count dates
    "a spreadsheet's days": (25_569, 73_051),
    "YYYYMM": (195_001, 210_012),
    "YYYYMMDD": (19_500_101, 21_001_231),
    "Unix seconds": (3e8, 4.1e9),
    "YYYYMMDDhhmm": (1.95e11, 2.11e11),
    "Unix milliseconds": (3e11, 4.1e12),
    "YYYYMMDDhhmmss": (1.95e13, 2.11e13),
    "Unix microseconds": (3e14, 4.1e15),
    "Unix nanoseconds": (3e17, 4.1e18),
}
_DAY = NANOSECONDS["d"]
_MONTH = 31 * _DAY


def mixed_units(timeline: Timeline, rows: Flags, counts: Rows | None = None) -> str:
    """Describe the different units that these rows' times seem to be in, if they do."""
    moments = np.concatenate([timeline.starts[rows & timeline.has_start], timeline.ends[rows & timeline.has_end]])
    if timeline.is_calendar:
        found = _misread_epoch(moments)
    else:
        if counts is not None:
            counts = np.append(counts[rows & timeline.has_start], counts[rows & timeline.has_end])[moments > 0]
        found = _ways_of_counting(moments[moments > 0], counts)
    if len(found) < 2:
        return ""
    kinds = " and some like ".join(f"{name} ({timeline.texts(np.array([one]))[0]})" for name, one in found.items())
    return f"Some times look like {kinds}, so their order may be wrong. Write them all in one way."


def doubt(timeline: Timeline, pair: SplitPair) -> str:
    return timeline.doubt or mixed_units(timeline, pair.earlier | pair.later, pair.counts) or _same_day(timeline, pair)


def units_of(timeline: Timeline, moments: Instants) -> Rows:
    """Number the stretches that `mixed_units` tells apart, from 0, and give each moment its own."""
    ranges = [(0, 0), *([(0, _MONTH - 1)] if timeline.is_calendar else _COUNTS.values())]
    lows, highs = (np.sort(np.array(ends, moments.dtype)) for ends in zip(*ranges, strict=True))
    return np.searchsorted(lows, moments, "right") + np.searchsorted(highs, moments, "left")


def _ways_of_counting(numbers: Instants, counts: Rows | None) -> dict[str, float]:
    least, most = (numbers.min(), numbers.max()) if len(numbers) else (0, 0)
    ranges = {name: (low, high) for name, (low, high) in _COUNTS.items() if low <= most and least <= high}
    if len(ranges) < 2:
        return {}
    inside = {name: (numbers >= low) & (numbers <= high) for name, (low, high) in ranges.items()}
    # A count of steps runs through the ranges, and between.
    if sum(size_of(rows, counts) for rows in inside.values()) < 0.99 * size_of(numbers > 0, counts):
        return {}
    return {name: numbers[rows].min() for name, rows in inside.items() if rows.any()}


def _misread_epoch(instants: Instants) -> dict[str, float]:
    """Find Unix times that were converted with too fine a unit, which puts them all in January 1970."""
    early = (instants > 0) & (instants < _MONTH)
    others = instants[~early & (instants != 0)]
    if not early.any() or not len(others) or others.min() < 3650 * _DAY:
        return {}
    return {"Unix times read in the wrong unit": instants[early].min(), "real dates": others.min()}


def _same_day(timeline: Timeline, pair: SplitPair) -> str:
    """Notice a split that has only dates, and whose last day holds the next one's first times."""
    ends, starts = timeline.ends[pair.earlier & timeline.has_end], timeline.starts[pair.later & timeline.has_start]
    if not timeline.is_calendar or timeline.may_touch or not len(starts) or not len(ends):
        return ""
    last = int(ends.max())
    if not last < int(starts.min()) < last + _DAY or ends.min() == last or ((last - ends) % _DAY).any():
        return ""
    earlier, later = pair.names
    return f"{earlier} has dates with no time of day, and {later} starts on the last of them, so the two may overlap."
