"""Turn wide tables, with a row for each series and a column for each step, into long ones."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, listed, quoted
from benchgate.plan import DatasetSpec, split_name
from benchgate.tables import arrow, names
from benchgate.tables.cells import as_text
from benchgate.tables.header import promote_header
from benchgate.tables.reader import read_table
from benchgate.tables.series import read_series
from benchgate.tables.stacking import stacked
from benchgate.tables.table import Table, check_size
from benchgate.tasks.time_series.panel import is_blank, read_times
from benchgate.tasks.time_series.spec import SERIES, TimeSeriesTask

_STEP = re.compile(r"(?i)(?:[vfdth]|step|day|week|month)?[_ +]?\d+")
_FEWEST_STEPS = 3
_NUMBERED = re.compile(r"(\D*)(\d{1,15})(?:\.0)?")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d|\d{4}[-/]\d|\d\d?[-/]\d{4}|(?i:(?:\d\d?[- ])?[a-z]{3,9}[- ,\d]+\d{4})$")


@dataclass(frozen=True)
class StepColumns:
    names: list[str]
    numbers: Rows | None  # ascending; None where the names are dates

    @property
    def are_counted(self) -> bool:
        """Tell whether the numbers count steps from the start, as F1 does, and are no times, as 2019 is."""
        return self.numbers is not None and self.numbers[0] <= 1


@dataclass(frozen=True)
class Melted:
    table: Table  # a row for each cell that has a value
    columns: StepColumns
    steps: Rows  # for each row, the place of its column

    @property
    def counts(self) -> Rows:
        """Count each row's step from 1."""
        numbers = np.arange(len(self.columns.names)) if self.columns.numbers is None else self.columns.numbers
        counts: Rows = (numbers - numbers[0] + 1)[self.steps]
        return counts

    def with_times(self, name: str) -> Table:
        numbers = self.columns.numbers
        headers = arrow.strings(self.columns.names) if numbers is None else arrow.from_numpy(numbers)
        return self.table.with_column(name, arrow.take(headers, self.steps))


def step_columns(table: Table, keys: Collection[str | None]) -> StepColumns | None:
    """Find the columns that are named by dates, or else numbered evenly under one prefix. The first is no step."""
    first, *others = [name for name in table.columns if not names.is_row_index(name)] or [""]
    free = [name for name in others if name not in keys]
    if dates := [name for name in free if _DATE.match(name)]:
        return StepColumns(dates, None)
    numbered = {name: match for name in free if (match := _NUMBERED.fullmatch(name))}
    if not numbered:
        return None
    ((prefix, _),) = Counter(match[1] for match in numbered.values()).most_common(1)
    found = sorted((int(match[2]), name) for name, match in numbered.items() if match[1] == prefix)
    numbers = np.array([number for number, _ in found])
    if (own := _NUMBERED.fullmatch(first)) and own[1] == prefix:  # as in R, where V1 holds the names and V2 step 1
        numbers -= int(own[2])
    spacings = set(np.diff(numbers).tolist())
    is_even = spacings <= {1} or (not prefix and len(spacings) == 1 and 0 not in spacings)
    return StepColumns([name for _, name in found], numbers) if is_even else None


def likely_steps(table: Table) -> list[str]:
    """List the columns that are named as steps are, and not as features, labels or scores are."""
    columns = step_columns(table, ())
    if columns is None or len(columns.names) < _FEWEST_STEPS:
        return []
    return columns.names if columns.numbers is None or _STEP.fullmatch(columns.names[0]) else []


def melt(table: Table, columns: StepColumns, value: str) -> Melted:
    """Put the steps' cells in the column `value`. Empty ones are padding, or gaps."""
    is_typed = all(arrow.is_number(table.raw(name).type) for name in columns.names)
    rows, cells = [], []
    for name in columns.names:
        filled = np.flatnonzero(arrow.present(table.raw(name)))
        filled = filled[~is_blank(table, name, filled)]
        taken = arrow.take(table.raw(name), filled)
        rows.append(filled)
        cells.append(taken.cast(pa.float64(), safe=False) if is_typed else as_text(taken))
    owners, steps = np.concatenate(rows), np.repeat(np.arange(len(rows)), list(map(len, rows)))
    check_size(table.name, len(owners), 1)
    melted = set(columns.names)
    kept = {name: arrow.take(table.raw(name), owners) for name in table.columns if name not in melted}
    long = replace(table, cells=kept, origins=(table.origins[0].only(owners),))
    return Melted(long.with_column(value, pa.concat_arrays(cells)), columns, steps)


def with_series(table: Table, columns: tuple[str, ...]) -> Table:
    """Let the first column name the series, if the table has no column of the name that the plan uses."""
    if len(columns) != 1 or table.find(columns[0]):
        return table
    first = next(name for name in table.columns if not names.is_row_index(name))
    return table.with_column(columns[0], table.raw(first))


def gold_tables(task: TimeSeriesTask, spec: DatasetSpec) -> tuple[list[Table], tuple[str, ...]]:
    """Read gold's files as long tables, and name the columns that hold series."""
    series, order = task.series or (SERIES,), [*map(split_name, spec.split_order)]
    splits = [*map(split_name, spec.files)] or ["test"]
    tables: dict[int, Table] = {}
    for at in sorted(range(len(splits)), key=lambda at: [*order, splits[at]].index(splits[at])):
        table = read_table(spec.sources[at])
        if not len(table):
            raise InputError(f"{table.name} has no rows below its header.")
        if spec.sources[at].layout == "wide":
            rivals = task.scored_splits if splits[at] in task.scored_splits else ()  # both go on from one history
            earlier = [each for place, each in tables.items() if splits[place] not in rivals]
            tables[at] = _long_gold(task, with_series(table, series), earlier)
        else:
            tables[at] = promote_header(table, [task.time.column, *task.target])
            if not tables[at].find(task.time.column) and likely_steps(table):
                raise InputError(
                    f"{table.name} has no column {quoted(task.time.column)}, and seems to have a column for each step. "
                    "If so, give the file `layout: wide` (or --set gold.layout=wide)."
                )
    is_wide = any(source.layout == "wide" for source in spec.sources)
    return [tables[at] for at in sorted(tables)], (*series, task.time.column, *[names.ID] * is_wide)


def _long_gold(task: TimeSeriesTask, table: Table, earlier: list[Table]) -> Table:
    series, time = task.series or (SERIES,), task.time.column
    columns = step_columns(table, [table.require(column, "series") for column in series])
    if columns is None:
        raise InputError(
            f"{table.name} is `wide`, and its columns do not name steps: {listed(table.columns, 6)}. After the series, "
            "name them by dates, or number them evenly, as in d_1, d_2. A file with no header needs one."
        )
    melted = melt(table, columns, task.target[0])
    if not earlier or not columns.are_counted:
        return melted.with_times(time)
    past = stacked(earlier, ", ".join(each.name for each in earlier))
    times, known = read_times(task, past, past.require(time, "time")), read_series(past, series, "series")
    if times.is_calendar:
        raise InputError(
            f"{table.name} numbers its steps, as in {quoted(columns.names[0])}, and {past.name} has dates. "
            "Name its columns by their dates."
        )
    # Steps that are counted anew go on from where each series left off.
    lasts = np.zeros(len(known.parts[0]) + 1, times.values.dtype)
    np.maximum.at(lasts, known.codes, times.values)
    lasts[-1] = 0
    starts = lasts[read_series(melted.table, series, "series").among(known)]
    return melted.table.with_column(time, arrow.from_numpy((starts + melted.counts).astype(np.int64)))
