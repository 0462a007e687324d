"""Load a dataset's rows with their ids and splits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Flags, Rows
from benchgate.core.errors import InputError, Problems, listed, quoted
from benchgate.core.source import Format, Source
from benchgate.datasets.joined_ids import joined_name, with_joined_ids
from benchgate.datasets.stand_in import StandIn
from benchgate.plan.dataset import DatasetSpec, split_name
from benchgate.plan.task import Task
from benchgate.tables import arrow, names
from benchgate.tables.harness import USE_COMPARE, is_a_log
from benchgate.tables.header import promote_header
from benchgate.tables.ids import clean_ids
from benchgate.tables.lookup import repeats
from benchgate.tables.reader import read_table
from benchgate.tables.stacking import stacked
from benchgate.tables.table import NO_HEADER_HINT, Table
from benchgate.tasks.base import load

_MOST_SPLITS = 1000
_SPLIT_IN_NAME = re.compile(r"(?i)(?<![a-z])(?:train|val|valid|validation|dev|test)(?![a-z])")
_JUDGEMENTS_HINT = " Judgements for retrieval need `columns: [query, candidate, relevance]`, or `format: trec_qrels`."


@dataclass(frozen=True, eq=False)
class ItemTable(Table):
    """The items of a task with no gold, and what each model's file says of them, so that a large log is read once."""

    runs: Mapping[Source, Table] = field(default_factory=dict)
    scores: tuple[str, ...] = ()  # what was read, by the files' own names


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
    stand_in: StandIn | None = None  # whose rows the table has in place of a streamed split's
    _splits: dict[str | None, Splits] = field(default_factory=dict, repr=False)

    @property
    def id_columns(self) -> tuple[str, ...]:
        """The file's own columns that make the id. If there are several, `id_column` holds them joined."""
        return tuple(filter(None, map(self.table.find, self.spec.id_columns or filter(None, [self.id_column]))))

    @cached_property
    def ids(self) -> pa.Array:
        """A text id for every row. With no id column, it is the row's position in its file, from 1."""
        if self.id_column is None:
            positions = np.concatenate([np.arange(1, origin.rows + 1) for origin in self.table.origins])
            if self.stand_in:
                positions[self._streamed_rows] = self.stand_in.positions
            return arrow.from_numpy(positions).cast(arrow.TEXT)
        return clean_ids(self.table.text(self.id_column))

    @cached_property
    def counts(self) -> Rows | None:
        """How many of the files' rows each row stands for, or None if all were loaded."""
        if self.stand_in is None:
            return None
        counts = np.ones(len(self.table), np.int64)
        counts[self._streamed_rows] = self.stand_in.counts
        return counts

    @property
    def size(self) -> int:
        """Count the rows of all its files."""
        return len(self.table) if self.counts is None else int(self.counts.sum())

    @property
    def _streamed_rows(self) -> slice:
        if self.stand_in is None:
            return slice(0, 0)
        start = sum(origin.rows for origin in self.table.origins[: list(self.spec.files).index(self.stand_in.split)])
        return slice(start, start + len(self.stand_in.table))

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
        """Return the rows whose id occurs twice in one file. A stand-in has its own `repeats`."""
        return self._repeated

    @cached_property
    def _repeated(self) -> Rows:
        if self.id_column is None:
            return np.empty(0, np.int64)
        starts = arrow.offsets_of(np.array([origin.rows for origin in self.table.origins]))
        rows: Rows = np.concatenate([start + repeats(self.ids[start:end]) for start, end in pairwise(starts)])
        return np.extract((rows < self._streamed_rows.start) | (rows >= self._streamed_rows.stop), rows)

    def _read_splits(self, declared: str | None) -> Splits:
        table = self.table
        column = self.split_column(declared)
        if column is None:
            self._refuse_shards_of_several_splits()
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

    def _refuse_shards_of_several_splits(self) -> None:
        for origin in self.table.origins if self.spec.file else ():
            named = {frozenset(map(split_name, _SPLIT_IN_NAME.findall(one.file))): one.file for one in origin.shards}
            if sum(map(bool, named)) > 1:
                raise InputError(
                    f"{origin.file} seems to hold several splits ({listed(named.values(), 3)}), which would be read "
                    "as one. Give each its own glob, as in `files: {train: data/train-*, test: data/test-*}`."
                )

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


