"""Read a file of forecasts, long or wide, and find each one's observation."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from benchgate.arrays import Floats, Rows, dense
from benchgate.core.errors import listed, quoted
from benchgate.datasets.columns import check_not_gold_file
from benchgate.datasets.durations import predicted_values
from benchgate.datasets.join import EXCLUDED, EXTRA, OTHER_SPLITS, SPLIT_HINT, Join, read_latencies
from benchgate.datasets.units import closures
from benchgate.tables import arrow, names
from benchgate.tables.series import read_series
from benchgate.tables.times import Times
from benchgate.tasks.time_series.answers import Forecasts
from benchgate.tasks.time_series.columns import ORIGIN_NAMES, TARGET_TIME_NAMES, ValueColumns, value_columns
from benchgate.tasks.time_series.levels import MEDIAN, as_level
from benchgate.tasks.time_series.panel import Panel, is_blank, read_times, series_columns
from benchgate.tasks.time_series.spec import POINTS, QUANTILES, TimeSeriesTask
from benchgate.tasks.time_series.wide import melt, step_columns, with_series

_POINT = 0.0  # the level of a row that holds a point forecast among rows of quantiles
_ROUNDING = 1e-2  # by this share, a copy of gold may differ from it unremarked


@dataclass(frozen=True)
class _Items:
    """One split's forecasts in a file, in order of series, origin and time."""

    places: Rows
    origins: np.ndarray | None
    rows: Rows  # the file's, of which a forecast has several if quantiles are rows
    item_of: Rows  # for each of those


