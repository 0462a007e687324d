"""Declare the keys and metrics of multilabel tasks."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from benchgate.core.section import Texts, as_list
from benchgate.plan.task import Task
from benchgate.tasks.base import MetricInfo, TaskType
from benchgate.tasks.common.spec import F1, IGNORE_LABELS, LATENCY, MACRO_RATES


class MultilabelTask(Task):
    several_targets: ClassVar[bool] = True

    separator: Annotated[str, Field(min_length=1)] | None = None
    """What joins the labels in one cell of a multilabel task."""
    labels: Texts = ()
    """All the classes there are. Any other is an error."""
    repeats: Literal["error", "ignore"] = "error"
    """Lists that name a label twice may be sequences of tags. With `ignore` they are sets all the same."""

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        return bool(keys.get("separator")) or len(as_list(keys.get("target"))) > 1


TYPE = TaskType(
    name="multilabel",
    keys=MultilabelTask,
    python_keys=("repeats",),
    answer="labels",
    gold_is_lists=True,
    allows_missing=True,
    metrics=(
        *F1,
        *MACRO_RATES,
        MetricInfo("micro_f1", "Micro-F1", "benchgate.tasks.common.metrics:micro_f1", options=IGNORE_LABELS),
        MetricInfo("accuracy", "Accuracy", f"{__package__}.metrics:exact_match"),
        *LATENCY,
    ),
    drafted_metrics=(("macro_f1", "micro_f1"),),
    reader=f"{__package__}.read:MultilabelReader",
    reads_training_rows=False,
    arguments=f"{__package__}.arguments:MultilabelArguments",
)
