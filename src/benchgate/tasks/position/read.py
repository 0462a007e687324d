"""Read two or three coordinates, and perhaps a floor, for each item."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchgate.arrays import Flags, Floats, Rows
from benchgate.core.errors import InputError, Problems, Remarks, listed, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.columns import other_columns
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.fill_values import check_fill_values
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Clues, Guess, Reader
from benchgate.datasets.sketch import Part, measured
from benchgate.datasets.units import convert_predictions
from benchgate.tables import numerals
from benchgate.tables.placeholders import WITHHELD, withheld
from benchgate.tables.table import Table
from benchgate.tasks.position.columns import bare_name, marked_columns, predicted_columns
from benchgate.tasks.position.space import LATITUDES, LONGITUDES, Ellipsoid, Euclidean, geographic_axes
from benchgate.tasks.position.spec import PositionTask

_MUCH_NEARER = 5  # a mistake is suspected if mending it divides the median error by this
_FAR_NEARER = 1e4  # or, on the globe, the error of any one row by this
_USUAL_FLOOR_PENALTY = 15


@dataclass(frozen=True, kw_only=True)
class PositionAnswers(Answers):
    """Each side has a column for each coordinate, in the order of `target`, and then one for the floor."""

    shared = ("space",)

    gold: Floats
    predicted: Floats
    errors: Floats  # distances, with the penalty for floors
    space: Euclidean | Ellipsoid

    def canonical(self) -> Iterator[Part]:
        size, (predicted, gold) = self.space.dimensions, map(self.space.canonical, (self.predicted, self.gold))
        yield measured("positions", predicted[:, :size], gold[:, :size])
        if predicted.shape[1] > size:
            yield measured("floors", predicted[:, size], gold[:, size])


class PositionReader(Reader[PositionTask, Floats]):
    @property
    def space(self) -> Euclidean | Ellipsoid:
        target = self.task.target
        if self.task.space == "wgs84":
            return Ellipsoid(len(target), *geographic_axes(target) or (0, 1))
        return Euclidean(len(target))

    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> Floats:
        task, table = self.task, dataset.table
        columns = [table.require(name, "target" if name in task.target else "floor.column") for name in task.columns]
        points = np.column_stack([table.measurements(column, rows, remarks.problems) for column in columns])
        if task.fill_values == "error" and np.isin(points, WITHHELD).all():
            raise withheld(table, columns[0])
        for column, values in zip(columns[: len(task.target)], points.T, strict=False):
            check_fill_values(task, table, column, rows, values, remarks, is_gold=True)
        axes = geographic_axes(task.target)
        if task.space is None and axes and _are_degrees(points, *axes):
            raise InputError(
                f"{table.name}: {listed(task.target)} look like degrees. Set `space: wgs84` for distances in metres "
                "on the globe, or `space: euclidean` if these are lengths."
            )
        self._check_range(table, columns, rows, points, remarks.problems)
        if task.space == "wgs84" and not axes and _are_degrees(points, 0, 1) and _are_degrees(points, 1, 0):
            remarks.warn(
                f"{quoted(columns[0])} was taken for longitude and {quoted(columns[1])} for latitude. If they are "
                "swapped, the distances are wrong. Name the columns `lon` and `lat` to make sure."
            )
        return points

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: Floats) -> PositionAnswers | None:
        task, problems, given = self.task, join.remarks.problems, rows[rows >= 0]
        columns = predicted_columns(join, task.columns)
        points = None if columns is None else self._read_points(join, columns, given)
        if columns is None or points is None:
            return None
        sources = columns if len(columns) > 1 else columns * len(task.columns)
        for column, values in zip(sources[: len(task.target)], points.T, strict=False):
            check_fill_values(task, join.table, column, given, values, join.remarks, is_gold=False)
        self._check_range(join.table, sources, given, points, problems)
        if problems.found:
            return None
        size = len(task.target)
        points[:, :size] = convert_predictions(task, points[:, :size])
        errors = self.space.distances(gold, points)
        # A refusal of a few rows would confirm a guess at them.
        if not errors.any() and not task.prediction and len(given) == len(rows):
            _refuse_copy_beside_rivals(join, columns)
        self._warn_of_mistakes(join, gold, points, errors)
        if task.floor:
            errors = errors + task.floor.penalty * np.abs(points[:, size] - gold[:, size])
        return PositionAnswers(gold=gold, predicted=points, errors=errors, space=self.space)

    def _read_points(self, join: Join, columns: Sequence[str], rows: Rows) -> Floats | None:
        table, problems, wanted = join.table, join.remarks.problems, self.task.columns
        if len(columns) > 1:
            return np.column_stack([table.measurements(column, rows, problems) for column in columns])
        (column,) = columns
        if (lists := table.matrix(column, rows, problems)) is None:
            return None
        if lists.shape[1] != len(wanted):
            what = f"{quoted(column)} does not have {len(wanted)} numbers a row"
            problems.add("shape", what, fix=f"Give {listed(wanted)}, in that order.")
            return None
        points = lists.astype(np.float64)
        huge = rows[numerals.too_large(points).any(axis=1)]
        join.report("non_finite", f"{quoted(column)} is {numerals.TOO_LARGE}", numerals.TOO_LARGE_FIX, column, huge)
        return points

    def _check_range(
        self, table: Table, columns: Sequence[str], rows: Rows, points: Floats, problems: Problems
    ) -> None:
        if not isinstance(space := self.space, Ellipsoid):
            return
        fix = "Give degrees. For projected coordinates, such as UTM, set `space: euclidean`."
        if _are_degrees(points, space.latitude, space.longitude):
            fix = "Latitude and longitude seem to be swapped. Columns with other names are read with longitude first."
        for axis, name, limits in ((space.longitude, "longitude", LONGITUDES), (space.latitude, "latitude", LATITUDES)):
            faulty = np.sort(rows[_outside(points[:, axis], limits)])
            what = f"{quoted(columns[axis])} has a {name} outside {limits[0]} to {limits[1]}"
            problems.add("out_of_range", what, fix=fix, examples=table.cite(columns[axis], faulty), count=len(faulty))

    def _warn_of_mistakes(self, join: Join, gold: Floats, points: Floats, errors: Floats) -> None:
        """Only warn, since a refusal that depends on gold would tell a board's submitter about it."""
        if isinstance(space := self.space, Ellipsoid):
            at_zero = [~side[:, [space.longitude, space.latitude]].any(axis=1) for side in (points, gold)]
            if count := np.count_nonzero(at_zero[0] & ~at_zero[1]):
                join.remarks.warn(
                    f"{count:,} of the predictions are at latitude 0 and longitude 0, as a receiver with no fix "
                    "writes. They were scored as they are."
                )
        if self.task.floor and (count := np.count_nonzero(points[:, -1] % 1)) and not (gold[:, -1] % 1).any():
            join.remarks.warn(
                f"{count:,} of the predicted floors are not whole numbers. They were not rounded, so each costs a "
                "part of the penalty."
            )
        for mistake, mended in self.space.misreadings(points).items():
            nearer = self.space.distances(gold, mended)
            if _MUCH_NEARER * np.median(nearer) < np.median(errors):
                join.remarks.warn(
                    f"the predictions seem to {mistake}. The median distance is {np.median(errors):,.6g} as scored, "
                    f"and would be {np.median(nearer):,.3g}."
                )
            elif self.task.space == "wgs84" and (count := np.count_nonzero(_FAR_NEARER * nearer < errors)):
                join.remarks.warn(f"{count:,} of the predictions seem to {mistake}. They were scored as they are.")

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        mark = f"{self.task.prediction}_" if self.task.prediction else ""
        return [*keys, *(f"`{mark}{bare_name(name) if mark else name}`" for name in self.task.columns)]

    def sample_answer(self, published: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        columns = zip(self.expected_columns([]), self.task.columns, strict=True)
        return {column.strip("`"): next(iter(published.get(name, ())), 0) for column, name in columns}

    def gold_columns(self, table: Table) -> Sequence[str]:
        return self.task.columns

    def declared_units(self) -> dict[str, str | None]:
        units = self.task.units
        return dict.fromkeys(self.task.target, units.target) if units and self.task.space != "wgs84" else {}

    @classmethod
    def guess(cls, clues: Clues) -> Guess | None:
        """Take coordinates for the answer only if the predictions have them, and they are not mere features."""
        gold = clues.gold
        keys: dict[str, tuple[object, str]] = {}
        predicted = [name for name in gold.columns if _is_predicted(name, clues)]
        if axes := geographic_axes(predicted):
            target = [predicted[axis] for axis in axes]
            are_degrees = _are_degrees(np.column_stack([gold.numbers_or_nan(name) for name in target]), 0, 1)
            keys["space"] = ("wgs84", "the columns hold degrees") if are_degrees else ("euclidean", "not degrees")
        else:
            target = [name for name in predicted if bare_name(name).casefold() in ("x", "y", "z")]
        if len(target) < 2 or _are_features(clues, target):
            return None
        if floor := next((name for name in predicted if bare_name(name).casefold() == "floor"), None):
            keys["floor"] = ({"column": floor, "penalty": _USUAL_FLOOR_PENALTY}, "metres for each floor missed")
        return Guess({"target": (target, "the coordinates"), **keys})


def _refuse_copy_beside_rivals(join: Join, columns: Sequence[str]) -> None:
    others = [name for name in other_columns(join) if name not in columns]
    if rivals := [name for name in others if join.gold.dataset.table.find(name) is None]:
        join.report_columns(
            f"{listed(columns)} are a copy of gold, and {listed(rivals, 3)} may hold the predictions",
            "Set `prediction` to the part of the names that marks the predicted columns, such as `knn` in `knn_x`, "
            "or remove the other columns.",
        )


def _is_predicted(name: str, clues: Clues) -> bool:
    return any(table.find(name) or marked_columns(table, name) for table in clues.predictions[:1])


def _are_features(clues: Clues, target: Sequence[str]) -> bool:
    """Tell whether the predictions only carry some of these columns along, as they are in gold."""
    gold, table = clues.gold, clues.predictions[0]
    plain = [name for name in target if not marked_columns(table, name)]
    return any(np.isin(table.numbers_or_nan(name), gold.numbers_or_nan(name)).all() for name in plain)


def _outside(values: Floats, limits: tuple[int, int]) -> Flags:
    return (values < limits[0]) | (values > limits[1])


def _are_degrees(points: Floats, longitude: int, latitude: int) -> bool:
    return not (_outside(points[:, longitude], LONGITUDES) | _outside(points[:, latitude], LATITUDES)).any()
