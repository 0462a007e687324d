"""A path task's references, from gold columns or from the paths, and a model's predictions of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from benchgate.answers import PathAnswers
from benchgate.arrays import Floats, Rows
from benchgate.core.errors import Problems, listed, quoted
from benchgate.datasets.window import times_of
from benchgate.plan import Task
from benchgate.plan.physics import LARGEST
from benchgate.tables.geometry import Paths, geometry_keys, read_paths, report_too_large
from benchgate.tables.phase import unwrapped_reference
from benchgate.tables.signals import Quantity, quantities
from benchgate.tables.units import closures, converted, linear_unit

if TYPE_CHECKING:
    from benchgate.datasets.dataset import Dataset
    from benchgate.datasets.gold import TaskGold
    from benchgate.tables.table import Table


@dataclass(frozen=True)
class References:
    """For each quantity that the task scores."""

    values: dict[str, Floats]
    columns: dict[str, str | None]  # None where it is computed from the path
    paths: Paths


def path_keys(dataset: Dataset, task: Task) -> pa.Array:
    """One key for each row, equal for equal paths. A path is the same whatever its n_eff."""
    return geometry_keys(dataset.table, task)


def read_references(dataset: Dataset, task: Task, rows: Rows) -> References:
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


def join_path(gold: TaskGold, table: Table, gold_rows: Rows, table_rows: Rows, problems: Problems) -> PathAnswers:
    """Faults of the predictions go to `problems`. Those of the gold file are raised."""
    task = gold.task
    references = read_references(gold.dataset, task, gold_rows).values
    predicted = {
        name: _read_in_si(table, column, table_rows, quantity.prediction_unit, quantity, task, problems)
        for name, quantity in quantities(task).items()
        if (column := _prediction_column(table, quantity, problems))
    }
    return PathAnswers(
        reference_arrival=references.get("arrival"),
        predicted_arrival=predicted.get("arrival"),
        reference_phase=references.get("phase"),
        predicted_phase=predicted.get("phase"),
        flux_in=references.get("flux"),
        flux_out=predicted.get("flux"),
        closures=closures(task),
    )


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
    table: Table, column: str, rows: Rows, unit: str | None, quantity: Quantity, task: Task, problems: Problems
) -> Floats:
    into = quantity.si_unit or linear_unit(quantity.target_unit, task)
    values = converted(table.numbers(column, rows, problems), unit, into, task)
    report_too_large(quoted(column), table, rows, np.isfinite(values) & (np.abs(values) > LARGEST), problems)
    return values
