"""Check that each split ends before the next one starts, and that no row's features look ahead."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Codes, Flags, Rows, dense
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.leakage.keys import Keys
from benchgate.leakage.overlap import Overlap
from benchgate.leakage.splitting import SplitPair
from benchgate.plan.leakage import NANOSECONDS, Time, parse_duration
from benchgate.tables.arrow import strings
from benchgate.tables.series import SeriesKeys, read_series
from benchgate.tables.table import Table
from benchgate.tables.times import Times

Instants: TypeAlias = NDArray[Any]  # int64 nanoseconds in UTC, or plain numbers

_UNIT_NAMES = {"d": "day", "h": "hour", "min": "minute", "s": "second"}
_LATEST = 2**63 - 1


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
    series: SeriesKeys | None = None  # under `by`
    own: "Timeline | None" = None  # the rows' own windows, if these are their features'
    doubt: str = ""  # why the times may have been misread
    telling: tuple[int, ...] = ()  # the rows that decided how the times were read

    def overlap(self, pair: SplitPair) -> Overlap:
        series = self.series.codes if self.series else np.zeros(len(self.starts), np.int32)
        has_end, has_start = self.has_end & (series >= 0), self.has_start & (series >= 0)
        earlier, later = np.flatnonzero(pair.earlier & has_end), np.flatnonzero(pair.later & has_start)
        empty_rows = pair.size(pair.earlier & ~has_end | pair.later & ~has_start)
        is_comparable = bool(len(earlier) and len(later))

        last_rows = self.last_rows(earlier, series)
        later = later[last_rows[series[later]] >= 0]  # a series that is new in the later split has no past to leak
        partners = last_rows[series[later]]
        starts, limits = self.starts[later], self._after_gap(self.ends[partners])
        is_early = starts < limits if self.may_touch else starts <= limits
        affected, boundary = later[is_early], int(np.count_nonzero(is_early & (starts == limits)))
        leaking, matches = dense(series[affected])
        sources = earlier[np.isin(series[earlier], leaking)] if len(leaking) else earlier[:0]
        sources = sources[self.ends[sources] == self.ends[last_rows][series[sources]]]
        codes = np.searchsorted(leaking, series[sources]).astype(np.int32)
        remark = "no series is in both."
        if len(later):
            margins = starts.astype(np.float64) - limits
            closest = np.flatnonzero(margins == margins.min())
            worst = closest[np.lexsort((starts[closest], series[later[closest]]))[0]]
            remark = self._remark(pair, int(partners[worst]), int(later[worst]), len(affected), boundary)
        return Overlap(
            later=self._keys(affected, self.starts),
            earlier=Keys(sources, codes, strings(self.texts(self.ends[last_rows[leaking]])), len(series)),
            matches=matches,
            empty_rows=empty_rows,
            is_comparable=is_comparable,
            boundary_rows=boundary,
            remark=remark,
        )

    def looking_ahead(self) -> Flags:
        """Flag the rows whose features draw on times after their own end."""
        if self.own is None:
            return np.zeros(len(self.starts), bool)
        return self.has_end & self.has_start & (self.ends > self.own.ends)

    def look_ahead(self, pair: SplitPair) -> Overlap:
        """Compare each row of one split, which is both sides of `pair`, with itself."""
        own = self.own or self
        dated = pair.later & self.has_end & own.has_end
        affected = np.flatnonzero(dated & self.looking_ahead())
        codes = np.arange(len(affected), dtype=np.int32)
        lead = (self.ends[affected] - own.ends[affected]).max(initial=0).item()
        return Overlap(
            later=self._keys(affected, self.ends),
            earlier=Keys(affected, codes, strings(self.texts(own.ends[affected])), len(dated)),
            matches=codes,
            empty_rows=pair.size(pair.later & ~dated),
            is_comparable=bool(dated.any()),
            remark=f", by up to {self._length(lead)}" if len(affected) else "",
        )

    def last_rows(self, rows: Rows, series: Codes) -> Rows:
        """Find for each series a row that ends last among these, or -1."""
        last_rows = np.full(series.max() + 1, -1)
        if len(rows):
            codes, ends = series[rows], self.ends[rows]
            latest = np.full(len(last_rows), ends.min())
            np.maximum.at(latest, codes, ends)
            is_last = ends == latest[codes]
            last_rows[codes[is_last]] = rows[is_last]
        return last_rows

    def _after_gap(self, ends: Instants) -> Instants:
        if ends.dtype.kind == "f" or isinstance(self.gap, float):
            return ends + self.gap if self.gap else ends
        gap = min(self.gap, _LATEST)
        limits: Instants = np.minimum(ends, _LATEST - gap) + gap  # the sum must not overflow
        return limits

    def reaching(self, start: float) -> Flags:
        """Flag the rows that end too late to precede a split that starts at this time."""
        ends, start = (self.ends, start - self.gap) if self.is_calendar else (self.ends + self.gap, start)
        return self.has_end & (ends > start if self.may_touch else ends >= start)

    def _keys(self, rows: Rows, moments: Instants) -> Keys:
        distinct, codes = np.unique(moments[rows], return_inverse=True)
        return Keys(rows, codes.astype(np.int32), strings(self.texts(distinct)), len(moments))

    def _remark(self, pair: SplitPair, earlier: int, later: int, rows: int, boundary: int) -> str:
        end, start = self.ends[earlier].item(), self.starts[later].item()
        last, first = self.texts(np.array([end, start], self.starts.dtype))
        text = f"{pair.names[0]} ends at {last} and {pair.names[1]} starts at {first}"
        if self.series:
            name = quoted(self.series.name(self.series.codes[later]))
            text = f"each series is checked on its own, and at worst, in {name}, {text}"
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
    if len({found.is_duration for found in filled.values()}) > 1:
        lengths, numbers = (next(c for c in filled if filled[c].is_duration == side) for side in (True, False))
        raise InputError(
            f"{table.name}: {quoted(lengths)} holds durations and {quoted(numbers)} plain numbers. Write them alike."
        )
    start = times[time.start]
    gap = _gap(table, time, start) if time.start in filled else 0
    series = read_series(table, time.by, "leakage.time.by") if time.by else None
    doubt = next((found.doubt for found in times.values() if found.doubt), "")
    telling = tuple(row for found in times.values() for row in found.telling)

    def until(column: str | None) -> Timeline:
        ends, has_end = start.values, start.present
        if column in filled:
            end = filled[column]
            # A window with no end still reaches as far as its start.
            ends, has_end = np.where(end.present, end.values, start.values), end.present | start.present
        may_touch = time.end_exclusive and column in filled
        return Timeline(
            start.values, start.present, ends, has_end, start.is_calendar, gap, may_touch, series, None, doubt, telling
        )

    own = until(time.end)
    _refuse_backward_windows(table, time, own)
    timelines: dict[tuple[str, ...], Timeline] = {(time.start, time.end) if time.end else (time.start,): own}
    if time.feature_end:
        features = times[time.feature_end]
        timelines[time.feature_end,] = replace(
            own, ends=features.values, has_end=features.present, may_touch=time.end_exclusive, own=own
        )
    return timelines


def _gap(table: Table, time: Time, start: Times) -> int | float:
    span = parse_duration(time.gap or "0")
    if span.amount and span.has_unit != (has_unit := start.is_calendar or start.is_duration):
        holds, fix = (
            ("dates" if start.is_calendar else "durations", "Give it a unit, such as `7d`")
            if has_unit
            else (
                "plain numbers",
                "Write it as a bare number in the column's own unit, or set `format` if they are dates",
            )
        )
        raise InputError(
            f"{table.name}: {quoted(time.start)} holds {holds}, and `leakage.time.gap` is {quoted(time.gap)}. {fix}."
        )
    if start.is_duration:
        return float(span.amount / NANOSECONDS["s"])
    return round(span.amount) if start.values.dtype.kind == "i" else float(span.amount)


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