def load_dataset(name: str, spec: DatasetSpec, tasks: Sequence[Task] = (), stand_in: StandIn | None = None) -> Dataset:
    """Read a dataset, but for the split that has a `stand_in`.

    One of its `tasks` may be of a type that lays out gold itself, and needs no ids.
    """
    if spec.predictions:
        return Dataset(name, spec, load(tasks[0].kind.own_items or "")(tasks[0], spec.predictions), names.ID)
    if reader := next((partial(load(task.kind.gold_tables), task) for task in tasks if task.kind.gold_tables), None):
        return dataset_of(name, spec, *reader(spec))
    if wide := [source.path for source in spec.sources if source.layout == "wide"]:
        raise InputError(f"{wide[0]} has `layout: wide`, which only a time series task reads. Add one, or remove it.")
    streamed = list(spec.files).index(stand_in.split) if stand_in else None
    presumed = presumed_formats(spec, tasks)
    tables = [read_table(source.presuming(*presumed)) for at, source in enumerate(spec.sources) if at != streamed]
    spec = with_pairing(spec, tables)
    tables = [as_gold(promote_header(table, gold_header(spec)), name, spec) for table in tables]
    if stand_in and streamed is not None:
        tables.insert(streamed, stand_in.as_file())
    return dataset_of(name, spec, tables, (), stand_in)


def presumed_formats(spec: DatasetSpec, tasks: Sequence[Task]) -> tuple[Format, ...]:
    return next(filter(None, (task.presumed_formats(spec) for task in tasks)), ())


def with_pairing(spec: DatasetSpec, tables: Sequence[Table]) -> DatasetSpec:
    if not spec.id and all(table.origins[0].format == "conll" for table in tables):
        return spec.model_copy(update={"pair_by": "position"})  # sentences have no ids
    return spec


def gold_header(spec: DatasetSpec) -> Sequence[str]:
    """List the names by which a header that stands below a title is known."""
    return () if spec.pair_by == "position" else spec.id_columns or [names.ID, *names.QUERY, *names.CANDIDATE]


def dataset_of(
    name: str, spec: DatasetSpec, tables: Sequence[Table], keys: Sequence[str], stand_in: StandIn | None = None
) -> Dataset:
    """Stack a table for each of the dataset's files. `keys` are the columns that name rows in place of an id."""
    table = tables[0] if len(tables) == 1 else stacked(tables, ", ".join(table.name for table in tables))
    table = with_joined_ids(table, spec.id_columns)
    id_column = None if spec.pair_by == "position" else table.find(joined_name(spec.id_columns) or names.ID)
    dataset = Dataset(name, spec, table, None if id_column in map(table.find, keys) else id_column, stand_in)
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


def as_gold(table: Table, name: str, spec: DatasetSpec) -> Table:
    """Check that a table has rows, and what tells them apart."""
    if spec.pair_by == "position":
        table = table.with_blank_rows()
    if not len(table):
        raise InputError(f"{table.name} has no rows below its header.")
    for column in spec.id_columns:
        table.require(column, f"datasets.{name}.id")
    if (
        not spec.id
        and spec.pair_by == "id"
        and not table.find(names.ID)
        and not (table.find_any(names.QUERY) and table.find_any(names.CANDIDATE))
    ):
        if is_a_log(table):
            raise InputError(f"{table.name} is a log of a harness. {USE_COMPARE} For gold, set `id` (or --id).")
        may_be_judgements = not table.has_names and len(table.columns) in (3, 4)
        raise InputError(
            f"{table.name} has no column `id`. Its columns are {listed(table.columns)}. Name the one that holds ids "
            "with the dataset's `id` (or --id), or pair rows by their order with `pair_by: position` "
            f"(or --by-position). {NO_HEADER_HINT}{_JUDGEMENTS_HINT if may_be_judgements else ''}"
        )
    return table
