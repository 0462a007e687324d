"""Describe the metrics that several task types offer."""

from typing import Literal

from benchgate.tasks.base import NON_NEGATIVE, MetricInfo, loss

IGNORE_LABELS = {"ignore_labels": tuple[str, ...]}
_CODE = f"{__package__}.metrics"

F1 = (
    MetricInfo("macro_f1", "Macro-F1", f"{_CODE}:macro_f1", options=IGNORE_LABELS | {"over": Literal["gold", "union"]}),
    MetricInfo("weighted_f1", "Weighted F1", f"{_CODE}:weighted_f1", options=IGNORE_LABELS),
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
