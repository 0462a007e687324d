"""Declare units, evaluation windows, error budgets and clocks."""

from datetime import date
from typing import Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from benchgate.core.section import Positive, Section, Text, shorthand_for
from benchgate.plan.leakage import parse_duration

Unit: TypeAlias = Annotated[str, Field(min_length=1, max_length=64)]
LARGEST = 1e100  # far above any physical value, and still safe to square and to cube
LOCK_STATES = dict.fromkeys(("true", "yes", "1", "1.0", "locked"), True) | dict.fromkeys(
    ("false", "no", "0", "0.0", "unlocked"), False
)


class Units(Section):
    """Compatible units are converted. Incompatible ones lower p_dim and fail the check G4."""

    target: Unit | None = None
    """The unit of the gold values, such as `s`, `ppm` or `km/h`."""
    prediction: Unit | None = None
    """The unit of the predictions; by default the target's."""


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float | date) else value


_Time: TypeAlias = Annotated[str | None, BeforeValidator(_as_text, json_schema_input_type=str | float)]


class Window(Section):
    """The span of time that is scored: from `start` up to, and not including, `end`."""

    column: Text | None = None
    """The column of times; by default the one in the dataset's `leakage.time`."""
    start: _Time = None
    """An ISO 8601 date or time, or a number where the column holds numbers."""
    end: _Time = None
    """The first moment that is not scored."""
    format: str | None = None
    """How the column spells its times, as in `%d/%m/%Y`."""
    timezone: str | None = None
    """The zone of times that name none, as in `Europe/Paris`."""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.start is None and self.end is None:
            raise ValueError("A window needs `start`, `end` or both.")
        return self


class Component(Section):
    """One source of uncertainty that resampling the records cannot see."""

    name: Text
    """What it is, such as `clock` or `cable delay`."""
    u: Positive | None = None
    """Its standard uncertainty, if the components are independent."""
    sensitivity: float = 1.0
    """How far the metric moves when this component moves by one."""


class ErrorBudget(Section):
    """Further uncertainty in one metric: u_c² = u_sampling² + cᵀ Σ c, where c holds the sensitivities."""

    metric: Text | None = None
    """The metric that it applies to; by default the task's first."""
    unit: Unit | None = None
    """The unit of each `u`, and squared, of `covariance`; by default the metric's."""
    components: tuple[
        Annotated[Component, BeforeValidator(shorthand_for("name"), json_schema_input_type=str | Component)], ...
    ] = ()
    """In the order of the rows of `covariance`."""
    covariance: tuple[tuple[float, ...], ...] | None = None
    """Σ, in place of each component's `u`. The check G7 fails unless it is symmetric and positive definite."""

    @model_validator(mode="after")
    def _one_matrix(self) -> Self:
        with_u = sum(component.u is not None for component in self.components)
        if self.covariance is None:
            if not self.components or with_u < len(self.components):
                raise ValueError("Give every component a `u`, as in [{name: clock, u: 2e-12}], or give `covariance`.")
            return self
        if with_u:
            raise ValueError("The diagonal of `covariance` already holds each u². Remove `u`, or `covariance`.")
        size = len(self.components) or len(self.covariance) or 1
        if len(self.covariance) != size or any(len(row) != size for row in self.covariance):
            raise ValueError(f"`covariance` needs one row and one column for each component: {size} × {size}.")
        return self

    @model_validator(mode="after")
    def _in_range(self) -> Self:
        factors = (*(component.u or 0.0 for component in self.components), *self.sensitivities)
        entries = (*(factor * factor for factor in factors), *(entry for row in self.covariance or () for entry in row))
        if any(abs(entry) > LARGEST for entry in entries):
            raise ValueError("The budget holds a number that is too large to compute with. Check it and its `unit`.")
        return self

    @property
    def sensitivities(self) -> tuple[float, ...]:
        return tuple(component.sensitivity for component in self.components) or (1.0,) * len(self.covariance or ())


class Recorded(Section):
    """A fact about the measurement: one value for the whole dataset, or `{column: NAME}` for one in each record."""

    value: str | None = None
    """The same for every record."""
    column: Text | None = None
    """The column that records it."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.value is None) == (self.column is None):
            raise ValueError("Give either a value or {column: NAME}.")
        return self


def _from_value(value: Any) -> Any:
    return value if value is None or isinstance(value, dict | Recorded) else {"value": _as_text(value)}


_Fact: TypeAlias = Annotated[
    Recorded | None, BeforeValidator(_from_value, json_schema_input_type=str | bool | float | Recorded)
]


class Clock(Section):
    """The instrument's timing, for the check G5. Ages are those at the time of measurement, never at that of a run."""

    locked: _Fact = None
    """Whether the clock was locked to its reference: `true` or `false`."""
    calibrated_at: _Fact = None
    """When the instrument was last calibrated."""
    measured_at: _Fact = None
    """When the records were measured; by default the column in `leakage.time`."""
    max_age: _Time = None
    """The calibration must be younger than this, as in `30d`; a bare number where times are plain numbers."""
    format: str | None = None
    """How the columns spell their times, as in `%d/%m/%Y`."""
    timezone: str | None = None
    """The zone of times that name none."""

    @model_validator(mode="after")
    def _checkable(self) -> Self:
        if (self.calibrated_at is None) != (self.max_age is None):
            raise ValueError("`calibrated_at` and `max_age` go together. Give both, or neither.")
        if self.locked is None and self.calibrated_at is None:
            raise ValueError("A clock needs `locked`, or `calibrated_at` with `max_age`.")
        if self.locked and self.locked.value is not None and self.locked.value.strip().lower() not in LOCK_STATES:
            raise ValueError("`locked` is `true`, `false`, or {column: NAME} for a column that holds them.")
        if self.max_age is not None:
            parse_duration(self.max_age)
        return self
