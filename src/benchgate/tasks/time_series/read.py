"""Read time series tasks, whose rows are named by series and time in place of an id."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import Remarks
from benchgate.datasets.answers import Answers
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.items import Items, Runs
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Reader
from benchgate.plan.leakage import Time
from benchgate.tables import arrow, names
from benchgate.tables.matching import as_number
from benchgate.tables.series import read_series
from benchgate.tables.table import Table
from benchgate.tasks.time_series.columns import ORIGIN_NAMES, TARGET_TIME_NAMES, quantile_of
from benchgate.tasks.time_series.forecasts import ForecastFile
from benchgate.tasks.time_series.items import settle_items
from benchgate.tasks.time_series.panel import Panel, read_panel, series_columns
from benchgate.tasks.time_series.spec import HORIZON, POINTS, QUANTILES, SERIES, TimeSeriesTask
from benchgate.tasks.time_series.wide import likely_steps

_SERIES_NAMES = (SERIES, "series", "series_id", "item_id", "location", "store", "sku", "id")
_TIME_NAMES = ("ds", "target_end_date", "timestamp", "date", "datetime", "time", "month", "week", "day", "period", "t")
_LEVEL_NAMES = ("quantile", "quantile_level", "output_type_id")
_TARGET_NAMES = ("y", "target", "observed", "actual", "value")


class TimeSeriesReader(Reader[TimeSeriesTask, Panel]):
    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> Panel:
        return read_panel(dataset, self.task, rows, remarks)

    def read_unpaired(self, join: Join) -> Mapping[str, Answers]:
        return ForecastFile(join).read()

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: Panel) -> Answers | None:
        return self.read_unpaired(join).get(split)

    def settle_items(self, gold: TaskGold, runs: Mapping[str, Runs]) -> Items:
        return settle_items(gold, runs)

    def added_columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (HORIZON, self.task.rolling_origin)))

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        task, columns = self.task, list(keys)
        if task.origin and not task.rolling:
            columns.append(f"if you like, `{task.origin}`: the time at which each series' history ends")
        if POINTS in task.needs:
            columns.append(f"`{task.prediction or names.PREDICTION}`")
        if QUANTILES in task.needs:
            columns.append(", ".join(f"`q{level:g}`" for level in self._levels()) or "quantiles, such as `q0.1`")
        return columns

    def naming_columns(self, dataset: Dataset) -> Sequence[str]:
        return [*series_columns(self.task, dataset.table), self.task.time.column]

    def sample_answer(self, published: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        point = super().sample_answer(published)
        levels = (self._levels() or (0.1, 0.5, 0.9)) if QUANTILES in self.task.needs else ()
        return point | {f"q{level:g}": next(iter(point.values())) for level in levels}

    def _levels(self) -> Sequence[float]:
        """List the quantiles that a file must have."""
        return self.task.levels or sorted(self.task.interval_ends)

    def item_keys(self, dataset: Dataset) -> pa.Array:
        """Return each row's series, which is what `exclude` names by `ids`."""
        series = read_series(dataset.table, series_columns(self.task, dataset.table), "series")
        return arrow.take(series.names, series.codes)

    def spellings_of(self, label: str, spellings: Sequence[str]) -> list[bool]:
        number = as_number(label)
        return [text.strip() == label if number is None else as_number(text) == number for text in spellings]

    def time_order(self, dataset: Dataset) -> Time:
        time, by = self.task.time, series_columns(self.task, dataset.table)
        dataset.table.require(time.column, "time")
        for column in by:
            dataset.table.require(column, "series")
        return Time(start=time.column, by=by, format=time.format, timezone=time.timezone)

    @classmethod
    def guess(cls, clues: Clues) -> Guess | None:
        """Recognise numbers by time, whose predictions name the times and no id, or have a column for each step."""
        gold, files = clues.gold, clues.predictions
        are_wide = bool(files) and all(map(likely_steps, files))
        if are_wide and (wide := _guess_wide(gold)):
            return wide
        times = filter(None, map(gold.find, _TIME_NAMES))
        shared = (name for name in times if all(file.find_any((name, *TARGET_TIME_NAMES)) for file in files))
        time = next(times if are_wide else shared, None)
        series, target = gold.find_any(_SERIES_NAMES), _likeliest_target(clues, time)
        if not time or not target or not (files or names.folded(time) == "ds"):
            return None
        if not (_repeats(gold, series) if series else not _repeats(gold, time)):
            return None
        keys: dict[str, tuple[Any, str]] = {"target": (target, "the column of observed values")}
        keys |= {"series": (series, "it names each series")} if series else {}
        keys |= {"time": (time, "the time of each value"), "season": (1, "the lag that scales MASE, such as 12")}
        if files and (origin := files[0].find_any(ORIGIN_NAMES)):
            keys["origin"] = (origin, "when each forecast was made")
        if files and (level := files[0].find_any(_LEVEL_NAMES)):
            keys["quantile"] = (level, "the level of each row")
        return Guess(keys, has_ids=False, models=() if are_wide else tuple(_models_in(file, gold) for file in files))


def _guess_wide(gold: Table) -> Guess | None:
    steps = likely_steps(gold)
    others = [name for name in gold.columns if name not in steps and not names.is_row_index(name)]
    if not steps or len(others) != 1 or np.isin(gold.numbers_or_nan(steps[0]), (0, 1)).all():  # those are labels
        return None
    keys = {"target": ("y", "a name for the values"), "series": (others[0], "it names each series")}
    return Guess(keys, has_ids=False, metrics=("smape", "mae"), is_wide=True)


def _likeliest_target(clues: Clues, time: str | None) -> str | None:
    """Take the column that is named as a target or that the predictions have too, or else the most varied numbers."""
    gold, keys = clues.gold, (time, clues.gold.find_any(_SERIES_NAMES), clues.gold.find_any(ORIGIN_NAMES))
    named = [*filter(None, map(gold.find, _TARGET_NAMES)), *clues.answered]
    free = [name for name in named or gold.columns if name not in keys and not names.is_row_key(name)]
    numbers = [name for name in free if _holds_numbers(gold, name)]
    if named or not numbers:
        return next(iter(numbers), None)
    return max(numbers, key=lambda name: len(gold.text(name).unique()))


def _holds_numbers(table: Table, column: str) -> bool:
    return not arrow.is_list(table.raw(column).type) and np.isfinite(table.numbers_or_nan(column)).mean() > 0.5


def _repeats(table: Table, column: str) -> bool:
    return len(table.text(column).unique()) < len(table)


def _models_in(file: Table, gold: Table) -> tuple[str, ...]:
    """List the models of a file that has a column for each, as statsforecast writes it."""
    roles = {
        *map(file.find, (*ORIGIN_NAMES, *_LEVEL_NAMES, *_TARGET_NAMES[:4], *TARGET_TIME_NAMES, HORIZON, names.LATENCY))
    }
    is_backtest = gold.find_any(ORIGIN_NAMES)  # which can be its own gold
    roles |= {*map(file.find, (*_SERIES_NAMES, *_TIME_NAMES) if is_backtest else gold.columns)}
    free = [name for name in file.columns if name not in roles and not names.is_row_key(name)]
    models = tuple(name for name in free if not quantile_of(name) and _holds_numbers(file, name))
    return models if len(models) > 1 and not file.find(names.PREDICTION) else ()
