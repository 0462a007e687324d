"""Name the scores that a row holds for one task."""

from collections.abc import Iterator
from typing import NamedTuple

from benchgate.plan import Task


class ScoreColumn(NamedTuple):
    name: str
    metric: str
    condition: str = ""  # empty for the primary one
    is_difference: bool = False  # the primary condition minus this one


def score_columns(task: Task) -> Iterator[ScoreColumn]:
    keys = [spec.key for spec in task.metrics]
    yield from (ScoreColumn(key, key) for key in keys)
    for condition in task.conditions[1:]:
        for key in keys:
            yield ScoreColumn(f"{key} ({condition})", key, condition)
            yield ScoreColumn(f"{key} ({task.primary_condition} - {condition})", key, condition, is_difference=True)
