"""Declare the keys and metrics of tasks whose items are scored already."""

from collections.abc import Mapping
from typing import Any

from pydantic import model_validator

from benchgate.core.section import Texts, as_list
from benchgate.plan.task import Task
from benchgate.tasks.base import HUMAN, UNBOUNDED, MetricInfo, TaskType

DIRECTION = "higher_is_better"
_CODE = f"{__package__}.metrics"
_DIRECTED: dict[str, Any] = {"direction_option": DIRECTION, "options": {DIRECTION: bool}}
_ANY_SCALE: dict[str, Any] = {"bounds": UNBOUNDED, "anchors": None}


class ScoresTask(Task):
    score: Texts = ()
    """The column, metric or scorer that holds each item's score. Of several, a log gives the first that it has."""
    higher_is_better: bool = True
    item: Texts = ()
    """The column or columns that name an item. Its rows are samples of it. By default `id`, or a log's own."""
    filter: Texts = ()
    """The filter to score, in a log of lm-evaluation-harness that has several."""

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        return keys.get("score") is not None

    @property
    def allows_missing(self) -> bool:
        return True

    @property
    def is_higher_better(self) -> bool:
        return self.primary.info.higher_is_better

    def unfit_for_a_board(self) -> str | None:
        return (
            "has items that are scored already, so submitters would grade themselves. Give the board a task with "
            "gold, such as one of `type: classification`."
        )

    @model_validator(mode="before")
    @classmethod
    def _direct_metrics(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or DIRECTION not in keys or "metrics" not in keys:
            return keys
        metrics = ({"name": entry} if isinstance(entry, str) else entry for entry in as_list(keys["metrics"]))
        direction = {DIRECTION: keys[DIRECTION]}
        return keys | {"metrics": [direction | entry if isinstance(entry, dict) else entry for entry in metrics]}


TYPE = TaskType(
    name="scores",
    keys=ScoresTask,
    python_keys=("fill_values",),
    answer="scores",
    needs_target=False,
    allows_missing=True,
    takes_custom_metrics=False,
    metrics=(
        MetricInfo("mean", "Mean score", f"{_CODE}:mean", **_ANY_SCALE, **_DIRECTED),
        MetricInfo("pass@K", "pass@K", f"{_CODE}:pass_at", **_DIRECTED),
        MetricInfo(
            "corrected_mean",
            "Corrected mean",
            f"{__package__}.judges:corrected_mean",
            needs=HUMAN,
            direction_option=DIRECTION,
            options={DIRECTION: bool, "imagined_errors": bool},
            shown={"judge_mean": "Judge alone", "human_mean": "People alone", "human_scores": "Human scores"},
            **_ANY_SCALE,
        ),
    ),
    own_items=f"{__package__}.items:items_of",
    reader=f"{__package__}.read:ScoresReader",
    arguments=f"{__package__}.arguments:ScoresArguments",
)
