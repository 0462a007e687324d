"""Describe the metrics that several task types offer."""

from typing import Annotated, Literal

from pydantic import Field

from benchgate.tasks.base import NON_NEGATIVE, TARGET_UNIT, MetricInfo, loss

IGNORE_LABELS = {"ignore_labels": tuple[str, ...]}
_MACRO = IGNORE_LABELS | {"over": Literal["gold", "union"]}
QuantileMethod = Literal[
    "linear",
    "hazen",
    "weibull",
    "median_unbiased",
    "normal_unbiased",
    "interpolated_inverted_cdf",
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]
_CODE, _ERRORS = f"{__package__}.metrics", f"{__package__}.errors"

F1 = (
    MetricInfo("macro_f1", "Macro-F1", f"{_CODE}:macro_f1", options=_MACRO),
    MetricInfo("weighted_f1", "Weighted F1", f"{_CODE}:weighted_f1", options=IGNORE_LABELS),
)
MACRO_RATES = (
    MetricInfo("macro_precision", "Macro precision", f"{_CODE}:macro_precision", options=_MACRO),
    MetricInfo("macro_recall", "Macro recall", f"{_CODE}:macro_recall", options=_MACRO),
)
MEAN_ERRORS = (
    loss("mae", "MAE", f"{_ERRORS}:mae", unit=TARGET_UNIT),
    loss("rmse", "RMSE", f"{_ERRORS}:rmse", unit=TARGET_UNIT),
)
ERROR_DISTRIBUTION = (
    loss("median_error", "Median error", f"{_ERRORS}:median_error", unit=TARGET_UNIT),
    loss(
        "error_quantile",
        "Error quantile",
        f"{_ERRORS}:error_quantile",
        unit=TARGET_UNIT,
        options={"q": Annotated[float, Field(gt=0, lt=1)], "method": QuantileMethod},
        required=("q",),
    ),
    MetricInfo(
        "share_within",
        "Share within the limit",
        f"{_ERRORS}:share_within",
        options={"limit": Annotated[float, Field(ge=0, allow_inf_nan=False)]},
        required=("limit",),
    ),
)
P_DIM = MetricInfo("p_dim", "p_dim", f"{_CODE}:p_dim", needs="units")
LATENCY = (
    loss("latency_p95", "Latency P95", f"{_CODE}:latency_p95", needs="latency", unit="s"),
    MetricInfo(
        "throughput",
        "Throughput",
        f"{_CODE}:throughput",
        needs="latency",
        bounds=NON_NEGATIVE,
        anchors=None,
        unit="1/s",
    ),
)
