"""Put columns of durations in the unit of a task's target, which is seconds unless the task declares another."""

import pyarrow as pa

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.datasets.fill_values import check_fill_values
from benchgate.datasets.join import Join
from benchgate.datasets.units import compatible, convert_predictions, converted
from benchgate.plan import Task
from benchgate.tables.table import Table


def gold_values(task: Task, table: Table, column: str, rows: Rows, problems: Problems) -> Floats:
    values = table.measurements(column, rows, problems)
    return _from_seconds(task, column, values) if _holds_durations(table, column) else values


def predicted_values(join: Join, column: str, rows: Rows) -> Floats:
    task, table, gold = join.gold.task, join.table, join.gold.dataset.table
    values = table.measurements(column, rows, join.remarks.problems)
    check_fill_values(task, table, column, rows, values, join.remarks, is_gold=False)
    is_duration = _holds_durations(table, column)
    if is_duration != _holds_durations(gold, task.target[0]) and not task.target_unit:
        ours, theirs = ("durations", "plain numbers") if is_duration else ("plain numbers", "durations")
        fix = "Make both durations or both numbers, or give the numbers' unit in the task's `units.target`."
        join.report_columns(f"{quoted(column)} holds {ours}, and gold holds {theirs}", fix)
    return _from_seconds(task, column, values) if is_duration else convert_predictions(task, values)


def _holds_durations(table: Table, column: str) -> bool:
    return bool(pa.types.is_duration(table.raw(column).type))


def _from_seconds(task: Task, column: str, seconds: Floats) -> Floats:
    if not compatible("s", task.target_unit, task):
        raise InputError(
            f"{quoted(column)} holds durations, and the task {quoted(task.id)} is in {quoted(task.target_unit)}. "
            "Set `units.target` to a unit of time."
        )
    return converted(seconds, "s", task.target_unit, task)
