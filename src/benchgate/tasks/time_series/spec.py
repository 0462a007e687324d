"""Declare the keys and metrics of time series tasks."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from benchgate.core.errors import quoted
from benchgate.core.section import Section, Text, Texts, as_list, shorthand_for
from benchgate.plan.task import Task
from benchgate.tasks.base import TARGET_UNIT, UNBOUNDED, MetricInfo, TaskType, loss
from benchgate.tasks.common.spec import LATENCY, P_DIM
from benchgate.tasks.time_series.levels import as_level, interval_ends

Level: TypeAlias = Annotated[float, Field(gt=0, lt=1)]

POINTS, QUANTILES = "values", "quantiles"
SERIES, HORIZON = "unique_id", "horizon"
_OVER_ALL_LEVELS = ("pinball", "wis", "wql")
_AVERAGE = {"average": Literal["pooled", "series"]}
_CODE = f"{__package__}.metrics"
_ERRORS = "benchgate.tasks.common.errors"


class TimeColumn(Section):
    column: Text
    format: str | None = None
    """How times and origins are written, such as `%d/%m/%Y`, where they do not settle it themselves."""
    timezone: str | None = None
    """The zone of times that name none."""


class TimeSeriesTask(Task):
    target: Texts = ("y",)
    """The column of observed values."""
    series: Texts = ()
    """The column or columns that name a series. By default `unique_id`; a table without it is one series."""
    time: Annotated[TimeColumn, BeforeValidator(shorthand_for("column"), json_schema_input_type=str | TimeColumn)] = (
        TimeColumn(column="ds")
    )
    """The column of times: dates or plain numbers."""
    origin: Text | None = None
    """The predictions' column that says when each forecast was made. Without it, the scored split is forecast."""
    rolling: bool = True
    """If false, each series has one `origin`, where its earlier splits end, and the whole scored split is forecast."""
    season: Annotated[int, Field(ge=1, lt=2**31)] = 1
    """The lag, in time steps, of the changes that scale MASE and RMSSE."""
    quantile: Text | None = None
    """The predictions' column of levels, where each quantile is a row."""
    levels: Annotated[tuple[Level, ...], BeforeValidator(as_list)] = ()
    """The quantile levels to score. By default, all that the predictions have."""

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        return any(keys.get(key) is not None for key in ("series", "time", "origin", "season", "quantile"))

    @property
    def averages_over_levels(self) -> bool:
        return any(spec.name in _OVER_ALL_LEVELS and not spec.info.function for spec in self.metrics)

    @property
    def interval_ends(self) -> set[float]:
        nominals = (spec.info.ideal for spec in self.metrics if spec.info.needs == QUANTILES and spec.info.signed)
        return {end for nominal in nominals for end in interval_ends(nominal)}

    @property
    def rolling_origin(self) -> str | None:
        """Name the column of origins, if the predictions choose them, and so the items."""
        return self.origin if self.rolling else None

    def keys_for_a_board(self) -> dict[str, Any]:
        return {"rolling": False} if self.rolling_origin else {}

    def unfit_for_a_board(self) -> str | None:
        if self.rolling_origin:
            return (
                "may be a rolling backtest. A board takes one origin for each series, with every item fixed by gold: a "
                "later origin's history would give away earlier targets. Make the targets a split that follows the "
                "history, and set `rolling: false`."
            )
        if self.averages_over_levels and not self.levels:
            return "lets each submitter choose the quantiles, and so the score. List them in `levels`."
        return super().unfit_for_a_board()

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        columns = [*self.series, self.time.column, *self.target, *filter(None, (self.origin, self.quantile))]
        if twice := [column for column in columns if columns.count(column) > 1]:
            raise ValueError(
                f"{quoted(twice[0])} has two roles. `series`, `time`, `origin`, `target` and `quantile` "
                "must name different columns."
            )
        return self

    @model_validator(mode="after")
    def _levels_hold_the_intervals(self) -> Self:
        if self.levels and (lacking := sorted(self.interval_ends - set(map(as_level, self.levels)))):
            raise ValueError(f"`levels` lacks {lacking}, where an interval of `nominal` ends. Add them.")
        return self


TYPE = TaskType(
    name="time_series",
    keys=TimeSeriesTask,
    python_keys=("series", "origin", "history", "season", "quantile", "fill_values"),
    item="forecast",
    items="forecasts",
    answer=POINTS,
    metrics=(
        loss("mae", "MAE", f"{_ERRORS}:mae", unit=TARGET_UNIT),
        loss("rmse", "RMSE", f"{_ERRORS}:rmse", unit=TARGET_UNIT),
        loss("bias", "Bias", f"{_CODE}:bias", unit=TARGET_UNIT, bounds=UNBOUNDED, signed=True),
        loss("mase", "MASE", f"{_CODE}:mase"),
        loss("rmsse", "RMSSE", f"{_CODE}:rmsse", options=_AVERAGE),
        loss("smape", "sMAPE", f"{_CODE}:smape", bounds=(0.0, 200.0), anchors=(200.0, 0.0)),
        loss("mape", "MAPE", f"{_CODE}:mape"),
        loss("wape", "WAPE", f"{_CODE}:wape"),
        loss("pinball", "Pinball loss", f"{_CODE}:pinball", needs=QUANTILES, unit=TARGET_UNIT),
        loss("wis", "WIS", f"{_CODE}:wis", needs=QUANTILES, unit=TARGET_UNIT),
        loss("wql", "WQL", f"{_CODE}:wql", needs=QUANTILES),
        MetricInfo(
            "interval_coverage",
            "Interval coverage",
            f"{_CODE}:interval_coverage",
            needs=QUANTILES,
            higher_is_better=False,
            signed=True,
            ideal_option="nominal",
            anchors=None,
            options={"nominal": Level},
            required=("nominal",),
        ),
        P_DIM,
        *LATENCY,
    ),
    drafted_metrics=(("mae", "smape", "mase", "wis"), ("mae", "smape", "mase")),
    gold_tables=f"{__package__}.wide:gold_tables",
    reader=f"{__package__}.read:TimeSeriesReader",
    arguments=f"{__package__}.arguments:ForecastArguments",
    design=f"{__package__}.design:dependence",
    view=f"{__package__}.view:SeriesLayout",
    restorer=f"{__package__}.view:SeriesRestorer",
    diagnostics=f"{__package__}.breakdown:break_down",
    diagnoses_all_runs=True,
    report=f"{__package__}.report:forecast_section",
)
