"""Declare the keys and metrics of retrieval tasks."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

from pydantic import model_validator

from benchgate.core.section import Text
from benchgate.plan.task import Task
from benchgate.tasks.base import MetricInfo, TaskType, loss
from benchgate.tasks.common.spec import LATENCY

_CODE = f"{__package__}.metrics"

Direction: TypeAlias = Literal["forward", "backward"]
Side: TypeAlias = Literal["query", "candidate"]
_DIRECTION = {"direction": Direction}


class RetrievalTask(Task):
    paired: bool = False
    """In retrieval, each row of the dataset is its own match."""
    match: Text | None = None
    """In a paired task, a column: rows that share a value are relevant to each other."""
    shared: Literal["auto", "candidate", "query", "none"] = "auto"
    """The side that the rows of a match repeat, as captions do their image. It counts once."""
    similarity: Literal["cosine", "dot"] = "cosine"
    """How embeddings are compared."""

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        return str(keys.get("paired")).lower() in ("true", "t", "yes", "y", "on", "1")  # as pydantic reads a flag

    @property
    def asks_backward(self) -> bool:
        return any(spec.options.get("direction") == "backward" for spec in self.metrics)

    def unfit_for_a_board(self) -> str | None:
        if self.match and self.shared == "auto":
            return (
                "lets each submitter's file decide what counts once in a `match`, and so the score. "
                "Set `shared` to candidate, query or none."
            )
        return super().unfit_for_a_board()

    @model_validator(mode="after")
    def _matches_fit(self) -> Self:
        if self.match and not self.paired:
            raise ValueError("`match` is for rows that each hold a query and a candidate. Add `paired: true`.")
        if self.shared != "auto" and not self.match:
            raise ValueError("`shared` is about the rows of a `match`. Name that column, or remove the key.")
        if self.missing == "wrong" and self.asks_backward:
            raise ValueError(
                "`direction: backward` ranks the queries, so one that is missing would flatter the others. "
                "Remove `missing: wrong`."
            )
        return self


TYPE = TaskType(
    name="retrieval",
    keys=RetrievalTask,
    python_keys=("match", "shared"),
    item="query",
    items="queries",
    answer="ranks",
    needs_target=False,
    allows_missing=True,
    takes_custom_metrics=False,
    metrics=(
        MetricInfo("r@K", "R@K", f"{_CODE}:hit_rate", options=_DIRECTION),
        MetricInfo("mean_r@K", "Mean R@K", f"{_CODE}:mean_hit_rate"),
        MetricInfo("recall@K", "Recall@K", f"{_CODE}:recall", options=_DIRECTION),
        MetricInfo("mrr", "MRR", f"{_CODE}:mrr", options=_DIRECTION),
        MetricInfo("mrr@K", "MRR@K", f"{_CODE}:mrr", options=_DIRECTION),
        MetricInfo(
            "ndcg@K", "nDCG@K", f"{_CODE}:ndcg", options={"gain": Literal["linear", "exponential"], **_DIRECTION}
        ),
        MetricInfo("map", "MAP", f"{_CODE}:average_precision", options=_DIRECTION),
        MetricInfo("map@K", "MAP@K", f"{_CODE}:average_precision", options=_DIRECTION),
        MetricInfo("p@K", "P@K", f"{_CODE}:precision", options=_DIRECTION),
        loss(
            "median_rank",
            "Median rank",
            f"{_CODE}:median_rank",
            bounds=(1.0, math.inf),
            options=_DIRECTION,
            is_often_perfect=True,
        ),
        *LATENCY,
    ),
    drafted_metrics=(("ndcg@10", "mrr", "r@1"),),
    reader=f"{__package__}.read:RetrievalReader",
    arguments=f"{__package__}.arguments:RetrievalArguments",
    design=f"{__package__}.matches:dependence",
    view=f"{__package__}.view:RetrievalLayout",
    restorer=f"{__package__}.view:RetrievalRestorer",
)
