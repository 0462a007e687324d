"""G5: the clock was locked, and the calibration was fresh when each scored record was measured."""

from collections.abc import Iterator

import numpy as np

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.window import check_comparable, declared_time, recorded_times
from benchgate.plan.leakage import NANOSECONDS, parse_span
from benchgate.plan.physics import LOCK_STATES, Clock, Recorded
from benchgate.scoring.compliance_records import all_scored_rows, at_fault
from benchgate.scoring.compliance_result import Observation
from benchgate.tables import arrow
from benchgate.tables.times import Times


def observe_clock(gold: TaskGold) -> Iterator[Observation]:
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
    limit = parse_span(max_age)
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
