"""Settle which forecasts are scored, once every model's are known, and give each a row of gold."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from benchgate.arrays import Codes, Flags, Rows, dense
from benchgate.core.errors import InputError, listed, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.gold import Excluded, SplitGold, TaskGold
from benchgate.datasets.items import Items, Runs
from benchgate.tables import arrow
from benchgate.tables.table import Table
from benchgate.tasks.time_series.answers import Forecasts
from benchgate.tasks.time_series.forecasts import number_items
from benchgate.tasks.time_series.panel import Panel
from benchgate.tasks.time_series.spec import HORIZON, TimeSeriesTask


@dataclass(frozen=True)
class Schedule:
    """One split's scored forecasts: what each is for, and when it was made."""

    panel: Panel
    places: Rows
    origins: np.ndarray | None

    @property
    def series(self) -> Codes:
        return self.panel.series_at(self.places)

    @property
    def times(self) -> np.ndarray:
        return self.panel.times_at(self.places)

    @property
    def horizons(self) -> Rows:
        return self.panel.horizons(self.places, self.origins)

    def looking_back(self) -> Flags:
        """Flag the forecasts of what was known when they were made."""
        return np.zeros(len(self.places), bool) if self.origins is None else self.times <= self.origins

    def only(self, items: Rows | Flags) -> "Schedule":
        return Schedule(self.panel, self.places[items], None if self.origins is None else self.origins[items])

    def examples(self) -> str:
        return ", ".join(self.panel.describe(self.places[:3], self.origins))


def settle_items(gold: TaskGold, runs: Mapping[str, Runs]) -> Items:
    task = cast(TimeSeriesTask, gold.task)
    schedules, aligned = {}, {model: dict(own) for model, own in runs.items()}
    lost, left_out, offered = dict.fromkeys(runs, 0), {}, {}
    holes: list[str] = []
    for split, part in gold.splits.items():
        given = {model: cast(Sequence[Forecasts], own[split]) for model, own in runs.items()}
        _require_same_levels(task, given)
        whole, items = _all_forecasts(task, part.truth, given)
        holes += _holes(whole)
        common = np.ones(len(whole.places), bool)
        for model, own in items.items():
            lacks = np.bincount(np.concatenate(own), minlength=len(common)) < len(own)
            if lacks.any() and task.missing != "common":
                raise InputError(
                    f"Task {quoted(task.id)}: the models forecast different items. {quoted(model)} is missing "
                    f"{lacks.sum():,} of {len(lacks):,}, such as {whole.only(lacks).examples()}. Add them, or compare "
                    "the models on the forecasts that all of them make, with `missing: common`."
                )
            lost[model] += int(lacks.sum())
            common &= ~lacks
        if not common.any():
            raise InputError(f"Task {quoted(task.id)}: no forecast is made by every model. Check their origins.")
        schedules[split], offered[split] = whole.only(common), len(common)
        if not common.all():
            left_out[split] = int((~common).sum())
            for model, own in items.items():
                kept = zip(given[model], own, strict=True)
                aligned[model][split] = [run.take(np.flatnonzero(common[codes])) for run, codes in kept]

    settled, sources = _with_a_row_each(gold, schedules)
    settled = replace(settled, warnings=(*gold.warnings, *_unforecast(schedules, left_out), *holes))
    if left_out:
        whose = ", ".join(f"{quoted(model)} lacks {count:,}" for model, count in lost.items() if count)
        note = (
            f"`missing: common` left out {sum(left_out.values()):,} of {sum(offered.values()):,} forecasts "
            f"({whose}). A model that skips its hardest items gains by it."
        )
        excluded = (*gold.excluded, Excluded("not answered by every model", left_out))
        settled = replace(settled, excluded=excluded, warnings=(*settled.warnings, note))
    leaked = np.concatenate([part.rows[part.truth.looking_back()] for part in settled.splits.values()])
    lost = {model: count for model, count in lost.items() if count}
    counts = offered if runs or not task.rolling_origin else dict.fromkeys(offered)
    return Items(settled, aligned, sources, lost, leaked, tuple(_leaks(schedules)), counts)


def _unforecast(schedules: Mapping[str, Schedule], left_out: Collection[str]) -> Iterator[str]:
    """Name the series that a backtest passes over, unless `missing: common` already counts what is left out."""
    for split, schedule in schedules.items():
        panel = schedule.panel
        if schedule.origins is not None and split not in left_out:
            due = np.flatnonzero(np.bincount(panel.series_at(np.flatnonzero(panel.scored))))
            if len(passed := np.setdiff1d(due, schedule.series)):
                yield (
                    f"No model forecasts {len(passed):,} of the {len(due):,} series in {split}, such as "
                    f"{listed(map(panel.series.name, passed[:3]))}. If that is meant, name them in `exclude`."
                )


def _require_same_levels(task: TimeSeriesTask, given: Mapping[str, Sequence[Forecasts]]) -> None:
    owners = {run.levels: model for model, runs in given.items() for run in runs}
    if len(owners) > 1 and task.averages_over_levels:
        whose = " and ".join(f"{quoted(model)} has {list(levels)}" for levels, model in list(owners.items())[:2])
        raise InputError(
            f"Task {quoted(task.id)}: scores over different quantiles cannot be compared, and {whose}. "
            "Add the missing quantiles, or list those to score in the task's `levels`."
        )


