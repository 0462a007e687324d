"""Declare the metrics of regression tasks."""

import math
from collections.abc import Mapping
from typing import Any, Self

from pydantic import model_validator

from benchgate.core.section import Positive
from benchgate.plan.task import Task
from benchgate.tasks.base import CORRELATION, TARGET_UNIT, UNBOUNDED, MetricInfo, TaskType, loss
from benchgate.tasks.common.spec import ERROR_DISTRIBUTION, LATENCY, MEAN_ERRORS, P_DIM

_CODE = f"{__package__}.metrics"
_NEED_A_LINE = ("spearman", "pearson", "r2")


class RegressionTask(Task):
    period: Positive | None = None
    """For values that wrap around, such as 360 for degrees. An error is then the shorter way round."""

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        return keys.get("period") is not None

    @property
    def error_definition(self) -> str:
        return f"the shorter way round a circle of {self.period:g}" if self.period else ""

    @model_validator(mode="after")
    def _metrics_suit_a_circle(self) -> Self:
        if self.period and (name := next((spec.name for spec in self.metrics if spec.name in _NEED_A_LINE), None)):
            raise ValueError(
                f"{name} depends on where the circle is cut, so it has no meaning with `period`. "
                "Use mae, rmse, bias, median_error, error_quantile or share_within."
            )
        return self


TYPE = TaskType(
    name="regression",
    keys=RegressionTask,
    python_keys=("period", "fill_values"),
    answer="values",
    metrics=(
        *MEAN_ERRORS,
        loss("bias", "Bias", f"{_CODE}:bias", unit=TARGET_UNIT, bounds=UNBOUNDED, signed=True),
        MetricInfo("spearman", "Spearman ρ", f"{_CODE}:spearman", bounds=CORRELATION),
        MetricInfo("pearson", "Pearson r", f"{_CODE}:pearson", bounds=CORRELATION),
        MetricInfo("r2", "R²", f"{_CODE}:r2", bounds=(-math.inf, 1.0)),
        *ERROR_DISTRIBUTION,
        P_DIM,
        *LATENCY,
    ),
    drafted_metrics=(("mae", "rmse", "spearman"),),
    reader=f"{__package__}.read:RegressionReader",
    reads_training_rows=False,
    arguments=f"{__package__}.arguments:RegressionArguments",
    diagnostics=f"{__package__}.diagnostics:distributions",
    report="benchgate.tasks.common.report:error_figure",
)
