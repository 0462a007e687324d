"""Declare the keys and metrics of classification tasks."""

from typing import Annotated, Literal

from pydantic import Field

from benchgate.core.section import Text, Texts
from benchgate.plan.task import Task
from benchgate.tasks.base import CORRELATION, UNBOUNDED, MetricInfo, TaskType, loss
from benchgate.tasks.common.spec import F1, IGNORE_LABELS, LATENCY, MACRO_RATES

_LABELS, _SCORES = f"{__package__}.metrics", f"{__package__}.score_metrics"
_CALIBRATION = f"{__package__}.calibration"

OF_THE_POSITIVE_CLASS = (
    MetricInfo("precision", "Precision", f"{_LABELS}:precision"),
    MetricInfo("recall", "Recall", f"{_LABELS}:recall"),
    MetricInfo("specificity", "Specificity", f"{_LABELS}:specificity"),
    MetricInfo("npv", "NPV", f"{_LABELS}:npv"),
    MetricInfo("f1", "F1", f"{_LABELS}:f1"),
    MetricInfo(
        "sensitivity_at",
        "Sensitivity at a specificity",
        f"{_SCORES}:sensitivity_at",
        needs="scores",
        options={"specificity": Annotated[float, Field(gt=0, le=1)]},
        required=("specificity",),
    ),
)
ECE = loss(
    "ece",
    "ECE",
    f"{_CALIBRATION}:ece",
    needs="probabilities",
    bounds=(0.0, 1.0),
    anchors=(1.0, 0.0),
    options={"bins": Annotated[int, Field(ge=1, le=1_000)]},
    shown={"noise_bias": "Added by noise, at most", "debiased_rms": "Debiased RMS gap"},
)


class ClassificationTask(Task):
    positive: Text | None = None
    """The class that a single score is for, and that precision, recall, specificity, NPV and F1 are of."""
    labels: Texts = ()
    """All the classes there are. Any other is an error."""


TYPE = TaskType(
    name="classification",
    keys=ClassificationTask,
    python_keys=("fill_values",),
    answer="labels",
    allows_missing=True,
    metrics=(
        *F1,
        *MACRO_RATES,
        MetricInfo("micro_f1", "Micro-F1", f"{_LABELS}:micro_f1", options=IGNORE_LABELS),
        MetricInfo("accuracy", "Accuracy", f"{_LABELS}:accuracy"),
        MetricInfo("balanced_accuracy", "Balanced accuracy", f"{_LABELS}:balanced_accuracy", options=IGNORE_LABELS),
        MetricInfo("mcc", "MCC", f"{_LABELS}:mcc", bounds=CORRELATION),
        MetricInfo("auc", "AUC", f"{_SCORES}:auc", needs="scores", anchors=(0.5, 1.0), options=IGNORE_LABELS),
        MetricInfo(
            "average_precision",
            "Average precision",
            f"{_SCORES}:average_precision",
            needs="scores",
            options=IGNORE_LABELS,
        ),
        loss("brier", "Brier score", f"{_SCORES}:brier", needs="probabilities", bounds=(0.0, 2.0), anchors=(1.0, 0.0)),
        loss("log_loss", "Log loss", f"{_SCORES}:log_loss", needs="probabilities", unit="nat"),
        *OF_THE_POSITIVE_CLASS,
        MetricInfo(
            "kappa",
            "Cohen's κ",
            f"{__package__}.agreement:kappa",
            bounds=CORRELATION,
            options={"weighting": Literal["none", "linear", "quadratic"] | None},
        ),
        ECE,
        loss(
            "calibration_slope",
            "Calibration slope",
            f"{_CALIBRATION}:calibration_slope",
            needs="probabilities",
            bounds=UNBOUNDED,
            signed=True,
            ideal=1.0,
        ),
        *LATENCY,
    ),
    drafted_metrics=(("macro_f1", "accuracy", "auc"), ("macro_f1", "accuracy"), ("auc", "average_precision")),
    reader=f"{__package__}.read:ClassificationReader",
    reads_training_rows=False,
    arguments=f"{__package__}.arguments:ClassificationArguments",
    diagnostics=f"{__package__}.diagnostics:curves",
    report=f"{__package__}.report:curve_figures",
)
