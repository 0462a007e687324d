"""Hold a file's columns, and the place that each row came from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, SupportsIndex

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from benchgate.arrays import Flags, Floats, Rows
from benchgate.core import limits
from benchgate.core.errors import InputError, Problems, listed, quoted, suggestion
from benchgate.core.source import Source
from benchgate.tables import arrow, names, numerals
from benchgate.tables.cells import TableColumn, as_text, plain
from benchgate.tables.origin import INDEX, Origin, locate
from benchgate.tables.ragged import Ragged, read_arrays, read_matrix
from benchgate.tables.times import Times, read_times

NO_HEADER_HINT = (
    "If the file has no header, name its columns in the plan: `{path: FILE, columns: [id, label]}` "
    "(or with --set gold.columns=... or predictions.columns=...). "
    "If it has one that was missed, set `header_line`."
)


@dataclass(frozen=True, eq=False)
class Table:
    """Hold Arrow columns by name. Ids and labels stay text; a column becomes numbers or times only on request."""

    name: str
    cells: dict[str, pa.Array | pa.ChunkedArray]
    origins: tuple[Origin, ...]  # one for each file, in the order of the rows
    warnings: tuple[str, ...] = ()
    has_names: bool = True  # false where neither the file nor the plan names the columns
    repeated_names: frozenset[str] = frozenset()
    selectors: frozenset[str] = frozenset()  # columns that only pick rows: those of `where`, a partition or an id
    unusable: Mapping[str, str] = field(default_factory=dict)  # columns that may not be read, each with the reason

    @classmethod
    def from_columns(cls, header: Iterable[str], columns: Sequence[pa.Array], origin: Origin) -> Self:
        check_size(origin.file, origin.rows, len(columns))
        unique, repeated = names.distinct(header)
        return cls(origin.file, dict(zip(unique, columns, strict=True)), (origin,), repeated_names=repeated)

    @classmethod
    def from_arrow(cls, table: pa.Table, name: str) -> Self:
        """Wrap an Arrow table, with its nested fields as columns named `a.b`."""
        while any(pa.types.is_struct(kind) for kind in table.schema.types):
            table = table.flatten()
        return cls.from_columns(table.column_names, table.columns, Origin(name, table.num_rows))

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells)

    @property
    def from_python(self) -> bool:
        return self.origins[0].unit == INDEX

    def __len__(self) -> int:
        return sum(origin.rows for origin in self.origins)

    def find(self, name: str) -> str | None:
        """Find the column of this name, ignoring case, spaces and Unicode form."""
        name = names.tidy(name)
        found = [name] if name in self.cells else self._by_folded_name.get(names.folded(name), [])
        if len(found) > 1 or self.repeated_names.intersection(found):
            raise InputError(f"{self.name} has more than one column named {quoted(name)}. Rename all but one.")
        return found[0] if found else None

    def find_any(self, choices: Iterable[str]) -> str | None:
        """Find the first of these columns that the table has."""
        return next(filter(None, map(self.find, choices)), None)

    def require(self, name: str, setting: str) -> str:
        """Find a column that the plan's key `setting` names, or raise an error that offers the nearest."""
        found = self.find(name)
        if found is None:
            hint = suggestion(name, self.columns) + ("" if self.has_names else f" {NO_HEADER_HINT}")
            raise InputError(f"{self.name} has no column {quoted(name)}, which `{setting.strip('`')}` names. {hint}")
        return found

    def raw(self, name: str) -> pa.Array:
        """Return the column as read: text from text files, and typed values from the others."""
        column = name if name in self.cells else self.find(name)
        if column is None:
            raise InputError(f"{self.name} has no column {quoted(name)}. Its columns are {listed(self.columns)}.")
        if column in self.unusable:
            raise InputError(self.unusable[column])
        # Keeping the joined array frees its chunks, so that a large column is held once.
        self.cells[column] = plain(self.cells[column])
        return self.cells[column]

    def text(self, name: str) -> pa.Array:
        """Return the column as strings, null where empty."""
        return as_text(self.raw(name))

    def numbers(self, name: str, rows: Rows | None = None, problems: Problems | None = None) -> Floats:
        """Read finite numbers. Faults go to `problems` and read as NaN; with no `problems` they are raised."""
        found = problems or Problems(self.name)
        column = self._column(name)
        values = numerals.parse_numbers(column, rows, found)
        numerals.report_numbers(column, rows, values, found)
        if problems is None:
            found.raise_any()
        return values

    def numbers_or_nan(self, name: str) -> Floats:
        """Read what numbers a column has, with NaN for the other cells, and report no fault."""
        return numerals.parse_numbers(self._column(name), None, Problems(self.name))

    def measurements(self, name: str, rows: Rows, problems: Problems) -> Floats:
        """Read numbers that will be squared and summed, and report those too large for that."""
        values = self.numbers(name, rows, problems)
        faulty = np.sort(rows[numerals.too_large(values)])
        what = f"{quoted(name)} is {numerals.TOO_LARGE}"
        problems.add(
            "non_finite", what, fix=numerals.TOO_LARGE_FIX, examples=self.cite(name, faulty), count=len(faulty)
        )
        return values

    def arrays(self, name: str, rows: Rows | None = None, problems: Problems | None = None) -> Ragged:
        """Read a list of finite numbers for each row, from lists or from cells such as `[1, 2]` and `1 2`."""
        found = problems or Problems(self.name)
        ragged = read_arrays(self._column(name), rows, found)
        if problems is None:
            found.raise_any()
        return Ragged(ragged.values.astype(np.float64, copy=False), ragged.offsets)

    def matrix(self, name: str, rows: Rows, problems: Problems) -> NDArray[np.floating[Any]] | None:
        """Read lists of one length as the rows of a matrix. Return None after a fault."""
        return read_matrix(self._column(name), rows, problems)

    def times(self, name: str, *, format: str | None = None, timezone: str | None = None, setting: str) -> Times:
        """Read instants in UTC, or plain numbers. `setting` is the plan key that takes `format` and `timezone`."""
        return read_times(self._column(name), format, timezone, setting.strip("`"))

    def place(self, position: SupportsIndex) -> str:
        """Name a row's place in its file, such as `gold.csv, line 12`."""
        return locate(self.origins, position)

    def cite(self, name: str, rows: Iterable[int]) -> Iterable[str]:
        """Yield each row's place with its cell, as the examples of a problem."""
        yield from self._column(name).cite(rows)

    def with_column(self, name: str, values: pa.Array) -> Self:
        """Add a column, or replace the column of that name."""
        return replace(self, cells=self.cells | {self.find(name) or name: values})

    def renamed(self, mapping: Mapping[str, str]) -> Self:
        """Rename those of the columns that the table has. A new name displaces a column that already has it."""
        new = {found: names.tidy(to) for name, to in mapping.items() if (found := self.find(name))}
        kept = (name for name in self.cells if name in new or name not in new.values())
        unusable = {new.get(name, name): reason for name, reason in self.unusable.items()}
        return replace(self, cells={new.get(name, name): self.cells[name] for name in kept}, unusable=unusable)

    def with_declared_names(self, source: Source) -> Self:
        """Replace the file's own column names with the source's `columns`, if it has any."""
        if not source.columns:
            return self
        if len(source.columns) != len(self.cells):
            raise InputError(f"{self.name} has the columns {listed(self.columns)}. Give `columns` one name for each.")
        return self.from_columns(source.columns, list(self.cells.values()), self.origins[0])

    def warning(self, text: str) -> Self:
        return replace(self, warnings=(*self.warnings, text))

    def filtered(self, keep: Flags) -> Self:
        """Keep some rows of a table that was read from one file."""
        mask = arrow.from_numpy(keep)
        cells = {name: column.filter(mask) for name, column in self.cells.items()}
        return replace(self, cells=cells, origins=(self.origins[0].only(np.flatnonzero(keep)),))

    def at_rows(self, rows: Rows) -> Self:
        """Take rows in ascending order, each as often as it is listed."""
        starts = arrow.offsets_of(np.array([origin.rows for origin in self.origins]))
        parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        origins = (origin.only(own - start) for origin, own, start in zip(self.origins, parts, starts, strict=False))
        cells = {name: arrow.take(self.raw(name), rows) for name in self.cells}
        return replace(self, cells=cells, origins=tuple(origins))

    def with_blank_rows(self, at_least: int = 0) -> Self:
        """Restore the inner empty rows, and as many of those at the end as it takes to have `at_least` rows."""
        origin = self.origins[0]
        if not len(origin.blanks):
            return self
        filled = origin.all_numbers()
        inner = int(np.searchsorted(origin.blanks, filled[-1])) if len(filled) else 0
        restored = max(inner, at_least - len(filled))
        numbers = np.concatenate([filled, origin.blanks[:restored]])
        order = np.argsort(numbers, kind="stable")
        rows = np.where(order < len(filled), order, -1)
        origin = replace(origin, rows=len(rows), numbers=numbers[order], blanks=origin.blanks[restored:])
        cells = {name: arrow.take(plain(column), rows) for name, column in self.cells.items()}
        return replace(self, cells=cells, origins=(origin,))

    def _column(self, name: str) -> TableColumn:
        return TableColumn(name, self.raw(name), self.name, self.origins, self.cells)

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column in self.cells:
            found.setdefault(names.folded(column), []).append(column)
        return found


def check_size(file: str, rows: int, columns: int) -> None:
    for count, limit, what in ((rows, limits.MAX_ROWS, "rows"), (columns, limits.MAX_COLUMNS, "columns")):
        if count > limit:
            raise InputError(f"{file} has more than {limit:,} {what}, which is the limit. Check that it is a table.")
