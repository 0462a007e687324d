"""Read the three arrays of each record's path, and integrate along it."""

import hashlib
import json
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchgate.arrays import Flags, Floats, Rows
from benchgate.core.errors import Problems, quoted
from benchgate.datasets.units import converted
from benchgate.plan.physics import LARGEST
from benchgate.tables import arrow
from benchgate.tables.ragged import Ragged
from benchgate.tables.table import Table
from benchgate.tasks.path.quantities import SI
from benchgate.tasks.path.spec import PathTask


@dataclass(frozen=True)
class Paths:
    """Some records' paths and the task's constants, in SI units."""

    gamma_ell: Ragged
    points: Rows  # how many each gamma_ell has; a point in space takes several numbers
    d_ell: Ragged
    n_eff: Ragged
    c_ref: float
    f_s: float
    lambda_ref: float
    delta_form: str

    def arrival(self) -> Floats:
        if self.delta_form == "factored":
            return (1 / self.c_ref) * self._integral(self.n_eff.values)
        return self._integral(self.n_eff.values / self.c_ref)

    def phase(self) -> Floats:
        return (2 * math.pi / self.lambda_ref) * self._integral(self.n_eff.values)

    def step_limit(self) -> Floats:
        """Compute the distance that the signal covers between two samples, where it is slowest."""
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            return (self.c_ref / self.f_s) / per_record(np.maximum, self.n_eff)

    def _integral(self, integrand: Floats) -> Floats:
        """Σ integrand · d ell. Where the two differ in length G3 fails, and the integrand's mean stands in for it."""
        steps, counts = self.d_ell.lengths, self.n_eff.lengths
        paired = steps == counts
        if not paired.all():
            per_step = np.repeat(per_record(np.add, Ragged(integrand, self.n_eff.offsets)) / counts, steps)
            per_step[np.repeat(paired, steps)] = integrand[np.repeat(paired, counts)]
            integrand = per_step
        return per_record(np.add, Ragged(integrand * self.d_ell.values, self.d_ell.offsets))


def per_record(operation: np.ufunc, arrays: Ragged) -> Floats:
    """Reduce each record's array. None is empty, since reading refuses those."""
    result: Floats = operation.reduceat(arrays.values, arrays.offsets[:-1])
    return result


def report_too_large(what: str, table: Table, rows: Rows, too_large: Flags, problems: Problems) -> None:
    found = np.unique(rows[too_large])
    problems.add(
        "non_finite",
        f"{what} is above {LARGEST:g}, too large to compute with",
        fix="Look for a placeholder that stands for a missing value, and check the units and the task's constants.",
        examples=map(table.place, found),
        count=len(found),
    )


def read_paths(table: Table, task: PathTask, rows: Rows) -> Paths:
    path = task.path
    problems = Problems(table.name)
    gamma_ell, points = _read_points(table, table.require(path.gamma_ell, "path.gamma_ell"), rows, problems)
    d_ell = table.arrays(table.require(path.d_ell, "path.d_ell"), rows, problems)
    n_eff = table.arrays(table.require(path.n_eff, "path.n_eff"), rows, problems)
    for column, arrays in ((path.gamma_ell, gamma_ell), (path.d_ell, d_ell), (path.n_eff, n_eff)):
        if (too_large := np.abs(arrays.values) > LARGEST).any():
            report_too_large(quoted(column), table, np.repeat(rows, arrays.lengths), too_large, problems)
    problems.raise_any()

    def in_si(name: str, values: Floats) -> Floats:
        return converted(values, getattr(path.units, name), getattr(SI, name), task)

    def constant(name: str) -> float:
        return float(in_si(name, np.array([getattr(path, name)]))[0])

    return Paths(
        gamma_ell=gamma_ell,
        points=points,
        d_ell=Ragged(in_si("d_ell", d_ell.values), d_ell.offsets),
        n_eff=Ragged(in_si("n_eff", n_eff.values), n_eff.offsets),
        c_ref=constant("c_ref"),
        f_s=constant("f_s"),
        lambda_ref=constant("lambda_ref"),
        delta_form=path.delta_form,
    )


def geometry_keys(table: Table, task: PathTask) -> pa.Array:
    """Hash each row's path and measure, however the numbers are spelled. A row with no path gets null."""
    path = task.path
    gamma_ell, d_ell = table.require(path.gamma_ell, "path.gamma_ell"), table.require(path.d_ell, "path.d_ell")
    rows = np.arange(len(table))
    elsewhere = Problems(table.name)  # read_paths reports the faults of the rows that count
    arrays = _read_points(table, gamma_ell, rows, elsewhere)[0], table.arrays(d_ell, rows, elsewhere)

    def key(positions: Floats, steps: Floats) -> str | None:
        numbers = np.concatenate([positions, steps, [len(steps)]]) + 0.0  # adding zero turns −0.0 into 0.0
        if not len(positions) or not np.isfinite(numbers).all():
            return None
        return f"path {hashlib.blake2b(numbers.astype('<f8').tobytes(), digest_size=12).hexdigest()}"

    cells = ([array.values[start:end] for start, end in pairwise(array.offsets)] for array in arrays)
    return arrow.strings([key(*pair) for pair in zip(*cells, strict=True)])


def _read_points(table: Table, column: str, rows: Rows, problems: Problems) -> tuple[Ragged, Rows]:
    """Positions along a line, as in [0, 1], or points in space, as in [[0, 0], [1, 2]]."""
    cells = table.raw(column)
    if arrow.is_list(cells.type) and arrow.is_list(cells.type.value_type):
        cells = arrow.strings([json.dumps(cell, default=str) if cell else None for cell in cells.to_pylist()])
    if not arrow.is_text(cells.type) or not arrow.matches(cells, r"^\s*[\[(]\s*[\[(]").any():
        positions = table.arrays(column, rows, problems)
        return positions, positions.lengths
    flattened = table.with_column(column, pc.replace_substring_regex(cells, r"[\[\](),]", " "))
    coordinates = flattened.arrays(column, rows, problems)
    nested = arrow.to_numpy(pc.count_substring_regex(arrow.take(cells, rows), r"[\[(]")).astype(np.int64) - 1
    points = np.where(nested > 0, nested, coordinates.lengths)
    uneven = rows[coordinates.lengths % np.maximum(points, 1) != 0]
    problems.add(
        "shape",
        f"{quoted(column)} has points with different numbers of coordinates",
        fix="Give all the points of a path the same number of coordinates.",
        examples=table.cite(column, uneven),
        count=len(uneven),
    )
    return coordinates, points
