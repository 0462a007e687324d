"""Lay out Python's arguments for positions: two tables with a row for each item and a column for each coordinate."""

from collections.abc import Mapping
from functools import cached_property

from benchgate.api.arguments import GOLD, Arguments, Reading
from benchgate.core.errors import InputError, listed, quoted
from benchgate.datasets.gold import TaskGold
from benchgate.tables.memory import BATCHES, Argument, table_of, text_of
from benchgate.tasks.position.space import geographic_axes

_ALSO_OF_SEVERAL_OUTPUTS = ("mae", "rmse")


class PositionArguments(Arguments):
    def read(self, prediction: Argument) -> Reading:
        truth = self.truth
        if prediction.values.shape != self.gold.values.shape:
            raise InputError(
                f"gold has the shape {self.gold.values.shape} and {prediction.name} has {prediction.values.shape}. "
                "Pass the same coordinates for both."
            )
        names, own = self._names, _names_of(prediction)
        if own and _names_of(self.gold):
            names = own
        elif own and (axes := geographic_axes(own)) and axes != (0, 1):
            raise InputError(f"{prediction.name} has the columns {listed(own)}. Name gold's columns too, to pair them.")
        return self.join(truth, table_of(prediction.name, dict(zip(names, prediction.values.T, strict=True))))

    @cached_property
    def _names(self) -> list[str]:
        return _names_of(self.gold) or [str(place) for place in range(self.gold.width)]

    @cached_property
    def truth(self) -> TaskGold:
        if self.spec.name in _ALSO_OF_SEVERAL_OUTPUTS and not self.keys.keys() & {"space", "floor"}:
            raise InputError(
                "gold holds rows or collections of values. Pass one value per item, or, if each row is a position, "
                f"say so with space='euclidean' or space='wgs84': {self.spec.name} is then that of the distances. "
                f"{BATCHES}"
            )
        floor = self.keys.get("floor")
        if isinstance(floor, Mapping) and "column" in floor:
            floor = {**floor, "column": text_of(floor["column"])}
            if floor["column"] not in self._names:
                raise InputError(f"gold has no column {quoted(floor['column'])}. It has {listed(self._names)}.")
        target = [name for name in self._names if not isinstance(floor, Mapping) or name != floor.get("column")]
        if len(target) not in (2, 3) or len(set(self._names)) < self.gold.width:
            raise InputError(f"gold has the shape {self.gold.values.shape}. Pass 2 or 3 coordinates for every item.")
        table = table_of(GOLD, dict(zip(self._names, self.gold.values.T, strict=True)))
        return self.read_gold(table, target=target, floor=floor)


def _names_of(side: Argument) -> list[str]:
    """Return a data frame's column names, unless they only number the columns."""
    names = [text_of(header) for header in side.headers or ()]
    return [] if names == [str(place) for place in range(len(names))] else names
