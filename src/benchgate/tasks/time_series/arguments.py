"""Lay out Python's arguments for forecasts: long columns, or matrices with a row for each series and origin."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from benchgate.api.arguments import GOLD, Arguments, Reading, task_of
from benchgate.api.design import cluster_arguments
from benchgate.api.indexes import require_one_index
from benchgate.api.options import whole_number
from benchgate.arrays import Codes, Floats, Rows, dense
from benchgate.core.errors import InputError, Problems, Remarks, listed, quoted
from benchgate.datasets.fill_values import check_fill_values
from benchgate.tables import arrow, names
from benchgate.tables.memory import Argument, table_of, text_of
from benchgate.tables.table import Table
from benchgate.tasks.time_series.answers import Forecasts
from benchgate.tasks.time_series.columns import quantile_of
from benchgate.tasks.time_series.history import seasonal_scales
from benchgate.tasks.time_series.levels import MEDIAN, as_level
from benchgate.tasks.time_series.spec import QUANTILES

_FEWEST_BLOCKS = 3


@dataclass(frozen=True)
class _Labels:
    """Hold an argument that names something for each row of gold."""

    distinct: list[Any]
    codes: Codes

    @classmethod
    def of(cls, name: str, given: Any, rows: int) -> "_Labels":
        argument = Argument.of(name, given).flat()
        if len(argument) != rows:
            raise InputError(f"gold has {rows:,} rows and {name} has {len(argument):,}. Pass one for each row.")
        if argument.values.dtype.kind == "M":
            argument.refuse(np.isnat(argument.values), "empty", "Give it a time.")
            distinct, codes = dense(argument.values.astype("datetime64[us]"))
            return cls(distinct.tolist(), codes)
        return cls(argument.encoded()[0], argument.codes())


class ForecastArguments(Arguments):
    @classmethod
    def unfold(
        cls, given: Mapping[str, Any], models: Collection[str], keys: Mapping[str, Any], block: int | None
    ) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """Make an item of each step of a matrix, and cluster by series and origin unless the caller chose."""
        gold = Argument.of(GOLD, given[GOLD])
        rows, steps = len(gold), gold.width
        series, origins = (
            None if keys.get(key) is None else _Labels.of(key, keys[key], rows) for key in ("series", "origin")
        )
        levels = _levels(keys.get("quantile"))
        flat = {GOLD: gold.values.ravel()}
        for name, values in given.items():
            if name in models:
                flat[name] = _forecasts(name, values, gold.values.shape, levels)
            elif name != GOLD:
                beside = Argument.of(name, values).values
                is_by_step = steps > 1 and beside.shape == gold.values.shape
                flat[name] = beside.ravel() if is_by_step else beside.repeat(steps, axis=0)

        history, scales = _by_name(keys.get("history"), series), None
        by_row = {key: keys.get(key) for key in ("series", "origin")}
        require_one_index({**given, **by_row, "history": history if steps > 1 else None})
        if history is not None:
            season = whole_number("season", keys.get("season", 1), least=1, most=2**31)
            scales = [scale.repeat(steps) for scale in _scales(history, series, origins, rows, season)]
        if series is not None:
            owners, titles = series.codes, arrow.strings([*map(text_of, series.distinct)])
        elif origins is not None or (steps == 1 and (history is None or _is_one_past(history))):
            owners, titles = np.zeros(rows, np.int32), arrow.strings(["all"])
        else:  # each row is a series, named by its place
            owners = np.arange(rows, dtype=np.int32)
            titles = arrow.from_numpy(owners).cast(arrow.TEXT)
        codes, times = owners.repeat(steps), None if origins is None else origins.codes.repeat(steps)
        warnings = []
        if not any(name.startswith("clusters") for name in given):
            if groupings := _groupings(codes, times):
                flat |= cluster_arguments(groupings if len(groupings) > 1 else groupings[0])
            elif not block:
                warnings.append("The forecasts were resampled as if independent. Pass `series`, `origin` or `block`.")
        template = Forecasts(
            gold=np.empty(0),
            levels=levels,
            series=codes,
            names=titles,
            absolute_scale=scales[0] if scales else None,
            squared_scale=scales[1] if scales else None,
            origin=times,
        )
        # What was worked out here reaches `read` under one of the type's own keys.
        return flat, {**keys, "history": Reading(template, tuple(warnings))}

    def read(self, prediction: Argument) -> Reading:
        template, warnings = self.keys["history"]
        (gold, of_gold), (values, own) = self._observed, self._measured(prediction)
        answers, warnings = replace(template, gold=gold), (*warnings, *of_gold, *own)
        if not answers.levels:
            if self.spec.info.needs == QUANTILES:
                raise InputError(
                    f"{self.spec.name} needs quantiles. Pass a column for each, and their levels as `quantile`."
                )
            return Reading(replace(answers, predicted=values), warnings)
        order = np.argsort(answers.levels)
        answers = replace(
            answers, quantiles=values.reshape(len(values), -1)[:, order], levels=tuple(sorted(answers.levels))
        )
        if crossed := len(answers.crossed()):
            warnings += (
                f"{prediction.name}: the quantiles of {crossed:,} forecasts are crossed, and were not sorted.",
            )
        return Reading(replace(answers, predicted=answers.at(MEDIAN) if MEDIAN in answers.levels else None), warnings)

    @cached_property
    def _observed(self) -> tuple[Floats, list[str]]:
        return self._measured(self.gold)

    def _measured(self, side: Argument) -> tuple[Floats, list[str]]:
        """Read gold or forecasts, with any warnings of fill values."""
        values, remarks = _numbers(side), Remarks(Problems(side.name))
        task = task_of({"metrics": ["mae"], "fill_values": self.keys.get("fill_values", "error")})
        rows, is_gold = np.arange(values.size), side is self.gold
        check_fill_values(task, _table(side), names.PREDICTION, rows, values.ravel(), remarks, is_gold=is_gold)
        remarks.problems.raise_any()
        return values, remarks.warnings


def _table(side: Argument) -> Table:
    items = np.arange(len(side)).repeat(side.width) if side.width > 1 else None
    return table_of(side.name, {names.PREDICTION: side.values.ravel()}, items=items)


def _numbers(side: Argument) -> Floats:
    table, problems = _table(side), Problems(side.name)
    values = table.measurements(names.PREDICTION, np.arange(len(table)), problems)
    problems.raise_any()
    return values.reshape(side.values.shape)


def _levels(given: Any) -> tuple[float, ...]:
    if given is None:
        return ()
    levels = tuple(map(as_level, _numbers(Argument.of("quantile", np.atleast_1d(given)).flat())))
    if len(set(levels)) < len(levels) or not all(0 < level < 1 for level in levels):
        raise InputError(f"`quantile` is {listed(levels)}. Pass each column's level once, as a share such as 0.9.")
    return levels


def _forecasts(name: str, given: Any, shape: tuple[int, ...], levels: tuple[float, ...]) -> np.ndarray:
    stated = [quantile_of(str(header)) for header in getattr(given, "columns", ())]
    if levels and stated and all(stated) and (own := tuple(level for _, level in filter(None, stated))) != levels:
        raise InputError(
            f"The columns of {name} are named as the quantiles {list(own)}, and `quantile` is {list(levels)}. "
            "List the levels in the columns' order."
        )
    values = np.asarray(given) if levels and len(shape) == 2 else Argument.of(name, given).values
    expected = (*shape, len(levels)) if levels else shape
    if [size for size in values.shape if size != 1] != [size for size in expected if size != 1]:
        last = "with a last axis for the levels" if levels else "or name the levels of a last axis in `quantile`"
        raise InputError(f"{name} has the shape {values.shape}, and needs {expected}. Give it gold's shape, {last}.")
    return values.reshape(-1, len(levels)) if levels else values.ravel()


def _by_name(history: Any, series: _Labels | None) -> Any:
    """Take pandas' pasts for a mapping if their index names the series, as after `groupby` or `pivot`."""
    is_indexed = hasattr(history, "iloc") and history.index.is_unique and not _is_one_past(history)
    if series is None or not is_indexed or not set(series.distinct) <= set(history.index):
        return history
    return dict(zip(history.index, history.to_numpy(), strict=True))


