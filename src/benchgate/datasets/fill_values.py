"""Catch the numbers that archives write for a missing measurement, such as -9999."""

import numpy as np

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import Remarks, quoted
from benchgate.plan import Task
from benchgate.tables.placeholders import how_to_leave_out
from benchgate.tables.table import Table

_FILL_VALUES = (
    *(-999, -999.9, -999.25, -9999, -9999.9, -99999, -999999),  # station records and well logs
    *(-32768, -32767, -(2**31), -(2**63), 9.96921e36, 3.402823e38, -3.402823e38),  # rasters and netCDF
)
_SUSPECT_VALUES = (
    *(-99, -99.9, -99.99, -100, -888, -7777, -8888, 999, 999.9, 9999, 9999.9, 99999, 999999),
    *(32767, 65535, 2**31 - 1, 2**32 - 1, 2**63 - 1, 1e20, 1e30, -1e30),
)


def check_fill_values(
    task: Task, table: Table, column: str, rows: Rows, values: Floats, remarks: Remarks, *, is_gold: bool
) -> None:
    """Refuse or warn of a fill value among measurements. It shows by lying far from all other values."""
    if task.fill_values == "keep" or not len(values):
        return
    if not np.isfinite(ends := np.array([values.min(), values.max()])).all():
        return
    keep = 'pass fill_values="keep"' if table.from_python else "set `fill_values: keep`"
    for end in ends[ends != ends[::-1]]:
        is_fill = np.isclose(end, _FILL_VALUES, rtol=1e-6, atol=0).any()
        if not (is_fill or end == -1 or np.isclose(end, _SUSPECT_VALUES, rtol=1e-6, atol=0).any()):
            continue
        marked = values == end
        rest, found = values[~marked], np.sort(rows[marked])
        written = table.text(column)[int(found[0])].as_py()
        fix = f"If so, {how_to_leave_out(table, [written]) if is_gold else 'give a real prediction'}. If not, {keep}."
        is_far = np.abs(rest - end).min() > np.ptp(rest)
        is_lone_negative = end < 0 <= rest.min() and (end < -1 or (is_gold and rest.max() > 1))
        if is_fill and (is_far or is_lone_negative):
            what = f"{quoted(column)} seems to hold a placeholder for a missing value"
            remarks.problems.add("placeholders", what, fix=fix, examples=table.cite(column, found), count=len(found))
        elif is_lone_negative or (is_far and end != -1):
            remarks.warn(
                f"{quoted(column)} is {end:g} in {len(found):,} of its rows, apart from all its other values, and that "
                f"was scored as a number. It may be a placeholder for a missing value. {fix}"
            )
