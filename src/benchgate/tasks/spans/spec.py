"""Declare the keys and metrics of spans tasks."""

from typing import Literal

from benchgate.core.section import Texts
from benchgate.core.source import Format
from benchgate.plan.dataset import DatasetSpec
from benchgate.plan.task import Task
from benchgate.tasks.base import MetricInfo, TaskType
from benchgate.tasks.common.spec import LATENCY

_CODE = f"{__package__}.metrics"
_OPTIONS = {"strict": bool, "types": tuple[str, ...]}


class SpansTask(Task):
    labels: Texts = ()
    """The tags that the numbers 0, 1, 2 and so on stand for. Tokens that gold numbers -100 are then passed over."""

    def presumed_formats(self, dataset: DatasetSpec) -> tuple[Format, ...]:
        return ("conll", "lines")


TYPE = TaskType(
    name="spans",
    keys=SpansTask,
    item="sentence",
    items="sentences",
    answer="tags",
    gold_is_lists=True,
    allows_missing=True,
    usual_targets=("tags", "ner_tags"),
    metrics=(
        MetricInfo("span_f1", "Span F1", f"{_CODE}:span_f1", options=_OPTIONS),
        MetricInfo("span_precision", "Span precision", f"{_CODE}:span_precision", options=_OPTIONS),
        MetricInfo("span_recall", "Span recall", f"{_CODE}:span_recall", options=_OPTIONS),
        MetricInfo(
            "macro_span_f1",
            "Macro span F1",
            f"{_CODE}:macro_span_f1",
            options=_OPTIONS | {"over": Literal["gold", "union"]},
        ),
        *LATENCY,
    ),
    drafted_metrics=(("span_f1", "span_precision", "span_recall"),),
    reader=f"{__package__}.read:SpansReader",
    reads_training_rows=False,
    arguments=f"{__package__}.arguments:SpansArguments",
)
