"""Declare the metrics of regression tasks."""

import math

from benchgate.tasks.base import CORRELATION, TARGET_UNIT, UNBOUNDED, MetricInfo, TaskType, loss
from benchgate.tasks.common.spec import LATENCY, P_DIM

_CODE = f"{__package__}.metrics"

TYPE = TaskType(
    name="regression",
    answer="values",
    metrics=(
        loss("mae", "MAE", f"{_CODE}:mae", unit=TARGET_UNIT),
        loss("rmse", "RMSE", f"{_CODE}:rmse", unit=TARGET_UNIT),
        loss("bias", "Bias", f"{_CODE}:bias", unit=TARGET_UNIT, bounds=UNBOUNDED, signed=True),
        MetricInfo("spearman", "Spearman ρ", f"{_CODE}:spearman", bounds=CORRELATION),
        MetricInfo("pearson", "Pearson r", f"{_CODE}:pearson", bounds=CORRELATION),
        MetricInfo("r2", "R²", f"{_CODE}:r2", bounds=(-math.inf, 1.0)),
        P_DIM,
        *LATENCY,
    ),
    drafted_metrics=(("mae", "rmse", "spearman"),),
    reader=f"{__package__}.read:RegressionReader",
    arguments=f"{__package__}.arguments:RegressionArguments",
)