class ForecastFile:
    """Every fault of the file goes to the join, and is raised once no more can be found."""

    def __init__(self, join: Join) -> None:
        self.join, self.task = join, cast(TimeSeriesTask, join.gold.task)
        self.problems = join.remarks.problems
        self.panels: dict[str, Panel] = {split: join.gold.splits[split].truth for split in join.splits}
        self.series = series_columns(self.task, join.gold.dataset.table)
        self.time = join.table.find_any((self.task.time.column, *TARGET_TIME_NAMES)) or self.task.time.column
        self.horizons: Rows | None = None  # in place of times, where a wide file counts steps

    def read(self) -> dict[str, Forecasts]:
        self._lengthen()
        table, task = self.join.table, self.task
        times = [self.time] * (self.horizons is None)
        keys = {"series": self.series, "origin": [task.rolling_origin], "time": times}
        for key, wanted in keys.items():
            for name in (name for name in wanted if name and not table.find(name)):
                what = f"There is no column {quoted(name)}, which `{key}` names"
                self.join.report_columns(what, "Add it, or name it as the plan does.", "no_id_column")
        self.problems.raise_any()
        origins = self._times(task.origin) if task.origin and table.find(task.origin) else None
        if not task.origin and (column := table.find_any(ORIGIN_NAMES)):
            self.join.remarks.warn(f"{quoted(column)} was not read. If it holds the forecasts' origins, set `origin`.")
        found = self._places(origins)
        if origins is not None and not task.rolling:
            self._require_one_origin(found, origins)
            origins = None
        items = {split: self._items(split, places, origins) for split, places in found.items()}
        self.problems.raise_any()
        known = [table.find(name) for name in (*self.series, self.time, task.origin, task.quantile) if name]
        columns = value_columns(self.join, known, lambda column: self._is_gold(column, items))
        if columns is None or (
            columns.point and check_not_gold_file(self.join, columns.point, table.find(task.target[0]))
        ):
            return {}
        self._compare_outcomes(columns, items)
        return {split: self._forecasts(self.panels[split], own, columns) for split, own in items.items()}

    def _lengthen(self) -> None:
        """Melt a file that has steps for columns, in place of a column of times."""
        table, task = self.join.table, self.task
        if table.find(self.time):
            return
        keys = [table.find(name) for name in (*self.series, task.origin, task.quantile) if name]
        if columns := step_columns(table, keys):
            melted = melt(with_series(table, self.series), columns, task.prediction or names.PREDICTION)
            self.horizons = melted.counts if columns.are_counted else None
            self.join.table = melted.table if columns.are_counted else melted.with_times(self.time)
            if not len(melted.table):
                self.problems.add("empty_values", "Every step is empty", fix="Fill in the forecasts.")

    def _times(self, name: str) -> np.ndarray:
        table, gold = self.join.table, next(iter(self.panels.values())).moments
        column = table.require(name, "time")
        times = read_times(self.task, table, column)
        what = f"{quoted(column)} is empty"
        self.join.report("empty_values", what, "Fill it in.", column, np.flatnonzero(~times.present))
        if times.present.any() and _form(times) != _form(gold):
            fix = "Write them alike." if times.is_calendar != gold.is_calendar else "Give `time` a `timezone`."
            self.join.report_columns(f"{quoted(column)} holds {_form(times)}, and gold has {_form(gold)}", fix)
        self.problems.raise_any()
        return times.values

    def _places(self, origins: np.ndarray | None) -> dict[str, Rows]:
        """Find each row's scored observation in each split, or -1, and account for the rows that have none."""
        join, task = self.join, self.task
        series = read_series(join.table, self.series, "series").among(next(iter(self.panels.values())).series)
        times = self._times(self.time) if self.horizons is None else self.horizons
        stated = join.stated_splits() if task.real_split else None
        order = join.gold.dataset.splits(task.split_column).names
        found = {}
        is_known, is_excluded, scored_in = np.zeros(len(series), bool), np.zeros(len(series), bool), 0 * series
        for split, panel in ((split, part.truth) for split, part in join.gold.splits.items()):
            places = panel.find(series, times) if self.horizons is None else panel.find_ahead(series, origins, times)
            is_known |= (places >= 0) & ~(panel.kept[places] & ~panel.scored[places])
            if split in self.panels:
                is_own = (places >= 0) & (stated is None or stated == order.index(split))
                is_excluded |= is_own & panel.in_split[places] & ~panel.kept[places]
                found[split] = np.where(is_own & panel.scored[places], places, -1)
                scored_in += found[split] >= 0
        if scored_in.max() > 1:
            join.report_columns(f"The splits {listed(join.splits)} share series and times", SPLIT_HINT)
        join.ignored[EXCLUDED] += int((is_excluded & (scored_in == 0)).sum())
        join.ignored[OTHER_SPLITS] += int((is_known & ~is_excluded & (scored_in == 0)).sum())
        if task.extra == "ignore":
            join.ignored[EXTRA] += int((~is_known).sum())
        else:
            if self.series:
                fix = "Write it as in gold (007 is not 7), or set `extra: ignore`."
                unknown = np.flatnonzero(series < 0)
                join.report("unknown_ids", "A series is not in gold", fix, self.series[0], unknown)
            fix = "Check the times. To skip forecasts whose outcome is not known, set `extra: ignore`."
            column = self.time if self.horizons is None else task.prediction or names.PREDICTION
            unknown = np.flatnonzero(~is_known & (series >= 0))
            join.report("unknown_ids", "Gold has no value for a forecast's series and time", fix, column, unknown)
        return found

    def _require_one_origin(self, found: dict[str, Rows], origins: np.ndarray) -> None:
        column = self.join.table.require(self.task.origin or "", "origin")
        for split, places in found.items():
            panel, rows = self.panels[split], np.flatnonzero(places >= 0)
            series = panel.series_at(places[rows])
            others = rows[panel.history_ends(series, origins[rows]) != panel.history_ends(series, None)]
            what = f"{quoted(column)} is not where the series' history before {quoted(split)} ends"
            fix = "Forecast each series from there alone, or remove `rolling: false`."
            self.join.report("out_of_range", what, fix, column, others)
        self.problems.raise_any()

    def _items(self, split: str, places: Rows, origins: np.ndarray | None) -> _Items:
        panel, rows = self.panels[split], np.flatnonzero(places >= 0)
        if not len(rows):
            what = f"No forecast is for a scored value of {quoted(split)}"
            self.problems.add("missing_ids", what, fix="Check that this is the right file, and the task's `split`.")
            return _Items(rows, None, rows, rows)
        places, origins = places[rows], None if origins is None else origins[rows]
        item_of = number_items(panel, places, origins)
        firsts = np.empty(item_of.max() + 1, np.int64)
        firsts[item_of] = np.arange(len(rows))
        if origins is None and self.task.missing != "common":
            lacking = panel.scored.copy()
            lacking[places] = False
            self.problems.add(
                "missing_ids",
                "A scored value has no forecast",
                fix="Forecast each of them, or set `missing: common`. For a backtest, set `origin`.",
                examples=panel.describe(np.flatnonzero(lacking)),
                count=int(lacking.sum()),
            )
        return _Items(places[firsts], None if origins is None else origins[firsts], rows, item_of)

    def _is_gold(self, column: str, items: dict[str, _Items]) -> bool:
        values = self.join.table.numbers_or_nan(column)
        return all(
            np.allclose(values[own.rows], self.panels[split].values[own.places[own.item_of]], rtol=1e-6, atol=0)
            for split, own in items.items()
        )

    def _compare_outcomes(self, columns: ValueColumns, items: dict[str, _Items]) -> None:
        """Warn if the outcomes that stand beside the forecasts are not gold's, as after a transform or a revision."""
        table = self.join.table
        copy = table.find(self.task.target[0])
        if copy is None or copy == columns.point or self.task.units:
            return
        values = table.numbers_or_nan(copy)
        for split, own in items.items():
            panel, places = self.panels[split], own.places[own.item_of]
            theirs, ours = values[own.rows], panel.values[places]
            differing = np.flatnonzero(np.isfinite(theirs) & ~np.isclose(theirs, ours, rtol=_ROUNDING, atol=0))
            if len(differing):
                first = differing[0]
                self.join.remarks.warn(
                    f"{quoted(copy)} differs from gold in {len(differing):,} of {len(ours):,} rows, such as "
                    f"{theirs[first]:g} against {ours[first]:g} for {panel.describe(places[[first]])[0]}. Gold's "
                    "values were used. Check that the forecasts are on gold's scale, and for the same times."
                )

    def _forecasts(self, panel: Panel, items: _Items, columns: ValueColumns) -> Forecasts:
        task, cells = self.task, self._cells(items, columns)
        given = [level for level in cells if level != _POINT]
        levels = self._levels_needed(given)
        point = _POINT if _POINT in cells and (cells[_POINT][1] >= 0).any() else MEDIAN
        if POINTS in task.needs and point not in cells:
            self.join.report_columns("There is no point forecast, and no median to stand for it", "Add either.")
        self.problems.raise_any()

        def read(level: float) -> Floats:
            column, rows = cells[level]
            lacking = np.flatnonzero(rows < 0)
            self.problems.add(
                "missing_ids",
                "A forecast has no point value" if level == _POINT else f"A forecast lacks the quantile at {level:g}",
                fix="Give every forecast the same quantiles, or list those to score in the task's `levels`.",
                examples=panel.describe(
                    items.places[lacking], None if items.origins is None else items.origins[lacking]
                ),
                count=len(lacking),
            )
            values = predicted_values(self.join, column, rows[rows >= 0])
            return np.full(len(rows), np.nan) if len(lacking) else values

        series = panel.series_at(items.places)
        absolute, squared = panel.scales(series, items.origins, task.season)
        forecasts = Forecasts(
            gold=panel.values[items.places],
            predicted=read(point) if POINTS in task.needs else None,
            quantiles=np.column_stack([read(level) for level in levels]) if levels else None,
            levels=levels,
            series=series,
            names=panel.series.names,
            absolute_scale=absolute,
            squared_scale=squared,
            origin=items.origins,
            place=items.places,
            closures=closures(task),
        )
        if len(crossed := forecasts.crossed()):
            (first,) = panel.describe(
                items.places[crossed[:1]], None if items.origins is None else items.origins[crossed]
            )
            self.join.remarks.warn(
                f"the quantiles of {len(crossed):,} of {len(series):,} forecasts are crossed, such as those for "
                f"{first}. They were scored as given, and not sorted."
            )
        return replace(forecasts, latency=self._latency(items))

    def _cells(self, items: _Items, columns: ValueColumns) -> dict[float, tuple[str, Rows]]:
        """Find, for each level, the column that holds it and each forecast's row, or -1."""
        table = self.join.table
        stated = table.find(self.task.quantile) if self.task.quantile and columns.point else None
        levels, codes = dense(self._stated_levels(stated, items.rows) if stated else np.zeros(len(items.rows), int))
        slots = codes * np.int64(len(items.places)) + items.item_of
        rows = np.full(len(levels) * len(items.places), -1)
        rows[slots] = items.rows
        if (rows[slots] != items.rows).any():
            twice = np.flatnonzero(np.bincount(slots)[slots] > 1)
            repeated = items.rows[twice[np.argsort(slots[twice], kind="stable")]]
            fix = "Keep one. If they differ in their origin, level or model, set `origin`, `quantile` or `where`."
            self.problems.add(
                "repeated_ids", "A forecast is repeated", fix=fix, examples=map(table.place, repeated), count=len(twice)
            )
            self.problems.raise_any()
        by_level = dict(zip(levels.tolist(), rows.reshape(len(levels), -1), strict=True))
        cells = {level: (columns.point, own) for level, own in by_level.items() if columns.point}
        return cells if stated else cells | {level: (name, rows) for level, name in columns.quantiles.items()}

    def _stated_levels(self, column: str, rows: Rows) -> Floats:
        table, levels = self.join.table, np.full(len(rows), _POINT)
        stated = ~is_blank(table, column, rows)
        values = table.numbers(column, rows[stated], self.problems)
        distinct, codes = dense(np.nan_to_num(values, nan=MEDIAN))
        levels[stated] = np.array([*map(as_level, distinct)])[codes]
        fix = "Write levels as shares, such as 0.9. Leave the level of a point forecast empty."
        outside = rows[stated & ((levels <= 0) | (levels >= 1))]
        self.join.report("bad_probabilities", f"{quoted(column)} is not between 0 and 1", fix, column, outside)
        self.problems.raise_any()
        return levels

    def _levels_needed(self, given: list[float]) -> tuple[float, ...]:
        task = self.task
        if QUANTILES not in task.needs:
            return ()
        levels = set(map(as_level, task.levels or given))
        if not given:
            fix = "Add columns such as `q0.1` or `NAME-lo-80`, or name a column of levels in the task's `quantile`."
            self.join.report_columns("There are no quantiles", fix)
        elif lacking := sorted((levels | task.interval_ends) - set(given)):
            self.join.report_columns(
                f"The quantiles at {_levels(lacking)} are missing, and `levels` or `nominal` asks for them",
                f"Add them, or ask only for those at {_levels(given)}.",
            )
        return tuple(sorted(levels))

    def _latency(self, items: _Items) -> Floats | None:
        if (column := self.join.latency_column()) is None:
            return None
        seconds = np.zeros(len(items.places))
        np.fmax.at(seconds, items.item_of, read_latencies(self.join.table, column, items.rows, self.problems))
        return seconds


def number_items(panel: Panel, places: Rows, origins: np.ndarray | None) -> Rows:
    """Number the distinct forecasts in order of series, origin and time."""
    if origins is not None:
        moments, ranks = arrow.encode_sorted(arrow.from_numpy(origins))[::-1]
        cells = dense(panel.series_at(places) * np.int64(len(moments)) + ranks)[1]
        places = cells * np.int64(len(panel.keys)) + places
    return np.arange(len(places)) if (places[1:] > places[:-1]).all() else dense(places)[1].astype(np.int64)


def _form(times: Times) -> str:
    return "plain numbers" if not times.is_calendar else "times with a zone" if times.has_zone else "times with no zone"


def _levels(levels: list[float]) -> str:
    return ", ".join(f"{level:g}" for level in levels)
