"""Declare the keys and metrics of classification tasks."""

from benchgate.core.section import Text, Texts
from benchgate.plan.task import Task
from benchgate.tasks.base import CORRELATION, MetricInfo, TaskType, loss
from benchgate.tasks.common.spec import F1, IGNORE_LABELS, LATENCY

_LABELS, _SCORES = f"{__package__}.metrics", f"{__package__}.score_metrics"


class ClassificationTask(Task):
    positive: Text | None = None
    """The class that a single score is for."""
    labels: Texts = ()
    """All the classes there are. Any other is an error."""


TYPE = TaskType(
    name="classification",
    keys=ClassificationTask,
    answer="labels",
    allows_missing=True,
    metrics=(
        *F1,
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
        *LATENCY,
    ),
    drafted_metrics=(("macro_f1", "accuracy", "auc"), ("macro_f1", "accuracy"), ("auc", "average_precision")),
    reader=f"{__package__}.read:ClassificationReader",
    arguments=f"{__package__}.arguments:ClassificationArguments",
)
