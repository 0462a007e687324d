"""What the compliance checks see in one task and its gold data."""

from collections.abc import Iterator

import numpy as np

from benchgate.core.errors import listed, quoted
from benchgate.datasets.gold import TaskGold
from benchgate.plan import Task
from benchgate.scoring.budget import budget_variance, budgeted_metric, covariance, covariance_fault
from benchgate.scoring.compliance_clock import observe_clock
from benchgate.scoring.compliance_records import all_scored_rows, at_fault
from benchgate.scoring.compliance_result import Observation
from benchgate.tables import arrow
from benchgate.tables.geometry import per_record, read_paths
from benchgate.tables.paths import read_references
from benchgate.tables.signals import quantities
from benchgate.tables.units import closures, same_unit

_ROUNDING = 1e-12


def observe(gold: TaskGold) -> Iterator[Observation]:
    yield from _schema(gold)
    yield from _paths(gold)
    yield from _dimensions(gold.task)
    yield from observe_clock(gold)
    yield from _covariance(gold.task)
    yield from _ids(gold)


def _schema(gold: TaskGold) -> Iterator[Observation]:
    """A scored column that is absent or of the wrong type never gets here: that is an error."""
    task, dataset = gold.task, gold.dataset
    sizes = ", ".join(f"{split} {size:,}" for split, size in gold.sizes.items())
    as_expected = ", as expected" if task.expected_sizes else ""
    yield Observation("G1", True, f"Task {quoted(task.id)} has its columns and types, with {sizes}{as_expected}.")
    for split, expected in task.expected_sizes.items():
        if (size := gold.sizes.get(split, 0)) != expected:
            text = (
                f"Task {quoted(task.id)} has {size:,} items in {quoted(split)}, and `expected_sizes` says {expected:,}."
            )
            yield Observation("G1", False, text)
    # A group that is internal or forbidden may well be kept out of the table.
    for group in (*task.inputs.allowed, *task.inputs.diagnostic) if task.inputs else ():
        if absent := [column for column in dataset.spec.fields[group] if dataset.table.find(column) is None]:
            text = f"Dataset {quoted(dataset.name)} lacks {listed(absent)}, of its field group {quoted(group)}."
            yield Observation("G1", False, text)
    yield from _recorded_units(gold)


def _recorded_units(gold: TaskGold) -> Iterator[Observation]:
    """A table may record the unit of its column X in a column X_unit."""
    task, table = gold.task, gold.dataset.table
    declared = {task.target[0]: task.units.target} if task.target and task.units else {}
    if task.path:
        declared = {quantity.target: quantity.target_unit for quantity in quantities(task).values()}
        declared |= {task.path.d_ell: task.path.units.d_ell}
    for column, unit in declared.items():
        if unit and (unit_column := table.find(f"{column}_unit")):
            rows = all_scored_rows(gold)
            codes, recorded = arrow.encode(arrow.take(table.text(unit_column), rows))
            differs = np.array([*(not same_unit(other, unit, task) for other in recorded.to_pylist()), False])
            what = (
                f"Task {quoted(task.id)} takes {quoted(column)} to be in {quoted(unit)}, unlike {quoted(unit_column)}"
            )
            yield from at_fault("G1", what, gold.dataset, rows, differs[codes])


def _paths(gold: TaskGold) -> Iterator[Observation]:
    task, dataset, rows = gold.task, gold.dataset, np.flatnonzero(gold.kept)
    if task.path is None:
        return
    read_references(dataset, task, all_scored_rows(gold))  # so that `benchgate check` finds faults in their columns
    paths, subject = read_paths(dataset.table, task, rows), f"Dataset {quoted(dataset.name)}"
    points, steps, indices = paths.points, paths.d_ell.lengths, paths.n_eff.lengths
    longest, limit = per_record(np.maximum, paths.d_ell), paths.step_limit()
    unphysical = (per_record(np.minimum, paths.d_ell) < 0) | (per_record(np.maximum, paths.n_eff) <= 0)
    faults = at_fault(
        "G3",
        f"{subject}: gamma_ell, d_ell and n_eff do not have one length of at least 2",
        dataset,
        rows,
        (points != steps) | (steps != indices) | (steps < 2),
        lambda item: f"{points[item]}, {steps[item]} and {indices[item]}",
    )
    faults += at_fault("G3", f"{subject}: a step is negative, or no n_eff is above 0", dataset, rows, unphysical)
    faults += at_fault(
        "G3",
        f"{subject}: a step is longer than ( c_ref / f_s ) / max(n_eff)",
        dataset,
        rows,
        (longest > limit * (1 + _ROUNDING)) & ~unphysical,
        lambda item: f"{longest[item]:.6g} m > {limit[item]:.6g} m",
    )
    text = f"{subject}: all {len(rows):,} paths have arrays of one length, and steps within the limit."
    yield from faults or [Observation("G3", True, text)]


def _dimensions(task: Task) -> Iterator[Observation]:
    if parts := closures(task):
        unclosed = [name for name, closes in parts.items() if not closes]
        text = f"Task {quoted(task.id)} has p_dim = {len(parts) - len(unclosed)} / {len(parts)}."
        yield Observation("G4", not unclosed, text + (f" These do not close: {'; '.join(unclosed)}." * bool(unclosed)))


def _covariance(task: Task) -> Iterator[Observation]:
    if task.error_budget and (spec := budgeted_metric(task)):
        budget_variance(task, spec)  # refuses a unit that does not suit the metric
        fault = covariance_fault(covariance(task.error_budget))
        text = f"Σ of the task {quoted(task.id)} {fault or 'is symmetric and positive definite'}."
        yield Observation("G7", fault is None, text)


def _ids(gold: TaskGold) -> Iterator[Observation]:
    dataset = gold.dataset
    if dataset.id_column is None:
        return
    rows, subject = dataset.repeated_ids(), f"Dataset {quoted(dataset.name)}"
    faults = at_fault("G8", f"{subject}: ids are repeated", dataset, rows, np.ones(len(rows), bool))
    yield from faults or [Observation("G8", True, f"{subject}: no id is repeated.")]
