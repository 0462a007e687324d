"""Select the rows in the evaluation window, the span of time that a task scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import FileProblemsError, InputError, Problems, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.plan import DatasetSpec, Task
from benchgate.plan.physics import Clock, Window
from benchgate.tables import arrow
from benchgate.tables.origin import Origin
from benchgate.tables.table import Table
from benchgate.tables.times import Times


def inside_window(dataset: Dataset, task: Task) -> Flags:
    """False for the rows of scored splits that lie outside the window. Other splits keep all their rows."""
    inside = np.ones(len(dataset.table), dtype=bool)
    if task.window is None:
        return inside
    times = recorded_times(dataset, task.window.column, "window.column", task.window)
    splits = dataset.splits(task.split_column)
    scored = np.isin(splits.codes, [code for code, name in enumerate(splits.names) if name in task.scored_splits])
    undated = np.flatnonzero(scored & ~times.present)
    problems = Problems(dataset.table.name)
    problems.add(
        "empty_values",
        f"Rows with no time, which the `window` of the task {quoted(task.id)} needs",
        examples=map(dataset.table.place, undated),
        count=len(undated),
        fix="Fill in their times.",
    )
    problems.raise_any()
    for key, keeps in (("start", np.greater_equal), ("end", np.less)):
        if (written := getattr(task.window, key)) is not None:
            bound = declared_time(written, f"window.{key}", task.window, dataset.spec)
            subject = f"Task {quoted(task.id)}: `window.{key}` and the times in {dataset.table.name}"
            check_comparable(bound, times, subject, "window")
            inside &= keeps(times.values, bound.values[0])
    if scored.any() and not (scored & inside).any():
        raise InputError(f"No scored row lies in the `window` of the task {quoted(task.id)}. Check `start` and `end`.")
    return inside | ~scored


def times_of(dataset: Dataset, task: Task, rows: Rows) -> NDArray[Any] | None:
    """Read when these rows were recorded, if the plan has a column that says so for them all."""
    if task.window is None and dataset.spec.leakage.time is None:
        return None
    times = recorded_times(dataset, task.window.column if task.window else None, "window.column", task.window)
    return times.values[rows] if times.present[rows].all() else None


def check_comparable(one: Times, other: Times, subject: str, setting: str) -> None:
    if one.is_calendar != other.is_calendar:
        raise InputError(f"{subject} mix dates with plain numbers. Write both in the same way.")
    if one.has_zone != other.has_zone:
        raise InputError(f"{subject} mix times with a zone and without. Give `{setting}` a `timezone`, such as UTC.")


def recorded_times(dataset: Dataset, column: str | None, key: str, spelling: Window | Clock | None) -> Times:
    """Read a column of times, which is by default the one in `leakage.time`, and then read with the same settings."""
    usual = dataset.spec.leakage.time
    column = column or (usual.start if usual else None)
    if column is None:
        raise InputError(f"The dataset {quoted(dataset.name)} has no `leakage.time`. Name the column in `{key}`.")
    return dataset.table.times(
        dataset.table.require(column, key),
        format=(spelling.format if spelling else None) or (usual.format if usual and usual.start == column else None),
        timezone=_zone(spelling, dataset.spec),
        setting=key.partition(".")[0] if spelling else "leakage.time",
    )


def declared_time(written: str, key: str, spelling: Window | Clock, spec: DatasetSpec) -> Times:
    """Parse a time written in the plan, by the same rules as those in the data."""
    table = Table.from_columns([key], [arrow.strings([written])], Origin("The plan", 1))
    refusal = InputError(f"`{key}` is {quoted(written)}, which names no one time. Write it as in 2024-03-01T12:00Z.")
    try:
        times = table.times(key, timezone=_zone(spelling, spec), setting=key.partition(".")[0])
    except FileProblemsError:
        raise refusal from None
    if not times.present[0]:
        raise refusal
    return times


def _zone(spelling: Window | Clock | None, spec: DatasetSpec) -> str | None:
    return (spelling.timezone if spelling else None) or (spec.leakage.time.timezone if spec.leakage.time else None)