def _is_one_past(history: Any) -> bool:
    return not Argument.of("history", history).is_nested


def _groupings(series: Codes, origins: Codes | None) -> tuple[Codes, ...]:
    """Cluster by series, and by blocks of as many origins as a forecast has steps, in case their horizons overlap."""
    groupings = [series]
    if origins is not None:
        count = int(origins.max()) + 1
        cells = dense(series.astype(np.int64) * count + origins)[1]
        if cells.max() > series.max():
            groupings.append(origins // max(1, min(int(np.bincount(cells).max()), count // _FEWEST_BLOCKS)))
    return tuple(codes for codes in groupings if codes.max() > 0)


def _scales(history: Any, series: _Labels | None, origins: _Labels | None, rows: int, season: int) -> list[Floats]:
    """Find each row's history, and return its two scales."""
    owners: Rows | Codes = np.arange(rows)
    if isinstance(history, Mapping):
        history, owners = _named_histories(history, series, origins)
    elif _is_one_past(history):
        if any(labels and len(labels.distinct) > 1 for labels in (series, origins)):
            raise InputError("`history` is one series' past. Pass a mapping from series to pasts, or one for each row.")
        history, owners = [history], np.zeros(rows, np.int64)
    elif len(history) != rows:
        raise InputError(
            f"gold has {rows:,} rows and history has {len(history):,}. Pass one for each row, or a mapping."
        )
    try:
        if getattr(history, "ndim", None) == 2:
            values, sizes = np.asarray(history, np.float64).ravel(), np.full(len(history), history.shape[1])
        else:
            pasts = [np.asarray(past, np.float64).ravel() for past in history]
            values, sizes = np.concatenate(pasts), np.array([*map(len, pasts)])
    except (TypeError, ValueError) as error:
        raise InputError(f"`history` must hold numbers, with NaN for a gap: {error}.") from None
    if max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) > 1e100:
        raise InputError("`history` has a value that is infinite, or larger in size than 1e100. Use NaN for a gap.")
    starts = arrow.offsets_of(sizes)
    return [scale[owners] for scale in seasonal_scales(values, starts[:0], starts[:-1], starts[1:], season)]


def _named_histories(
    history: Mapping[Any, Any], series: _Labels | None, origins: _Labels | None
) -> tuple[list[Any], Codes]:
    if series is None:
        raise InputError("`history` is a mapping by series. Pass each row's series as `series`.")
    wanted, owners = series.distinct, series.codes
    if origins is not None:
        cells, codes = dense(series.codes.astype(np.int64) * len(origins.distinct) + origins.codes)
        if len(cells) > len(wanted):
            pairs = zip(*np.divmod(cells, len(origins.distinct)), strict=True)
            wanted, owners = [(series.distinct[one], origins.distinct[other]) for one, other in pairs], codes
    if lacking := [key for key in wanted if key not in history]:
        keyed = " With several origins, its keys are pairs of series and origin." * (owners is not series.codes)
        raise InputError(f"`history` has nothing for {quoted(lacking[0])}. Add its past.{keyed}")
    return [history[key] for key in wanted], owners
