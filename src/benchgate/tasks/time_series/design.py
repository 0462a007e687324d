"""Say which forecasts depend on each other: those of one series, and those from one origin or from near ones."""

from typing import cast

import numpy as np

from benchgate.arrays import dense
from benchgate.datasets.dependence import Dependence, Grouping
from benchgate.datasets.gold import TaskGold
from benchgate.tasks.time_series.items import Schedule
from benchgate.tasks.time_series.panel import series_columns
from benchgate.tasks.time_series.spec import TimeSeriesTask


def dependence(gold: TaskGold, split: str) -> Dependence:
    task, schedule = cast(TimeSeriesTask, gold.task), cast(Schedule, gold.splits[split].truth)
    names, series = dense(schedule.series)
    clusters = Grouping(" + ".join(series_columns(task, gold.dataset.table)), series) if len(names) > 1 else None
    if task.rolling_origin and schedule.origins is not None and is_rolling(schedule):
        origins, ranks = dense(schedule.origins)
        # Two forecasts share shocks if one is made before the other's time has come.
        overlapping = int((np.searchsorted(origins, schedule.times) - ranks).max())
        return Dependence(clusters=clusters, times=Grouping(task.rolling_origin, ranks), block=max(1, overlapping))
    if clusters and not task.block:
        return Dependence(clusters=clusters)
    times, ranks = dense(schedule.times)
    return Dependence(clusters=clusters, times=Grouping(task.time.column, ranks), block=round(len(times) ** (1 / 3)))


def is_rolling(schedule: Schedule) -> bool:
    """Tell whether some series is forecast from several origins."""
    series, origins = schedule.series, schedule.origins
    return origins is not None and bool(((series[1:] == series[:-1]) & (origins[1:] != origins[:-1])).any())
