"""Declare what a model must reach to be released."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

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
    condition: Text | None = None
    """One of the task's `conditions`; by default the primary one."""
    versus: Text | None = None
    """`baseline`, a model's id or another condition, to gate the paired difference: this minus that."""
    margin: float | None = None
    """With `versus`, in place of `bound` and limits: this model must be shown to be at most so much worse."""
    equivalent: bool = False
    """With `margin`: the difference must be shown to lie within the margin either way."""

    @field_validator("margin")
    @classmethod
    def _is_a_size(cls, margin: float | None) -> float | None:
        if margin is not None and margin < 0:
            raise ValueError(
                "A margin is how much worse a model may be, whichever direction is better, so it cannot be negative. "
                f"Write {-margin:.12g}. To demand a gain, use `bound` with `min` or `max`."
            )
        return margin

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if self.margin is not None:
            return self._with_margin()
        if self.equivalent:
            raise ValueError("`equivalent` needs a `margin`: the largest difference that does not matter.")
        if self.min is None and self.max is None:
            raise ValueError("A gate needs `min`, `max` or both, or else `versus` with a `margin`.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so nothing can pass. Swap them.")
        return self

    def _with_margin(self) -> Self:
        if self.versus is None:
            raise ValueError("A `margin` is against another model. Add `versus: baseline`, or a model's id.")
        if self.bound != "value" or self.min is not None or self.max is not None:
            raise ValueError("`margin` stands in place of `bound`, `min` and `max`. Remove those, or the margin.")
        if self.equivalent and not self.margin:
            raise ValueError("No test set can show two models to be exactly equal. Give a `margin` above 0.")
        return self
