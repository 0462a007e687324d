"""Read gold as a panel: every series' observations, once each and in order of time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchgate.arrays import Codes, Flags, Floats, Rows
from benchgate.core.errors import EXAMPLES_SHOWN, InputError, Problems, Remarks, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.durations import gold_values
from benchgate.datasets.fill_values import check_fill_values
from benchgate.datasets.reader import reader_of
from benchgate.tables import arrow
from benchgate.tables.cells import as_text
from benchgate.tables.series import SeriesKeys, read_series
from benchgate.tables.table import Table
from benchgate.tables.times import Times
from benchgate.tasks.time_series.history import seasonal_scales
from benchgate.tasks.time_series.spec import SERIES, TimeSeriesTask
from benchgate.tasks.time_series.steps import Clock, count_steps, whole_steps

_NO_VALUE = r"(?i)^\s*(?:na|nan|n/a|null|none)?\s*$"


@dataclass(frozen=True, kw_only=True)
class Panel:
    """One scored split with its past. A place is an index into its observations."""

    series: SeriesKeys  # of the dataset's rows
    moments: Times  # the distinct times, ascending
    keys: Rows  # ascending: series × number of moments + moment
    rows: Rows  # of the dataset
    values: Floats  # NaN where none was observed
    in_split: Flags
    kept: Flags  # in the split, and not excluded
    repeats: tuple[Rows, Rows]  # the rows that were left out, and the rows that stand for them

    @cached_property
    def scored(self) -> Flags:
        return self.kept & ~np.isnan(self.values)

    @cached_property
    def starts(self) -> Rows:
        """Each series' first place, and then the number of places."""
        return np.searchsorted(self.keys, np.arange(len(self.series.parts[0]) + 1) * len(self.moments.values))

    @cached_property
    def steps(self) -> Rows:
        return self._grid[0]

    def series_at(self, places: Rows) -> Codes:
        return (self.keys[places] // len(self.moments.values)).astype(np.int32)

    def times_at(self, places: Rows) -> np.ndarray:
        return np.take(self.moments.values, self.keys[places] % len(self.moments.values))

    def find(self, series: Codes, times: np.ndarray) -> Rows:
        """Find the place of each series' observation at a time, or -1."""
        places = self.history_ends(series, times) - 1
        return np.where((places >= self.starts[series]) & (self.times_at(places) == times) & (series >= 0), places, -1)

    def find_ahead(self, series: Codes, origins: np.ndarray | None, horizons: Rows) -> Rows:
        """Find the place of each series' observation so many steps after its origin, or -1."""
        wanted = self._origin_steps(series, origins) + horizons
        places = np.searchsorted(self.steps, wanted).clip(max=len(self.keys) - 1)
        return np.where((self.steps[places] == wanted) & (self.series_at(places) == series), places, -1)

    def history_ends(self, series: Codes, origins: np.ndarray | None) -> Rows:
        """Find the place after each history. With no origins, a history ends where the split begins."""
        if origins is None:
            own = np.append(np.flatnonzero(self.in_split), len(self.keys))
            return np.take(np.minimum(own[np.searchsorted(own, self.starts[:-1])], self.starts[1:]), series)
        moments = np.searchsorted(self.moments.values, origins, "right")
        return np.searchsorted(self.keys, series.astype(np.int64) * len(self.moments.values) + moments)

    def horizons(self, places: Rows, origins: np.ndarray | None) -> Rows:
        """Count the steps from each origin to its forecast's time. A part of a step counts as one."""
        ahead = self.steps[places] - self._origin_steps(self.series_at(places), origins)
        return ahead if origins is None else np.where(self.times_at(places) > origins, ahead.clip(1), ahead.clip(max=0))

    def scales(self, series: Codes, origins: np.ndarray | None, season: int) -> tuple[Floats, Floats]:
        return seasonal_scales(self.values, self.steps, self.starts[series], self.history_ends(series, origins), season)

    def gaps(self) -> Rows:
        """Find the values that follow a gap in their series."""
        if self.steps[-1] == len(self.steps) and not np.isnan(self.values).any():
            return self.rows[:0]
        observed = np.flatnonzero(~np.isnan(self.values))
        before = np.flatnonzero(np.diff(self.steps[observed]) > 1)
        return np.extract(
            self.series_at(observed[before]) == self.series_at(observed[before + 1]), observed[before + 1]
        )

    def spell(self, times: np.ndarray) -> list[str]:
        if not self.moments.is_calendar:
            return [repr(time).removesuffix(".0") for time in times.tolist()]
        texts: list[str] = np.datetime_as_string(times.astype("datetime64[ns]"), unit="auto").tolist()
        return texts

    def describe(self, places: Rows, origins: np.ndarray | None = None) -> list[str]:
        """Name the first few forecasts or observations, for a message."""
        places = places[:EXAMPLES_SHOWN]
        made = (
            [""] * len(places) if origins is None else [f" from {text}" for text in self.spell(origins[: len(places)])]
        )
        named = zip(self.series_at(places), self.spell(self.times_at(places)), made, strict=True)
        return [f"{quoted(self.series.name(code))} at {time}{origin}" for code, time, origin in named]

    @cached_property
    def _clock(self) -> Clock:
        return Clock.of(self.moments.values, is_calendar=self.moments.is_calendar)

    @cached_property
    def _grid(self) -> tuple[Rows, Floats]:
        readings = self._clock.read(self.moments.values)[self.keys % len(self.moments.values)]
        return count_steps(readings, self.starts)

    def _origin_steps(self, series: Codes, origins: np.ndarray | None) -> Rows:
        """Find the last step that had ended at each origin, which may lie in a gap or before the series."""
        ends = self.history_ends(series, origins)
        has_past = ends > self.starts[series]
        nearest = (ends - has_past).clip(max=len(self.keys) - 1)
        if origins is None:
            return np.take(self.steps, nearest) - ~has_past
        elapsed = self._clock.read(origins) - self._clock.read(self.times_at(nearest))
        following = ends.clip(max=len(self.keys) - 1)
        reached: Rows = self.steps[nearest] + whole_steps(elapsed, self._grid[1][series])
        np.minimum(reached, self.steps[following] - 1, out=reached, where=ends < self.starts[series + 1])
        return reached


def series_columns(task: TimeSeriesTask, gold: Table) -> tuple[str, ...]:
    return task.series or ((SERIES,) if gold.find(SERIES) else ())


def read_times(task: TimeSeriesTask, table: Table, column: str) -> Times:
    return table.times(column, format=task.time.format, timezone=task.time.timezone, setting="time")


def is_blank(table: Table, column: str, rows: Rows) -> Flags:
    """Flag the cells that say that there is no value."""
    cells = as_text(arrow.take(table.raw(column), rows))
    return ~arrow.present(cells) | arrow.matches(cells, _NO_VALUE)


def read_panel(dataset: Dataset, task: TimeSeriesTask, scored: Rows, remarks: Remarks) -> Panel:
    """Read the split whose `scored` rows these are, and the rows that can be its past."""
    table, splits = dataset.table, dataset.splits(task.split_column)
    time_column, target = table.require(task.time.column, "time"), table.require(task.target[0], "target")
    own = splits.codes[scored[0]]
    is_rolling = bool(task.rolling_origin)
    is_past = [name not in task.scored_splits and (is_rolling or at < own) for at, name in enumerate(splits.names)]
    is_past[own] = True
    rows = np.flatnonzero(np.array(is_past)[splits.codes])
    is_scored = np.zeros(len(table), bool)
    is_scored[scored] = True

    series = read_series(table, series_columns(task, table), "series")
    times = read_times(task, table, time_column)
    for what, is_empty in (("The series", series.codes < 0), (quoted(time_column), ~times.present)):
        empty, fix = (
            rows[is_empty[rows]] if is_empty.any() else rows[:0],
            "Fill it in, or remove the row if it is a note or a total.",
        )
        remarks.problems.add(
            "empty_values", f"{what} is empty", fix=fix, examples=map(table.place, empty), count=len(empty)
        )
    values = _observed(task, table, target, rows, is_scored & (not is_rolling), remarks)
    remarks.problems.raise_any()
    if np.isnan(values[is_scored[rows]]).all():
        raise InputError(f"{table.name}: {quoted(target)} has no value in {quoted(splits.names[own])}. Check `target`.")

    moment, distinct = arrow.encode_sorted(arrow.take(arrow.from_numpy(times.values), rows))
    moments = Times(arrow.to_numpy(distinct), np.ones(len(distinct), bool), times.is_calendar, times.has_zone)
    del times
    keys = series.codes[rows] * np.int64(len(distinct))
    keys += moment
    del moment
    if (keys[1:] < keys[:-1]).any():
        order = np.argsort(keys, kind="stable")
        keys, rows, values = keys[order], rows[order], values[order]
    repeats = (rows[:0], rows[:0])
    if (is_repeat := keys[1:] == keys[:-1]).any():
        order = np.lexsort((splits.codes[rows] != own, ~is_scored[rows], np.isnan(values), keys))  # the first stays
        rows, values, is_first = rows[order], values[order], np.append(True, ~is_repeat)
        firsts = np.flatnonzero(is_first)[np.cumsum(is_first) - 1]
        _refuse_two_values(table, target, rows, firsts, np.abs(values - values[firsts]) > 0, remarks.problems)
        repeats = (rows[~is_first], rows[firsts[~is_first]])
        keys, rows, values = keys[is_first], rows[is_first], values[is_first]
    panel = Panel(
        series=series,
        moments=moments,
        keys=keys,
        rows=rows,
        values=values,
        in_split=(splits.codes == own)[rows],
        kept=is_scored[rows],
        repeats=repeats,
    )
    _warn_of_gaps(panel, remarks)
    return panel


def _observed(task: TimeSeriesTask, table: Table, target: str, rows: Rows, required: Flags, remarks: Remarks) -> Floats:
    """Read the rows' values. A row that needs none may be empty, or have a label that `exclude` names, such as -999."""
    has_value = np.ones(len(rows), bool)
    if labels := [label for exclusion in task.exclude for label in exclusion.labels if label.strip()]:
        has_value &= ~np.logical_or.reduce([*reader_of(task).rows_labelled(table, labels)])[rows]
    found = Problems(table.name)
    values = gold_values(task, table, target, rows, found)
    if found.found or labels:
        doubtful = np.flatnonzero(np.isnan(values) & ~required[rows])
        has_value[doubtful[is_blank(table, target, rows[doubtful])]] = False
        values[~has_value] = np.nan
        observed = gold_values(task, table, target, rows[has_value], remarks.problems)
        check_fill_values(task, table, target, rows[has_value], observed, remarks, is_gold=True)
    else:
        check_fill_values(task, table, target, rows, values, remarks, is_gold=True)
    return values


def _refuse_two_values(table: Table, target: str, rows: Rows, firsts: Rows, differs: Flags, problems: Problems) -> None:
    pairs = zip(table.cite(target, rows[firsts[differs]]), table.cite(target, rows[differs]), strict=True)
    problems.add(
        "repeated_ids",
        "There are two values for one series and time",
        fix="Keep one. If they are different series, name all the columns that tell them apart in `series`, "
        "or keep some rows with the file's `where`.",
        examples=map(" and ".join, pairs),
        count=int(differs.sum()),
    )
    problems.raise_any()


def _warn_of_gaps(panel: Panel, remarks: Remarks) -> None:
    if len(gaps := panel.gaps()):
        count = len(np.unique(panel.series_at(gaps)))
        hint = "" if panel.moments.is_calendar else " If these numbers are dates, give `time` a `format`."
        remarks.warn(
            f"there are gaps in time in {count:,} series, such as before {' and '.join(panel.describe(gaps[:2]))}. "
            f"Horizons count the steps that are missing, and scales use only values that are a `season` apart.{hint}"
        )
