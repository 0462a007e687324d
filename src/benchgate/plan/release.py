"""Declare what a model must reach to be released."""

from typing import Literal, Self

from pydantic import Field, model_validator

from benchgate.core.section import Positive, Section, Text

AGGREGATES = ("gap", "ood_avg", "Q")


class Sigmoid(Section):
    """q = 1 / (1 + exp(a·z + b))"""

    a: Positive = 1.0
    b: float = 0.0


class Gate(Section):
    metric: Text
    """TASK.METRIC, a metric's name if it is unique, TASK.gap, gap, ood_avg or Q."""
    bound: Literal["value", "lower", "upper", "abs_plus_u"] = "value"
    min: float | None = None
    max: float | None = None
    slice: dict[Text, Text] = Field(default_factory=dict, max_length=1)
    """One of the task's `slices` columns, with a value."""
    split: Text | None = None
    """`real`, or the name of the task's `real_split`, to gate the real captures."""
    versus: Text | None = None
    """`baseline` or a model's id, to gate the paired difference: this model minus that one."""

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("A gate needs `min`, `max` or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so nothing can pass. Swap them.")
        return self
