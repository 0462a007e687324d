"""Track one file of predictions on its way to answers, and report its faults."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchgate.arrays import Codes, Floats, Rows
from benchgate.core.errors import Problems, Remarks, listed, quoted
from benchgate.datasets.gold import TaskGold
from benchgate.plan import Source
from benchgate.plan.dataset import split_name
from benchgate.tables import arrow, names
from benchgate.tables.table import NO_HEADER_HINT, Table

OTHER_SPLITS, EXCLUDED, EXTRA = "other_splits", "excluded", "extra"
SPLIT_HINT = "Add a `split` column, or give each split a file and put {split} in the predictions path."


class UnansweredError(Exception):
    """Under `missing: common`, a file lacks these rows of the dataset. It is joined again once they are left out."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows


@dataclass
class Join:
    gold: TaskGold
    table: Table
    splits: Sequence[str]
    remarks: Remarks
    is_gold_file: bool = False
    human: Source | None = None  # people's scores for some of the items
    checks_order: bool = True
    id_column: str | None = None
    ignored: Counter[str] = field(default_factory=Counter)
    unanswered: int = 0

    def report(self, kind: str, what: str, fix: str, column: str, rows: Rows) -> None:
        self.remarks.problems.add(kind, what, fix=fix, examples=self.table.cite(column, rows), count=len(rows))

    def report_columns(self, what: str, fix: str, kind: str = "wrong_columns") -> None:
        if not self.table.from_python:
            fix += f" The file's columns are {listed(self.table.columns)}."
        self.remarks.problems.add(kind, what, fix=fix if self.table.has_names else f"{fix} {NO_HEADER_HINT}")

    def report_missing(self, what: str, examples: Iterable[str], count: int, rows: Rows | None = None) -> None:
        """Items with no prediction: a fault, unless `missing` allows it. `common` needs their `rows` of the dataset."""
        task = self.gold.task
        if task.missing == "common" and count and rows is not None:
            self.remarks.problems.raise_any()
            raise UnansweredError(rows)
        if task.missing == "wrong":
            self.unanswered += count
        else:
            otherwise = ", or set `missing: wrong` to count them as wrong" if task.allows_missing else ""
            fix = f"Predict each of them{otherwise}."
            if task.missing == "common":
                fix += " `missing: common` does not apply to such predictions."
            self.remarks.problems.add("missing_ids", what, fix=fix, examples=examples, count=count)

    def report_unknown(self, column: str, rows: Rows, hint: str = "") -> None:
        if self.gold.task.extra == "ignore":
            self.ignored[EXTRA] += len(rows)
        else:
            fix = hint or "Check that they are written as in gold (007 is not 7), or set `extra: ignore`."
            self.report("unknown_ids", f"{quoted(column)} is not an id of the dataset", fix, column, rows)

    def stated_splits(self) -> Codes | None:
        """Read each row's split by the file's own column, as the dataset's codes, with -1 for one that it lacks."""
        splits = self.gold.dataset.splits(self.gold.task.split_column)
        column = self.table.find_any(filter(None, (splits.column, names.SPLIT)))
        if column is None:
            return None
        codes, written = arrow.encode(self.table.text(column))
        known = {name.casefold(): code for code, name in enumerate(splits.names)}
        found = [known.get(split_name(names.tidy(name)).casefold(), -1) for name in written.to_pylist()]
        stated = np.array([*found, -1], np.int32)[codes]
        fix = f"Use one of {listed(splits.names)}."
        self.report(
            "unknown_ids", f"{quoted(column)} is not a split of the dataset", fix, column, np.flatnonzero(stated < 0)
        )
        return stated

    def latency_column(self) -> str | None:
        """Return None if the task has no use for one, or after reporting that it is missing."""
        if "latency" not in self.gold.task.needs:
            return None
        column = self.table.find(names.LATENCY)
        if column is None:
            self.report_columns(
                f"There is no column `{names.LATENCY}`", "Add it, with the seconds that each item took."
            )
        return column


def read_latencies(table: Table, column: str, rows: Rows, problems: Problems) -> Floats:
    values = table.numbers(column, rows, problems)
    negative, fix = rows[values < 0], "Give the seconds that each item took."
    what = f"{quoted(column)} is negative"
    problems.add("not_a_number", what, fix=fix, examples=table.cite(column, negative), count=len(negative))
    return values
