"""Declare the keys and metrics of retrieval tasks."""

from collections.abc import Mapping
from typing import Any, Literal

from benchgate.plan.task import Task
from benchgate.tasks.base import MetricInfo, TaskType
from benchgate.tasks.common.spec import LATENCY

_CODE = f"{__package__}.metrics"


class RetrievalTask(Task):
    paired: bool = False
    """In retrieval, each row of the dataset is its own match."""
    similarity: Literal["cosine", "dot"] = "cosine"
    """How embeddings are compared."""

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        return str(keys.get("paired")).lower() in ("true", "t", "yes", "y", "on", "1")  # as pydantic reads a flag


TYPE = TaskType(
    name="retrieval",
    keys=RetrievalTask,
    item="query",
    items="queries",
    answer="ranking",
    needs_target=False,
    allows_missing=True,
    takes_custom_metrics=False,
    metrics=(
        MetricInfo("r@K", "R@K", f"{_CODE}:hit_rate"),
        MetricInfo("mean_r@K", "Mean R@K", f"{_CODE}:mean_hit_rate"),
        MetricInfo("recall@K", "Recall@K", f"{_CODE}:recall"),
        MetricInfo("mrr", "MRR", f"{_CODE}:mrr"),
        MetricInfo("mrr@K", "MRR@K", f"{_CODE}:mrr"),
        MetricInfo("ndcg@K", "nDCG@K", f"{_CODE}:ndcg", options={"gain": Literal["linear", "exponential"]}),
        *LATENCY,
    ),
    drafted_metrics=(("ndcg@10", "mrr", "r@1"),),
    reader=f"{__package__}.read:RetrievalReader",
    arguments=f"{__package__}.arguments:RetrievalArguments",
    view=f"{__package__}.view:RetrievalLayout",
    restorer=f"{__package__}.view:RetrievalRestorer",
)
