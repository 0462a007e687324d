"""Read a path task's references, from gold columns or from the paths, and a model's predictions of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import Problems, Remarks, listed, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.columns import check_not_gold_file
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Reader
from benchgate.datasets.sketch import Part, measured
from benchgate.datasets.units import converted, linear_unit
from benchgate.datasets.window import times_of
from benchgate.plan.physics import LARGEST
from benchgate.tables.table import Table
from benchgate.tasks.path.geometry import Paths, geometry_keys, read_paths, report_too_large
from benchgate.tasks.path.phase import unwrapped_reference
from benchgate.tasks.path.quantities import Quantity, path_closures, quantities
from benchgate.tasks.path.spec import PathTask


@dataclass(frozen=True, kw_only=True)
class PathAnswers(Answers):
    """Each record's quantities are in SI units. What the task does not score is None."""

    shared = ("closures",)

    reference_arrival: Floats | None = None
    predicted_arrival: Floats | None = None
    reference_phase: Floats | None = None
    predicted_phase: Floats | None = None
    flux_in: Floats | None = None
    flux_out: Floats | None = None
    closures: dict[str, bool] = field(default_factory=dict)

    def canonical(self) -> Iterator[Part]:
        for name, predicted, reference in (
            ("arrival", self.predicted_arrival, self.reference_arrival),
            ("phase", self.predicted_phase, self.reference_phase),
            ("flux", self.flux_out, self.flux_in),
        ):
            if predicted is not None and reference is not None:
                yield measured(name, predicted, reference)


@dataclass(frozen=True)
class References:
    """For each quantity that the task scores."""

    values: dict[str, Floats]
    columns: dict[str, str | None]  # None where it is computed from the path
    paths: Paths


class PathReader(Reader[PathTask, None]):
    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> None:
        """Read nothing yet: a job that only checks splits or writes views needs no integrals."""

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: None) -> PathAnswers:
        task, table, problems, given = self.task, join.table, join.remarks.problems, rows >= 0
        references = read_references(join.gold.dataset, task, join.gold.scored_rows(split)[given]).values
        predicted = {
            name: _read_in_si(table, column, rows[given], quantity.prediction_unit, quantity, task, problems)
            for name, quantity in quantities(task).items()
            if (column := _prediction_column(table, quantity, problems))
            and not check_not_gold_file(join, column, table.find(quantity.target) if quantity.target else None)
        }
        return PathAnswers(
            reference_arrival=references.get("arrival"),
            predicted_arrival=predicted.get("arrival"),
            reference_phase=references.get("phase"),
            predicted_phase=predicted.get("phase"),
            flux_in=references.get("flux"),
            flux_out=predicted.get("flux"),
            closures=self.closures(),
        )

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        return [*keys, *(f"`{quantity.prediction}`" for quantity in quantities(self.task).values())]

    def sample_answer(self, published: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        return {quantity.prediction: 1.0 for quantity in quantities(self.task).values()}

    def gold_columns(self, table: Table) -> Sequence[str]:
        # The flux that goes in is no answer.
        return [quantity.target for quantity in quantities(self.task).values() if quantity.name != "flux"]

    def closures(self) -> dict[str, bool]:
        return path_closures(self.task)

    def declared_units(self) -> dict[str, str | None]:
        declared = {quantity.target: quantity.target_unit for quantity in quantities(self.task).values()}
        return declared | {self.task.path.d_ell: self.task.path.units.d_ell}

    def entity_columns(self) -> tuple[str, ...]:
        """Name the columns that identify a path, which is the same whatever its n_eff."""
        return self.task.path.gamma_ell, self.task.path.d_ell

    def entity_keys(self, dataset: Dataset) -> pa.Array:
        return geometry_keys(dataset.table, self.task)


def read_references(dataset: Dataset, task: PathTask, rows: Rows) -> References:
    table, paths = dataset.table, read_paths(dataset.table, task, rows)
    integrals = {"arrival": paths.arrival, "phase": paths.phase}
    problems = Problems(table.name)

    def computed(name: str) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            found = integrals[name]()
        report_too_large(f"The {name} that the path gives", table, rows, ~(np.abs(found) <= LARGEST), problems)
        return found

    values, columns = {}, {}
    for name, quantity in quantities(task).items():
        may_compute = name in integrals and not quantity.target_is_named
        column = table.find(quantity.target) if may_compute else table.require(quantity.target, f"path.{name}.target")
        columns[name] = column
        if column is None:
            values[name] = computed(name)
        else:
            values[name] = _read_in_si(table, column, rows, quantity.target_unit, quantity, task, problems)
    if flux_column := columns.get("flux"):
        dark = rows[np.abs(values["flux"]) < 1 / LARGEST]
        problems.add(
            "not_a_number",
            f"{quoted(flux_column)} is 0 or next to it, and epsilon_flux divides by it",
            fix="Correct it, or `exclude` those records.",
            examples=map(table.place, np.sort(dark)),
            count=len(dark),
        )
    along_path = computed("phase") if columns.get("phase") and len(rows) else None
    problems.raise_any()
    if along_path is not None:
        values["phase"] = unwrapped_reference(values["phase"], along_path, times_of(dataset, task, rows))
    return References(values, columns, paths)


def _prediction_column(table: Table, quantity: Quantity, problems: Problems) -> str | None:
    choices = [quantity.prediction]
    if not quantity.prediction_is_named:
        choices += ["prediction"] if quantity.is_first else []
        choices += [quantity.target] if quantity.name != "flux" else []  # a copy of flux_in would be a perfect score
    column = table.find_any(choices)
    if column is None:
        problems.add(
            "wrong_columns",
            f"There is no column {quoted(quantity.prediction)} with the predicted {quantity.name}",
            fix=f"Add it, or name it in `path.{quantity.name}.prediction`. The columns are {listed(table.columns)}.",
        )
    return column


def _read_in_si(
    table: Table, column: str, rows: Rows, unit: str | None, quantity: Quantity, task: PathTask, problems: Problems
) -> Floats:
    into = quantity.si_unit or linear_unit(quantity.target_unit, task)
    values = converted(table.numbers(column, rows, problems), unit, into, task)
    report_too_large(quoted(column), table, rows, np.isfinite(values) & (np.abs(values) > LARGEST), problems)
    return values
