"""Find the columns of a prediction file that hold the point forecast and the quantiles."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from benchgate.core.errors import listed, quoted, suggestion
from benchgate.datasets.columns import LIKE_A_PREDICTION, other_columns
from benchgate.datasets.join import Join
from benchgate.tables import arrow, names
from benchgate.tables.table import Table
from benchgate.tasks.time_series.levels import MEDIAN, as_level, interval_ends
from benchgate.tasks.time_series.spec import HORIZON

_QUANTILE = re.compile(r"(?i)(?:(?P<model>.+?)[-_ ])??(?:(?:q|ql|quantile)[-_ ]?)?(?P<level>0?\.\d+)")
_BOUND = re.compile(r"(?i)(?:(?P<model>.+)[-_])?(?P<side>lo|hi)[-_](?P<percent>\d\d?(?:\.\d+)?)")
_MEDIAN = re.compile(r"(?i)(?:(?P<model>.+)[-_])?median")
_NUMBER = r"^\PL*\d(?:[eE]\PL*|\PL*)$"
_POINT_NAMES = ("mean", "point", "forecast", "predictions", "value")
ORIGIN_NAMES = ("cutoff", "origin", "forecast_date", "reference_date", "origin_date")
TARGET_TIME_NAMES = ("target_end_date", "target_date")  # as hubs have it, whatever their observations call it


@dataclass(frozen=True)
class ValueColumns:
    point: str | None
    quantiles: dict[float, str]  # by level


def quantile_of(column: str) -> tuple[str, float] | None:
    """Read the model and the level in a name such as `q0.1`, `0.1` or `ETS-lo-80`. The model may be empty."""
    if (match := _BOUND.fullmatch(column)) and float(match["percent"]):
        level = interval_ends(float(match["percent"]) / 100)[match["side"].lower() == "hi"]
    elif match := _QUANTILE.fullmatch(column):
        level = as_level(float(match["level"]))
    elif match := _MEDIAN.fullmatch(column):
        level = MEDIAN
    else:
        return None
    return (match["model"] or "", level) if 0 < level < 1 else None


def value_columns(join: Join, keys: Collection[str | None], is_gold: Callable[[str], bool]) -> ValueColumns | None:
    """Choose one model's columns, and never a copy of gold. Return None after reporting a doubt."""
    table, wanted = join.table, join.gold.task.prediction
    free = [column for column in other_columns(join) if column not in keys]
    quantiles = {column: found for column in free if (found := quantile_of(column))}
    models = list(dict.fromkeys(model for model, _ in quantiles.values()))
    if wanted:
        point = table.find(wanted)
        model = next((model for model in models if names.folded(model) == names.folded(wanted)), "")
        if point is None and not model:
            fix = suggestion(wanted, [*free, *filter(None, models)])
            join.report_columns(f"There is no column {quoted(wanted)}, which `prediction` names", fix)
            return None
    else:
        points = _points(join, [column for column in free if column not in quantiles], is_gold, bool(quantiles))
        model = models[0] if len(models) == 1 else ""
        # Bounds whose prefix is a column belong to that column.
        rivals = list(dict.fromkeys([*points, *(name for name in models if len(models) > 1 or table.find(name))]))
        if len(rivals) > 1 or not (rivals or quantiles):
            fix = "Say which it is, as in `{path: FILE, prediction: COLUMN}` (or with --prediction)."
            choices = f": it could be {listed(filter(None, rivals), 6)}" if rivals else ""
            join.report_columns(f"It is not clear which column holds the forecasts{choices}", fix)
            return None
        point = rivals[0] if rivals else None
    own = [(level, column) for column, (owner, level) in quantiles.items() if owner == model]
    if twice := [column for level, column in own if dict(own)[level] != column]:
        join.report_columns(f"{quoted(twice[0])} and another column are the same quantile", "Keep one.")
        return None
    return ValueColumns(point, dict(sorted(own)))


def _points(join: Join, columns: list[str], is_gold: Callable[[str], bool], has_quantiles: bool) -> list[str]:
    """List the columns that could hold the point forecast."""
    table, gold = join.table, join.gold.dataset.table
    if named := table.find(names.PREDICTION):
        return [named]
    target = table.find(join.gold.task.target[0])
    roles = {names.folded(name) for name in (HORIZON, "h", "step", "model", *ORIGIN_NAMES)}
    others = [column for column in columns if column != target and names.folded(column) not in roles]
    likely = [name for name in others if LIKE_A_PREDICTION.search(name) or names.folded(name) in _POINT_NAMES]
    own = likely or [column for column in others if not gold.find(column)]
    if target or has_quantiles or len(own) > 1:  # a lone column is read whatever it holds, so that its fault is named
        own = [column for column in own if _has_a_number(table, column)]
    if target and not (is_gold(target) and (others or has_quantiles or len(columns) > 1)):
        return [target, *own]
    return own


def _has_a_number(table: Table, column: str) -> bool:
    """Tell forecasts from labels, such as a hub's `output_type`."""
    cells = table.raw(column)
    return cells.type != arrow.TEXT or bool(arrow.matches(cells.unique(), _NUMBER).any())
