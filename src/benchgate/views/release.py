"""Write a task's released view: only what the contract allows, shuffled, under opaque keys, with no test labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, quoted
from benchgate.core.storage import file_name, write_json
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.datasets.selection import excluded_rows
from benchgate.plan import Plan, split_name
from benchgate.tables import arrow
from benchgate.tables.writing import fits_json, write_table
from benchgate.views.contract import check_contract, gold_columns
from benchgate.views.files import FileField, copy_files
from benchgate.views.keys import KEY_COLUMN, ViewKeys
from benchgate.views.layout import ITEM, layout_of

INDEX = "view.json"


@dataclass(frozen=True)
class _Part:
    name: str
    columns: dict[str, pa.Array]
    files: dict[str, Path] = field(default_factory=dict)

    @property
    def file(self) -> str:
        return self.name + (".jsonl" if all(map(fits_json, self.columns.values())) else ".parquet")


def write_view(plan: Plan, gold: TaskGold, folder: Path, *, trial: bool = False) -> list[Path]:
    """Write a view and return its files. The index comes last, so that a folder which has one is complete.

    A `trial` view has the same tables, but those to predict hold the rows of the published split.
    """
    parts = list(_View(plan, gold).parts(trial=trial))
    (folder / INDEX).unlink(missing_ok=True)
    for part in parts:
        write_table(folder / part.file, part.columns)
    copies = copy_files({name: path for part in parts for name, path in part.files.items()}, folder)
    tables = {
        part.file: {"rows": len(next(iter(part.columns.values()))), "columns": list(part.columns)} for part in parts
    }
    index = {"task": gold.task.id, "type": gold.task.type, "version": plan.version, "predict": gold.task.scored_splits}
    inputs = {"conditions": gold.task.conditions, "modalities": gold.task.modalities}
    write_json(folder / INDEX, index | {key: value for key, value in inputs.items() if value} | {"tables": tables})
    return [*(folder / part.file for part in parts), *copies, folder / INDEX]


def published_split(plan: Plan, gold: TaskGold) -> str | None:
    """Name the last split that a view gives with its answers."""
    return next(reversed(_View(plan, gold).open_splits()), None)


def published_rows(plan: Plan, gold: TaskGold) -> Rows:
    """Find the dataset's rows that a view gives with their answers."""
    splits = gold.dataset.splits(gold.task.split_column)
    published = np.zeros(len(gold.dataset.table), bool)
    for name in _View(plan, gold).open_splits():
        published |= splits.holds(name)
    return np.flatnonzero(published & ~excluded_rows(gold.dataset, gold.task))


class _View:
    def __init__(self, plan: Plan, gold: TaskGold) -> None:
        self.plan, self.gold, self.task, self.table = plan, gold, gold.task, gold.dataset.table
        self.layout = layout_of(self.task)
        self.sides = self._sides()
        self.keys = ViewKeys.of(plan, gold)
        self.answers = gold_columns(gold.dataset, gold.task)
        columns = [column for columns in self.sides.values() for column in columns]
        self.file_fields = {column: FileField.if_any(gold.dataset, column, plan.file.parent) for column in columns}

    def parts(self, *, trial: bool) -> Iterator[_Part]:
        splits = self.gold.dataset.splits(self.task.split_column)
        included = ~excluded_rows(self.gold.dataset, self.task)
        with_answers = self.open_splits()
        for name in splits.names:
            if name not in with_answers and name not in self._scored_splits():
                continue
            rows = np.flatnonzero(splits.holds(name) & (self.gold.kept if name in self.gold.splits else included))
            if trial and name not in with_answers:
                if name not in self.task.scored_splits:
                    continue
                rows = self._standing_in(name, np.flatnonzero(splits.holds(with_answers[-1]) & included))
            stem = file_name(name)
            if ITEM in self.sides:
                yield self._side(stem, ITEM, rows, self.answers if name in with_answers else ())
                continue
            yield from (self._side(stem + ending, side, rows) for side, ending in self.layout.sides.items())
            if name in with_answers:
                yield self._pairs(f"{stem}.pairs", rows)

    def _standing_in(self, split: str, published: Rows) -> Rows:
        """Deal the published items out among the scored splits, so that no key is in two."""
        items = arrow.encode_sorted(arrow.take(reader_of(self.task).item_keys(self.gold.dataset), published))[0]
        scored = self.task.scored_splits
        return published[np.flatnonzero(items % len(scored) == scored.index(split))]

    def _scored_splits(self) -> set[str]:
        """Find the splits scored by this task, or by another that asks the same question of the same rows."""
        dataset, column = self.gold.dataset, self.gold.dataset.splits(self.task.split_column).column
        return {
            split
            for other in self.plan.tasks_on(self.task.dataset)
            if dataset.splits(other.split_column).column == column
            and (set(gold_columns(dataset, other)) & set(self.answers) or self.layout.asks_the_same_as(other))
            for split in other.scored_splits
        } | set(self.task.scored_splits)

    def open_splits(self) -> list[str]:
        """Those before the task's own split in `split_order`. Any other may be a holdout, and is not released."""
        dataset = self.gold.dataset
        names = dataset.splits(self.task.split_column).names
        ordered = set(map(split_name, dataset.spec.split_order)) - self._scored_splits() - {"test"}
        return [name for name in names[: names.index(self.task.split)] if name in ordered]

    def _sides(self) -> dict[str, tuple[str, ...]]:
        contract, inputs = check_contract(self.plan, self.task, self.gold), self.task.inputs
        refusal = f"{self.plan.file.name}: the view of {quoted(self.task.id)} cannot be released."
        if faults := [breach.message for breach in contract.breaches if breach.model is None]:
            raise InputError("\n".join([refusal, *faults]))
        if not inputs or not contract.view:
            raise InputError(f"{refusal} Name the groups that its models may see, in `inputs: {{allowed: [...]}}`.")
        if KEY_COLUMN in contract.view:
            raise InputError(f"{refusal} Its keys go in a column named {KEY_COLUMN}: rename the field of that name.")
        view = tuple(self.table.require(column, "fields") for column in contract.view)
        try:
            return self.layout.columns_by_side(self.gold.dataset, view)
        except InputError as error:
            raise InputError(f"{refusal} {error}") from None

    def _side(self, name: str, side: str, rows: Rows, answers: tuple[str, ...] = ()) -> _Part:
        """Build one side's table in key order, which is a shuffle. A query or candidate judged often appears once."""
        codes, keys = arrow.encode_sorted(self.keys.keys(side, rows))
        if side == ITEM:
            order = np.argsort(codes, kind="stable")
            rows, keys = rows[order], arrow.take(keys, codes[order])
        else:
            rows = rows[np.unique(codes, return_index=True)[1]]
        part = _Part(name, {KEY_COLUMN: keys})
        for number, column in enumerate((*self.sides[side], *answers), 1):
            if file_field := self.file_fields.get(column):
                part.columns[column], files = file_field.disguised(rows, keys, number)
                part.files.update(files)
            else:
                part.columns[column] = arrow.take(self.table.raw(column), rows)
        return part

    def _pairs(self, name: str, rows: Rows) -> _Part:
        keys: dict[str, pa.Array] = {side: self.keys.keys(side, rows) for side in self.sides}
        order = np.lexsort([arrow.encode_sorted(column)[0] for column in reversed(keys.values())])
        columns = keys | {column: arrow.take(self.table.raw(column), rows) for column in self.answers}
        return _Part(name, {column: arrow.take(cells, order) for column, cells in columns.items()})
