"""One small synthetic case for each task type, in a module named after it, as `CASE`."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Case:
    keys: dict  # of the task, with one metric
    item: Callable  # (rng, name) → the item's rows of gold, and its rows of predictions
    oracle: Callable  # (gold's rows, the predictions' rows) → the metric's value
    arguments: Callable | None = None  # the same → what Python passes, if it can
    dataset: dict = field(default_factory=dict)
    on_a_board: bool = True


def column(rows, name):
    return [row[name] for row in rows]


def columns(name):
    return lambda gold, predicted: (column(gold, name), column(predicted, "prediction"))
