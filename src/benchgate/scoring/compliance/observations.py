"""Observe what the compliance checks need of one task and its gold data."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import EXAMPLES_SHOWN, InputError, listed, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.datasets.stand_in import Repeats
from benchgate.datasets.units import same_unit
from benchgate.datasets.window import check_comparable, declared_time, recorded_times
from benchgate.plan import Task
from benchgate.plan.leakage import NANOSECONDS, parse_duration
from benchgate.plan.physics import LOCK_STATES, Clock, Recorded
from benchgate.scoring.budget import budget_variance, budgeted_metric, covariance, covariance_fault
from benchgate.scoring.compliance.findings import Observation
from benchgate.tables import arrow
from benchgate.tables.times import Times
from benchgate.tasks.base import load


def observe(gold: TaskGold, counts: Mapping[str, int | None]) -> Iterator[Observation]:
    yield from _schema(gold, {**gold.sizes, **counts})
    if checks := gold.task.kind.checks:
        yield from load(checks)(gold)
    yield from _dimensions(gold.task)
    yield from _clock(gold)
    yield from _covariance(gold.task)
    yield from _ids(gold)


def _schema(gold: TaskGold, counts: Mapping[str, int | None]) -> Iterator[Observation]:
    """Observe the schema (G1). A scored column that is absent or of the wrong type is an error before this."""
    task, dataset = gold.task, gold.dataset
    sizes = ", ".join(f"{split} {size:,}" for split, size in counts.items() if size is not None) or "no items yet"
    known = {split: size for split, size in task.expected_sizes.items() if counts.get(split, 0) is not None}
    as_expected = ", as expected" if known else ""
    yield Observation("G1", True, f"Task {quoted(task.id)} has its columns and types, with {sizes}{as_expected}.")
    for split, expected in known.items():
        if (size := counts.get(split, 0)) != expected:
            text = (
                f"Task {quoted(task.id)} has {size:,} items in {quoted(split)}, and `expected_sizes` says {expected:,}."
            )
            yield Observation("G1", False, text)
    # A group that is internal or forbidden may well be kept out of the table.
    for group in (*task.inputs.allowed, *task.inputs.diagnostic) if task.inputs else ():
        if absent := [column for column in dataset.spec.fields.get(group, ()) if dataset.table.find(column) is None]:
            text = f"Dataset {quoted(dataset.name)} lacks {listed(absent)}, of its field group {quoted(group)}."
            yield Observation("G1", False, text)
    yield from _recorded_units(gold)


def _recorded_units(gold: TaskGold) -> Iterator[Observation]:
    """Check the declared unit of each column X against a column X_unit, if the table has one."""
    task, table = gold.task, gold.dataset.table
    for column, unit in reader_of(task).declared_units().items():
        if unit and (unit_column := table.find(f"{column}_unit")):
            rows = all_scored_rows(gold)
            codes, recorded = arrow.encode(arrow.take(table.text(unit_column), rows))
            differs = np.array([*(not same_unit(other, unit, task) for other in recorded.to_pylist()), False])
            what = (
                f"Task {quoted(task.id)} takes {quoted(column)} to be in {quoted(unit)}, unlike {quoted(unit_column)}"
            )
            yield from at_fault("G1", what, gold.dataset, rows, differs[codes])


def _dimensions(task: Task) -> Iterator[Observation]:
    if parts := reader_of(task).closures():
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
    streamed = dataset.stand_in.repeats if dataset.stand_in else Repeats()
    if count := len(rows) + streamed.rows:
        ids = arrow.take(dataset.ids, rows)
        first = sorted([*arrow.take(ids, arrow.sort_order(ids)[:EXAMPLES_SHOWN]).to_pylist(), *streamed.first_ids])
        yield _failed("G8", f"{subject}: ids are repeated", [*map(quoted, first[:EXAMPLES_SHOWN])], count)
    else:
        yield Observation("G8", True, f"{subject}: no id is repeated.")


def all_scored_rows(gold: TaskGold) -> Rows:
    return np.concatenate([gold.scored_rows(split) for split in gold.task.scored_splits])


def at_fault(
    check: str, what: str, dataset: Dataset, rows: Rows, faulty: Flags, detail: Callable[[int], str] | None = None
) -> list[Observation]:
    """Return one failed observation, or none. `detail` describes a record, given its index in `rows`.

    Records are named by id and in its order, so the text does not depend on the order of the file.
    """
    items = np.flatnonzero(faulty)
    if not len(items):
        return []
    ids = arrow.take(dataset.ids, rows[items])
    first = arrow.sort_order(ids)[:EXAMPLES_SHOWN]
    named = [quoted(ids[at].as_py()) + (f" ({detail(items[at])})" if detail else "") for at in first]
    return [_failed(check, what, named, len(items))]


def _failed(check: str, what: str, named: list[str], count: int) -> Observation:
    more = f" and {count - len(named):,} more" if count > len(named) else ""
    records = f"{count:,} records" if count > 1 else "1 record"
    return Observation(check, False, f"{what}, in {records}: {', '.join(named)}{more}.")


def _clock(gold: TaskGold) -> Iterator[Observation]:
    """Check that the clock was locked, and the calibration fresh, when each scored record was measured."""
    dataset, clock = gold.dataset, gold.dataset.spec.clock
    if clock and clock.locked:
        yield from _lock(dataset, clock.locked, all_scored_rows(gold))
    if clock and clock.max_age:
        yield from _calibration(dataset, clock, clock.max_age, all_scored_rows(gold))


def _lock(dataset: Dataset, locked: Recorded, rows: Rows) -> list[Observation]:
    subject = f"Dataset {quoted(dataset.name)}"
    if locked.column is None:
        holds = _is_locked(locked.value)
        return [Observation("G5", holds, f"{subject}: the clock is declared {'locked' if holds else 'not locked'}.")]
    cells = arrow.take(dataset.table.text(dataset.table.require(locked.column, "clock.locked")), rows)
    codes, states = arrow.encode(cells)
    unlocked = np.array([not _is_locked(state) for state in (*states.to_pylist(), None)])[codes]
    what = f"{subject}: the clock is not recorded as locked"
    faults = at_fault("G5", what, dataset, rows, unlocked, lambda item: quoted(cells[item].as_py() or ""))
    return faults or [Observation("G5", True, f"{subject}: the clock was locked for every scored record.")]


def _is_locked(state: str | None) -> bool:
    return LOCK_STATES.get((state or "").strip().lower(), False)


def _calibration(dataset: Dataset, clock: Clock, max_age: str, rows: Rows) -> list[Observation]:
    subject = f"Dataset {quoted(dataset.name)}"
    calibrated = _times(dataset, clock, clock.calibrated_at, "clock.calibrated_at", rows)
    measured = _times(dataset, clock, clock.measured_at, "clock.measured_at", rows)
    check_comparable(calibrated, measured, f"{subject}: `calibrated_at` and `measured_at`", "clock")
    limit = parse_duration(max_age)
    if limit.has_unit != measured.is_calendar:
        form = "a unit, as in `30d`, since the times are dates" if measured.is_calendar else "no unit, like the times"
        raise InputError(f"{subject}: `clock.max_age` is {quoted(max_age)}. Write it with {form}.")
    dated = calibrated.present & measured.present
    ages = (measured.values - calibrated.values).astype(np.float64)

    def age(item: int) -> str:
        return f"{ages[item] / NANOSECONDS['d']:.4g} days" if limit.has_unit else f"{ages[item]:.6g}"

    stale = dated & (ages >= float(limit.amount))
    faults = at_fault("G5", f"{subject}: the calibration is not younger than {max_age}", dataset, rows, stale, age)
    faults += at_fault(
        "G5", f"{subject}: the calibration came after the measurement", dataset, rows, dated & (ages < 0)
    )
    faults += at_fault("G5", f"{subject}: the time of calibration or measurement is missing", dataset, rows, ~dated)
    text = f"{subject}: the calibration was at most {age(int(ages.argmax()))} old, and its limit is {max_age}."
    return faults or [Observation("G5", True, text)]


def _times(dataset: Dataset, clock: Clock, fact: Recorded | None, key: str, rows: Rows) -> Times:
    if fact and fact.value is not None:
        times, rows = declared_time(fact.value, key, clock, dataset.spec), np.zeros_like(rows)
    else:
        times = recorded_times(dataset, fact.column if fact else None, key, clock)
    return Times(times.values[rows], times.present[rows], times.is_calendar, times.has_zone)
