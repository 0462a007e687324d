"""Check that each split ends before the next one starts."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.leakage.keys import Keys
from benchgate.leakage.overlap import Overlap
from benchgate.leakage.splitting import SplitPair
from benchgate.plan.leakage import NANOSECONDS, Time, parse_duration
from benchgate.tables.arrow import strings
from benchgate.tables.table import Table

Instants: TypeAlias = NDArray[Any]  # int64 nanoseconds in UTC, or float64 for plain numbers

_UNIT_NAMES = {"d": "day", "h": "hour", "min": "minute", "s": "second"}


@dataclass(frozen=True)
class Timeline:
    """Hold when each row starts and ends."""

    starts: Instants
    has_start: Flags
    ends: Instants
    has_end: Flags
    is_calendar: bool
    gap: int | float
    may_touch: bool  # a later row may start at the very time at which an earlier one ends

    def overlap(self, pair: SplitPair) -> Overlap:
        earlier, later = np.flatnonzero(pair.earlier & self.has_end), np.flatnonzero(pair.later & self.has_start)
        is_comparable = bool(len(earlier) and len(later))
        end = self.ends[earlier].max().item() if is_comparable else 0
        limit = end + self.gap  # a Python number, which cannot overflow
        starts = self.starts[later]
        affected = later[(starts < limit if self.may_touch else starts <= limit) & is_comparable]
        boundary = int(np.count_nonzero(self.starts[affected] == limit))
        return Overlap(
            later=self._keys(affected, self.starts),
            earlier=self._keys(earlier[self.ends[earlier] == end], self.ends),
            matches=np.zeros(len(affected), np.int32),
            empty_rows=int(np.count_nonzero(pair.earlier) + np.count_nonzero(pair.later)) - len(earlier) - len(later),
            is_comparable=is_comparable,
            boundary_rows=boundary,
            remark=self._remark(pair, end, starts.min().item(), len(affected), boundary) if is_comparable else "",
        )

    def reaching(self, start: float) -> Flags:
        """Flag the rows that end too late to precede a split that starts at this time."""
        ends, start = (self.ends, start - self.gap) if self.is_calendar else (self.ends + self.gap, start)
        return self.has_end & (ends > start if self.may_touch else ends >= start)

    def _keys(self, rows: Rows, moments: Instants) -> Keys:
        distinct, codes = np.unique(moments[rows], return_inverse=True)
        return Keys(rows, codes.astype(np.int32), strings(self.texts(distinct)), len(moments))

    def _remark(self, pair: SplitPair, end: float, start: float, rows: int, boundary: int) -> str:
        last, first = self.texts(np.array([end, start], self.starts.dtype))
        text = f"{pair.names[0]} ends at {last} and {pair.names[1]} starts at {first}"
        if start < end:
            text += f": a leak of {self._length(end - start)}"
        elif self.gap:
            text += f", {self._length(start - end)} later, with a declared gap of {self._length(self.gap)}"
        text += f". {boundary:,} of the {rows:,} on the boundary itself." if boundary else "."
        if rows and rows == boundary and self.ends is not self.starts:
            text += " If a window stops short of its end, set `end_exclusive: true`."
        return text

    def texts(self, moments: Instants) -> list[str]:
        if not self.is_calendar:
            return [repr(moment).removesuffix(".0") for moment in moments.tolist()]
        texts = np.datetime_as_string(moments.astype("datetime64[ns]")).tolist()
        return [text.rstrip("0").rstrip(".") + "Z" for text in texts]

    def _length(self, amount: float) -> str:
        if not self.is_calendar:
            return f"{amount:.6g}"
        unit = next((unit for unit in _UNIT_NAMES if amount >= NANOSECONDS[unit]), "s")
        number = f"{amount / NANOSECONDS[unit]:,.6g}"
        return f"{number} {_UNIT_NAMES[unit]}{'' if number == '1' else 's'}"


def read_timelines(table: Table, time: Time) -> dict[tuple[str, ...], Timeline]:
    """Read the rows' own times, and then their feature windows, each under the columns that name the check."""
    times = {
        column: table.times(
            table.require(column, "leakage.time"), format=time.format, timezone=time.timezone, setting="leakage.time"
        )
        for column in time.columns
    }
    filled = {column: found for column, found in times.items() if found.present.any()}
    if len({found.is_calendar for found in filled.values()}) > 1:
        dates, numbers = (next(c for c in filled if filled[c].is_calendar == side) for side in (True, False))
        raise InputError(
            f"{table.name}: {quoted(dates)} holds dates and {quoted(numbers)} plain numbers. In `leakage.time`, "
            "`end` and `feature_end` are points in time like `start`, not lengths: write them alike."
        )
    if len({found.has_zone for found in filled.values()}) > 1:
        aware, naive = (next(c for c in filled if filled[c].has_zone == side) for side in (True, False))
        raise InputError(
            f"{table.name}: the times in {quoted(aware)} name their zone, and those in {quoted(naive)} do not. "
            "Say which zone they are in with `leakage.time.timezone`."
        )
    start = times[time.start]
    gap = _gap(table, time, start.is_calendar) if time.start in filled else 0

    def until(column: str | None) -> Timeline:
        ends, has_end = start.values, start.present
        if column in filled:
            end = filled[column]
            # A window with no end still reaches as far as its start.
            ends, has_end = np.where(end.present, end.values, start.values), end.present | start.present
        may_touch = time.end_exclusive and column in filled
        return Timeline(start.values, start.present, ends, has_end, start.is_calendar, gap, may_touch)

    own = until(time.end)
    _refuse_backward_windows(table, time, own)
    timelines: dict[tuple[str, ...], Timeline] = {(time.start, time.end) if time.end else (time.start,): own}
    if time.feature_end:
        features = times[time.feature_end]
        timelines[time.feature_end,] = Timeline(
            start.values, start.present, features.values, features.present, start.is_calendar, gap, time.end_exclusive
        )
    return timelines


def _gap(table: Table, time: Time, is_calendar: bool) -> int | float:
    span = parse_duration(time.gap or "0")
    if span.amount and span.has_unit != is_calendar:
        holds, fix = (
            ("dates", "Give it a unit, such as `7d`")
            if is_calendar
            else (
                "plain numbers",
                "Write it as a bare number in the column's own unit, or set `format` if they are dates",
            )
        )
        raise InputError(
            f"{table.name}: {quoted(time.start)} holds {holds}, and `leakage.time.gap` is {quoted(time.gap)}. {fix}."
        )
    return round(span.amount) if is_calendar else float(span.amount)


def _refuse_backward_windows(table: Table, time: Time, timeline: Timeline) -> None:
    backward = np.flatnonzero(timeline.has_start & (timeline.ends < timeline.starts))
    problems = Problems(table.name)
    problems.add(
        "backward_windows",
        f"{quoted(time.end)} is earlier than {quoted(time.start)}",
        count=len(backward),
        examples=(table.place(int(row)) for row in backward),
        fix="Mend these rows, or swap `start` and `end` in `leakage.time`.",
    )
    problems.raise_any()
