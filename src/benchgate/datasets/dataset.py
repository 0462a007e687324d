"""Load a dataset's rows with their ids and splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Flags, Rows
from benchgate.core.errors import InputError, Problems, listed, quoted
from benchgate.plan.dataset import DatasetSpec, split_name
from benchgate.tables import arrow, names
from benchgate.tables.header import promote_header
from benchgate.tables.ids import clean_ids
from benchgate.tables.lookup import repeats
from benchgate.tables.reader import read_table
from benchgate.tables.table import NO_HEADER_HINT, Table, check_size

_MOST_SPLITS = 1000
_JUDGEMENTS_HINT = " Judgements for retrieval need `columns: [query, candidate, relevance]`, or `format: trec_qrels`."


@dataclass(frozen=True)
class Splits:
    column: str | None  # None where the files, or nothing, tell the splits apart
    names: tuple[str, ...]  # those that occur, in the dataset's order; others come last, sorted
    codes: Codes

    def holds(self, name: str) -> Flags:
        return np.equal(self.codes, self.names.index(name) if name in self.names else -1)


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    spec: DatasetSpec
    table: Table  # all of `files`, stacked
    id_column: str | None  # None under `pair_by: position`, and for judgements of queries and candidates
    _splits: dict[str | None, Splits] = field(default_factory=dict, repr=False)

    @cached_property
    def ids(self) -> pa.Array:
        """A text id for every row. With no id column, it is the row's position in its file, from 1."""
        if self.id_column is None:
            positions = np.concatenate([np.arange(1, origin.rows + 1) for origin in self.table.origins])
            return arrow.from_numpy(positions).cast(arrow.TEXT)
        return clean_ids(self.table.text(self.id_column))

    def splits(self, column: str | None = None) -> Splits:
        """Return the splits by a task's `split_column`, or by the dataset's own."""
        if column not in self._splits:
            self._splits[column] = self._read_splits(column)
        return self._splits[column]

    def split_column(self, declared: str | None = None) -> str | None:
        """Find a task's `split_column`, or the dataset's own. There is none where files tell the splits apart."""
        if declared := declared or self.spec.split_column:
            return self.table.require(declared, "split_column")
        return None if self.spec.files else self.table.find(names.SPLIT)

    def repeated_ids(self) -> Rows:
        """Return the rows whose id occurs twice in one file."""
        return self._repeated

    @cached_property
    def _repeated(self) -> Rows:
        if self.id_column is None:
            return np.empty(0, np.int64)
        starts = arrow.offsets_of(np.array([origin.rows for origin in self.table.origins]))
        return np.concatenate([start + repeats(self.ids[start:end]) for start, end in pairwise(starts)])

    def _read_splits(self, declared: str | None) -> Splits:
        table = self.table
        column = self.split_column(declared)
        if column is None:
            written = list(self.spec.files) or ["test"]
            codes = np.repeat(np.arange(len(written), dtype=np.int32), [origin.rows for origin in table.origins])
        else:
            codes, distinct = arrow.encode(table.text(column))
            if len(distinct) > _MOST_SPLITS:
                raise InputError(
                    f"{table.name}: {quoted(column)} has too many values to be splits. Set `split_column`."
                )
            written = [names.tidy(name) for name in distinct.to_pylist()]
            self._refuse_unassigned(column, np.array([*(not name for name in written), True])[codes])
        order = [split_name(name) for name in self.spec.split_order]
        declared_as = {name.casefold(): name for name in order}
        found = [name if name in order else declared_as.get(name.casefold(), name) for name in map(split_name, written)]
        ordered = (*(name for name in order if name in found), *sorted(set(found) - set(order)))
        return Splits(column, ordered, np.array([ordered.index(name) for name in found], np.int32)[codes])

    def _refuse_unassigned(self, column: str, unassigned: Flags) -> None:
        rows = np.flatnonzero(unassigned)
        problems = Problems(self.table.name)
        problems.add(
            "empty_values",
            f"{quoted(column)} is empty",
            fix="Give every row a split. A row that no task should use can have one of its own, such as `unused`.",
            examples=map(self.table.place, rows),
            count=len(rows),
        )
        problems.raise_any()


def load_dataset(name: str, spec: DatasetSpec) -> Dataset:
    tables = [_checked(read_table(source), name, spec) for source in spec.sources]
    table = tables[0] if len(tables) == 1 else _stacked(tables)
    dataset = Dataset(name, spec, table, None if spec.pair_by == "position" else table.find(spec.id or names.ID))
    if dataset.id_column is not None and dataset.ids.null_count:
        rows = np.flatnonzero(~arrow.present(dataset.ids))
        problems = Problems(table.name)
        fix = "Give every row an id, or remove the row if it is a note or a total."
        problems.add(
            "empty_values",
            f"{quoted(dataset.id_column)} is empty",
            fix=fix,
            examples=map(table.place, rows),
            count=len(rows),
        )
        problems.raise_any()
    return dataset


def _checked(table: Table, name: str, spec: DatasetSpec) -> Table:
    if spec.pair_by == "position":
        table = table.with_blank_rows()
    else:
        table = promote_header(table, [spec.id] if spec.id else [names.ID, *names.QUERY, *names.CANDIDATE])
    if not len(table):
        raise InputError(f"{table.name} has no rows below its header.")
    if spec.id:
        table.require(spec.id, f"datasets.{name}.id")
    elif (
        spec.pair_by == "id"
        and not table.find(names.ID)
        and not (table.find_any(names.QUERY) and table.find_any(names.CANDIDATE))
    ):
        may_be_judgements = not table.has_names and len(table.columns) in (3, 4)
        raise InputError(
            f"{table.name} has no column `id`. Its columns are {listed(table.columns)}. Name the one that holds ids "
            "with the dataset's `id` (or --id), or pair rows by their order with `pair_by: position` "
            f"(or --by-position). {NO_HEADER_HINT}{_JUDGEMENTS_HINT if may_be_judgements else ''}"
        )
    return table


def _stacked(tables: Sequence[Table]) -> Table:
    """Concatenate the files' tables. A column that a file lacks is empty in its rows."""
    header: dict[str, str] = {}
    for table in tables:
        known = {names.folded(name) for name in header}
        header |= {name: name for name in table.columns if names.folded(name) not in known}
    name = ", ".join(table.name for table in tables)
    check_size(name, sum(map(len, tables)), len(header))
    return Table(
        name,
        {column: _stacked_column(tables, column) for column in header},
        tuple(origin for table in tables for origin in table.origins),
        tuple(warning for table in tables for warning in table.warnings),
        all(table.has_names for table in tables),
        frozenset().union(*(table.repeated_names for table in tables)),
    )


def _stacked_column(tables: Sequence[Table], name: str) -> pa.ChunkedArray:
    found = [name if name in table.cells else table.find(name) for table in tables]
    kinds = {table.cells[column].type for table, column in zip(tables, found, strict=True) if column}
    kind = kinds.pop() if len(kinds) == 1 else None
    chunks = []
    for table, column in zip(tables, found, strict=True):
        if column is None:
            chunks.append(pa.nulls(len(table), kind or arrow.TEXT))
        else:
            cells = table.text(column) if kind is None else table.cells[column]
            chunks += cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    return pa.chunked_array(chunks)
