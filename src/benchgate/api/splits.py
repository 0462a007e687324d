"""Leakage checks on a table in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pydantic import ValidationError

from benchgate.arrays import Rows
from benchgate.core.errors import InputError
from benchgate.datasets.dataset import Dataset
from benchgate.leakage.checks import check_dataset
from benchgate.leakage.findings import LeakageResult
from benchgate.plan.dataset import DatasetSpec
from benchgate.plan.messages import explain
from benchgate.tables import arrow, names
from benchgate.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAME = "the table"


@dataclass(frozen=True, kw_only=True)
class SplitReport(LeakageResult):
    """Prints as a list of findings, and is true if nothing leaks."""

    leaked_rows: Rows = field(compare=False)  # positions in the table, from 0

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the share of rows that each check finds, on `ax` or a new figure, and return the Axes."""
        from benchgate.api.plots import plot_checks

        return plot_checks(self.checks, ax)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        found = [check for check in self.checks if check.status != "clean" and check.columns]
        clean = sum(check.status == "clean" for check in self.checks)
        # A check with no pair of splits says nothing of itself, and would seem to speak for the search of a corpus.
        lines = [f"{check.status}{'' if check.splits else f' ({check.kind})'}: {check.summary}" for check in found]
        warnings = [warning for warning in self.warnings if all(warning != check.summary for check in found)]
        return "\n".join([*lines, *warnings, f"{len(self.leaks)} leaking and {clean} clean checks."])


def check_splits(
    frame: Any,
    split: str = "split",
    time: str | Mapping[str, Any] | None = None,
    entity: str | Sequence[str | Sequence[str]] = (),
    lexical_unit: str | Sequence[str | Sequence[str]] = (),
    *,
    text: str | Sequence[str | Sequence[str]] = (),
    split_order: Sequence[str] = ("train", "val", "test"),
    **settings: Any,
) -> SplitReport:
    """Check every pair of splits for leakage.

    `frame` is a pandas, Polars or Arrow table, a mapping of columns or a list of records. `split` names its column of
    splits. The other arguments, `settings` included, are the keys of a plan's `leakage` section.

    >>> report = check_splits({"split": ["train", "test"], "author": ["ada", "ada"]}, entity="author")
    >>> report.passed, report.leaked_rows.tolist()
    (False, [1])
    """
    leakage = {"time": time, "entity": entity, "lexical_unit": lexical_unit, "text": text, **settings}
    spec = _spec({"file": _NAME, "split_column": split, "split_order": split_order, "leakage": leakage})
    if not spec.leakage.columns:
        raise InputError("There is nothing to check. Name a column in `time`, `entity`, `lexical_unit` or `text`.")
    table = _table(frame, (split, *spec.leakage.columns))
    table.require(split, "split")
    findings = check_dataset(Dataset(_NAME, spec, table, None), ())
    return SplitReport(**vars(findings.result), leaked_rows=findings.leaked[None])


def _spec(content: dict[str, Any]) -> DatasetSpec:
    try:
        return DatasetSpec.model_validate(content)
    except ValidationError as error:
        lines = []
        for detail in error.errors():
            argument = ".".join(str(step) for step in detail["loc"] if step != "leakage") or "check_splits"
            lines.append(f"{argument}: {explain(detail | {'loc': ('datasets', _NAME, *detail['loc'])})}")
        raise InputError("\n".join(lines)) from None


def _table(frame: Any, needed: Sequence[str]) -> Table:
    """Columns that no check reads are left empty, as they may hold anything, images for instance."""
    wanted = {names.folded(part) for name in needed for part in (name, name.partition(".")[0])}
    columns = _columns(frame)
    lengths = {len(values) for _, values in columns}
    if len(lengths) != 1 or lengths == {0}:
        raise InputError("The table must have rows, and all its columns must be equally long.")
    arrays = [_array(values) if names.folded(name) in wanted else pa.nulls(len(values)) for name, values in columns]
    return Table.from_arrow(pa.Table.from_arrays(arrays, [name for name, _ in columns]), _NAME)


def _columns(frame: Any) -> list[tuple[str, Any]]:
    if isinstance(frame, list | tuple) and all(isinstance(record, Mapping) for record in frame):
        keys = dict.fromkeys(key for record in frame for key in record)
        return [(str(key), [record.get(key) for record in frame]) for key in keys]
    if hasattr(frame, "items"):
        columns = [(str(name), values) for name, values in frame.items()]
        if all(hasattr(values, "__len__") and not isinstance(values, str) for _, values in columns):
            levels = [name for name in getattr(getattr(frame, "index", None), "names", ()) if name]
            return columns + [(str(name), frame.index.get_level_values(name)) for name in levels if name not in frame]
    elif hasattr(frame, "__arrow_c_stream__"):
        table = pa.table(frame)
        return list(zip(table.column_names, table.columns, strict=True))
    raise InputError(f"check_splits takes a data frame, a mapping of columns or records, not {type(frame).__name__}.")


def _array(values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    is_untyped = getattr(values, "dtype", object) == object  # noqa: E721
    if is_untyped and len({value.freqstr for value in values if type(value).__name__ == "Period"}) > 1:
        raise InputError("A column holds periods of different frequencies. Pass dates, with `to_timestamp()`.")
    # Arrow would read naive datetimes among aware ones as UTC, drop nanoseconds, and cut times after a date to days.
    if is_untyped and any(isinstance(value, date) for value in values):
        return _spelled(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return _spelled(values)


def _spelled(values: Any) -> pa.Array:
    """Values of mixed types as text, in which the checks recognise lists, times and numbers again."""
    texts = [repr(list(value)) if isinstance(value, tuple | set) else str(value) for value in values]
    absent = [
        value is None or (text in ("nan", "NaT", "<NA>") and text is not value)
        for value, text in zip(values, texts, strict=True)
    ]
    return arrow.strings([None if is_absent else text for text, is_absent in zip(texts, absent, strict=True)])
