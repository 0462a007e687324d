"""Pass the rows of a split by in batches, in place of loading it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa

from benchgate.arrays import Flags
from benchgate.core.errors import InputError
from benchgate.core.source import Source
from benchgate.datasets.dataset import Dataset, as_gold, gold_header, presumed_formats, with_pairing
from benchgate.datasets.joined_ids import with_joined_ids
from benchgate.datasets.stand_in import StandIn
from benchgate.plan import DatasetSpec, Plan, Task
from benchgate.tables import names
from benchgate.tables.batches import read_batches
from benchgate.tables.ids import clean_ids, locate
from benchgate.tables.reader import shards_of
from benchgate.tables.stacking import compare_shards
from benchgate.tables.table import Table
from benchgate.tables.where import Where


@dataclass(frozen=True)
class StreamedSplit:
    dataset: str
    spec: DatasetSpec
    tasks: Sequence[Task]
    split: str
    others: tuple[str, ...] = ()  # the columns to read beside the ids

    @classmethod
    def of(cls, plan: Plan, dataset: str) -> "StreamedSplit | None":
        """Find a dataset's streamed split, and read of it what checks, exclusions and field contracts go by."""
        if (split := plan.streamed_split(dataset)) is None:
            return None
        spec, tasks = plan.datasets[dataset], plan.tasks_on(dataset)
        groups = [spec.leakage.columns, *spec.fields.values()]
        groups += [columns for task in tasks for columns in (task.target, *task.modalities.values())]
        return cls(dataset, spec, tasks, split, tuple(dict.fromkeys(chain.from_iterable(groups))))

    @cached_property
    def source(self) -> Source:
        return self.spec.files[self.split].presuming(*presumed_formats(self.spec, self.tasks))

    @cached_property
    def shards(self) -> tuple[Source, ...]:
        return shards_of(self.source)

    def nothing_yet(self) -> StandIn:
        """Return a stand-in with the split's columns, and no row."""
        table, no_rows = self._narrowed(self._first), np.empty(0, np.int64)
        return StandIn(self.split, replace(table, name=self.source.path)).only(no_rows, no_rows)

    def batches(self, shard: Source) -> Iterator[Table]:
        for table in self._batches(shard):
            notes = compare_shards(self._first, table, self.source.path) if shard.path != self._first.name else ()
            yield self._narrowed(replace(table, warnings=(*table.warnings, *notes)))

    @cached_property
    def _first(self) -> Table:
        for shard in self.shards:
            for table in self._batches(shard):
                return table
        fault = "no row that meets all of `where` at once" if self.source.where else "no rows below its header"
        raise InputError(f"{self.source.path} has {fault}.")

    @cached_property
    def _where(self) -> Where | None:
        if not (where := self.source.where):
            return None
        tables = (table for shard in self.shards for table in read_batches(shard, where, list(where)) if len(table))
        return Where.of(tables, self.source.path, where)

    @cached_property
    def _columns(self) -> tuple[str, ...]:
        return (*(self.spec.id_columns or [names.ID]), *self.others)

    def _batches(self, shard: Source) -> Iterator[Table]:
        where = self.source.where
        for table in read_batches(shard, [*self._columns, *where], list(where) or gold_header(self.spec)):
            if len(table) and len(kept := self._where.rows_of(table) if self._where else table):
                yield as_gold(kept, self.dataset, with_pairing(self.spec, [kept]))

    def _narrowed(self, table: Table) -> Table:
        wanted = {*map(table.find, self._columns)}
        parents = tuple(f"{column}." for column in self._columns)
        cells = {name: column for name, column in table.cells.items() if name in wanted or name.startswith(parents)}
        return replace(table, cells=cells or dict([next(iter(table.cells.items()))]))


def are_streamed_ids(dataset: Dataset, task: Task, ids: pa.Array) -> Flags:
    """Flag the ids that the dataset's streamed split has, if there is one. This reads all of the split's ids."""
    found = np.zeros(len(ids), bool)
    if dataset.stand_in and dataset.id_column and len(ids):
        split = StreamedSplit(dataset.name, dataset.spec, [task], dataset.stand_in.split)
        for table in (table for shard in split.shards for table in split.batches(shard)):
            found |= (
                locate(ids, clean_ids(with_joined_ids(table, dataset.spec.id_columns).text(dataset.id_column))) >= 0
            )
            if found.all():
                break
    return found
