"""The `latency_s` column."""

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import quoted
from benchgate.tables import names
from benchgate.tables.join import Join


def latency_column(join: Join) -> str | None:
    """None if the task has no use for it, or after reporting that it is missing."""
    if "latency" not in join.gold.task.needs:
        return None
    column = join.table.find(names.LATENCY)
    if column is None:
        join.report_columns(f"There is no column `{names.LATENCY}`", "Add it, with the seconds that each item took.")
    return column


def latencies(join: Join, column: str, rows: Rows) -> Floats:
    values = join.table.numbers(column, rows, join.remarks.problems)
    join.report(
        "not_a_number",
        f"{quoted(column)} is negative",
        "Give the seconds that each item took.",
        column,
        rows[values < 0],
    )
    return values
