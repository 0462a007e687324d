"""Declare the keys and metrics of position tasks."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from benchgate.core.section import Section, Text
from benchgate.plan.physics import LARGEST
from benchgate.plan.task import Task
from benchgate.tasks.base import TaskType
from benchgate.tasks.common.spec import ERROR_DISTRIBUTION, LATENCY, MEAN_ERRORS


class Floor(Section):
    column: Text
    """The column of floor numbers, in gold and in the predictions."""
    penalty: Annotated[float, Field(ge=0, le=LARGEST)]
    """The distance that is added to an item's error for each floor missed."""


class PositionTask(Task):
    several_targets: ClassVar[bool] = True

    space: Literal["euclidean", "wgs84"] | None = None
    """`euclidean`, the default, takes lengths along axes. `wgs84` takes longitude and latitude in degrees."""
    floor: Floor | None = None
    """For positions in a building."""

    @classmethod
    def is_implied_by(cls, keys: Mapping[str, Any]) -> bool:
        return keys.get("space") is not None or keys.get("floor") is not None

    @property
    def columns(self) -> tuple[str, ...]:
        """The coordinates, and then the floor."""
        return (*self.target, self.floor.column) if self.floor else self.target

    @property
    def error_definition(self) -> str:
        distance = "the distance on WGS84" if self.space == "wgs84" else "the straight distance"
        return distance + (
            f", plus {self.floor.penalty:g} {self.target_unit} for each floor missed" if self.floor else ""
        )

    @property
    def target_unit(self) -> str:
        return super().target_unit or "m"

    @model_validator(mode="after")
    def _coordinates_fit(self) -> Self:
        if len(self.target) not in (2, 3):
            raise ValueError("A position has 2 or 3 coordinates. Name a column for each, as in `target: [x, y]`.")
        if len({column.casefold() for column in self.columns}) < len(self.columns):
            raise ValueError("Each coordinate in `target`, and the floor, needs a column of its own.")
        if self.space == "wgs84" and self.units and {self.units.target, self.units.prediction} - {None, "m"}:
            raise ValueError("On WGS84, coordinates are in degrees, and heights and errors in metres. Remove `units`.")
        return self


TYPE = TaskType(
    name="position",
    keys=PositionTask,
    python_keys=("space", "floor", "fill_values"),
    answer="positions",
    gold_is_lists=True,
    metrics=(*MEAN_ERRORS, *ERROR_DISTRIBUTION, *LATENCY),
    drafted_metrics=(("mae", "median_error", "rmse"),),
    reader=f"{__package__}.read:PositionReader",
    reads_training_rows=False,
    arguments=f"{__package__}.arguments:PositionArguments",
    diagnostics="benchgate.tasks.common.errors:error_distributions",
    report="benchgate.tasks.common.report:error_figure",
)