def _all_forecasts(
    task: TimeSeriesTask, panel: Panel, given: Mapping[str, Sequence[Forecasts]]
) -> tuple[Schedule, dict[str, list[Rows]]]:
    """Return the forecasts that are due or that any model makes, and where among them each run's are."""
    made = {model: [cast(Rows, run.place) for run in runs] for model, runs in given.items()}
    if not task.rolling_origin or not given:
        due = np.flatnonzero(panel.scored)
        return Schedule(panel, due, None), {m: [np.searchsorted(due, one) for one in own] for m, own in made.items()}
    lists = [one for own in made.values() for one in own]
    origins = np.concatenate([cast(np.ndarray, run.origin) for runs in given.values() for run in runs])
    every = Schedule(panel, np.concatenate(lists), origins)
    codes = number_items(panel, every.places, origins)
    firsts = np.empty(codes.max() + 1, np.int64)
    firsts[codes] = np.arange(len(codes))
    parts = iter(np.split(codes, np.cumsum(list(map(len, lists)))))
    return every.only(firsts), {model: [next(parts) for _ in own] for model, own in made.items()}


def _holes(schedule: Schedule) -> Iterator[str]:
    """Name the horizons that a backtest skips. Its files say what is due, so a failed forecast would vanish."""
    if schedule.origins is None:
        return
    panel, series = schedule.panel, schedule.series
    is_first = np.append(True, (series[1:] != series[:-1]) | (schedule.origins[1:] != schedule.origins[:-1]))
    firsts, horizons = np.flatnonzero(is_first), schedule.horizons
    distinct, codes = dense(horizons)
    usual = np.flatnonzero(2 * np.bincount(codes) > len(firsts))  # those that most origins have
    is_made = np.zeros((len(firsts), len(usual)), bool)
    is_usual = np.isin(codes, usual)
    is_made[np.cumsum(is_first)[is_usual] - 1, np.searchsorted(usual, codes[is_usual])] = True
    starts, steps = np.nonzero(~is_made)
    origins = schedule.origins[firsts[starts]]
    places = panel.find_ahead(series[firsts[starts]], origins, distinct[usual[steps]])
    if (is_due := (places >= 0) & panel.scored[places]).any():
        yield (
            f"No model makes {is_due.sum():,} forecasts whose outcome is known, at horizons that most origins have, "
            f"such as {Schedule(panel, places[is_due], origins[is_due]).examples()}. They were not scored."
        )


def _leaks(schedules: Mapping[str, Schedule]) -> Iterator[str]:
    for split, schedule in schedules.items():
        if (known := schedule.looking_back()).any():
            yield (
                f"{known.sum():,} of {len(known):,} forecasts in {split} are for a time that is not after their "
                f"origin, such as {schedule.only(known).examples()}."
            )


def _with_a_row_each(gold: TaskGold, schedules: Mapping[str, Schedule]) -> tuple[TaskGold, Rows]:
    """Copy gold's row for each forecast, and add its horizon and origin, so that any key of a task can name them."""
    task, dataset = cast(TimeSeriesTask, gold.task), gold.dataset
    sources = np.concatenate([each.panel.rows[each.places] for each in schedules.values()])
    order = np.argsort(sources, kind="stable")
    table, added = dataset.table.at_rows(sources[order]), []
    if task.rolling_origin or not table.find(HORIZON):
        horizons = np.concatenate([each.horizons for each in schedules.values()])
        table, added = table.with_column(HORIZON, arrow.from_numpy(horizons[order])), [HORIZON]
    if column := task.rolling_origin:
        origins = np.concatenate([each.times if each.origins is None else each.origins for each in schedules.values()])
        distinct, codes = dense(origins)
        spelled = arrow.strings(next(iter(schedules.values())).panel.spell(distinct))
        table, added = table.with_column(column, arrow.take(spelled, codes[order])), [HORIZON, column]
    for schedule in schedules.values():
        _require_repeats_alike(task, dataset.table, schedule.panel, [table.find(name) for name in added])

    rows = np.empty(len(order), np.int64)
    rows[order] = np.arange(len(order))
    parts = np.split(rows, np.cumsum([len(each.places) for each in schedules.values()]))
    splits = {
        split: SplitGold(own, np.ones(len(own), bool), schedule)
        for (split, schedule), own in zip(schedules.items(), parts, strict=False)
    }
    settled = Dataset(dataset.name, dataset.spec, table, None)
    sizes = {**gold.sizes, **{split: len(part.rows) for split, part in splits.items()}}
    return replace(gold, dataset=settled, kept=np.ones(len(table), bool), sizes=sizes, splits=splits), sources[order]


def _require_repeats_alike(task: TimeSeriesTask, table: Table, panel: Panel, added: Sequence[str | None]) -> None:
    """Refuse to let the order of rows decide which slice, fold, cluster or weight an observation has."""
    repeats, firsts = panel.repeats
    for name in filter(None, (*task.slices, task.fold, *task.cluster_columns, task.weight) if len(repeats) else ()):
        if (column := table.find(name)) and column not in added:
            codes = arrow.encode(table.text(column))[0]
            if (differs := codes[repeats] != codes[firsts]).any():
                places = " and ".join(table.cite(column, [firsts[differs][0], repeats[differs][0]]))
                raise InputError(
                    f"Two rows for one series and time differ in {quoted(column)} ({places}), which the task "
                    f"{quoted(task.id)} uses. Make them agree, or use another column."
                )
