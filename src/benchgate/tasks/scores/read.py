"""Read tasks whose items are scored already. A dataset, if there is one, only lists and describes the items."""

from dataclasses import replace

import numpy as np

from benchgate.arrays import Floats, Rows
from benchgate.core.errors import InputError, Remarks, listed, quoted
from benchgate.core.source import Source
from benchgate.datasets.dataset import Dataset, ItemTable
from benchgate.datasets.join import Join
from benchgate.datasets.reader import Reader
from benchgate.tables import arrow, names
from benchgate.tables.ids import locate
from benchgate.tables.table import Table
from benchgate.tasks.scores.answers import Scores, means_of, require_a_wrong_score
from benchgate.tasks.scores.files import read_scored, read_scored_table
from benchgate.tasks.scores.runs import OWN_ID, TOTAL_COLUMNS, by_item, ids_of, only_scored
from benchgate.tasks.scores.spec import ScoresTask

_HUMAN_NAMES = ("human", "human_score")


class ScoresReader(Reader[ScoresTask, None]):
    blank_is_an_answer = True  # blanks are settled when the file is read

    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> None:
        if self.task.target:
            raise InputError(
                f"Task {quoted(self.task.id)} has items that are scored already, and so no gold. Remove `target`, and "
                "name the column of scores with `score`."
            )

    def read_file(self, source: Source, dataset: Dataset) -> Table:
        """Return a row for each item that has a score."""
        if isinstance(dataset.table, ItemTable):
            return dataset.table.runs[source]
        scored = read_scored(self.task, source, dataset.id_columns)
        if not scored.ids and dataset.id_column:
            raise InputError(
                f"{source.path} has no column of ids, only {listed(scored.table.columns[:-1])}. Set `item`."
            )
        own, table = scored.ids or (names.ID,), scored.table
        scope = [dataset.split_column(self.task.split_column) or names.SPLIT, *["task"] * (len(scored.logs) > 1)]
        keys = ids_of(table, [*(column for column in map(table.find, scope) if column and column not in own), *own])
        table = table.with_column(OWN_ID, ids_of(table, own))
        if len(dataset.id_columns) == 1:
            table = table.with_column(dataset.id_columns[0], table.raw(OWN_ID))
        items = by_item(self.task, replace(scored, table=table), keys)
        return only_scored(items) if dataset.id_column else items

    def read_predictions(self, join: Join, split: str, rows: Rows, gold: None) -> Scores:
        table = join.table
        totals = {name: arrow.to_numpy(arrow.take(table.raw(column), rows)) for name, column in TOTAL_COLUMNS.items()}
        if self.task.missing == "wrong" and (rows < 0).any():
            require_a_wrong_score(table.name, totals["scores"], self.task.is_higher_better)
        elif join.gold.dataset.id_column is None and not totals["samples"].all():
            raise InputError(f"{table.name} has rows with no score. Give its rows ids, so that they can be left out.")
        return Scores.of(totals, np.append(self._human(join, join.human), np.nan)[rows] if join.human else None)

    def _human(self, join: Join, source: Source) -> Floats:
        """Return the people's score for each of the model's items, or NaN. Several of one item are averaged."""
        task = self.task.model_copy(update={"item": ()})
        named = (source.prediction,) if source.prediction else ()
        people = read_scored_table(task, source, named, self.task.item, preferred=(*_HUMAN_NAMES, *self.task.score))
        if not people.ids:
            raise InputError(f"{source.path} has no column `id`. Give each human score the id of its item.")
        ids, own = ids_of(people.table, people.ids), join.table.raw(OWN_ID)
        if len(own.drop_null().unique()) < len(own.drop_null()):
            own = join.table.text(join.id_column or names.ID)  # ids start again in each benchmark
        rows = locate(ids, own)
        unknown = np.flatnonzero(rows < 0)
        if len(unknown) and task.extra != "ignore":
            raise InputError(
                f"{people.table.place(unknown[0])}: {join.table.name} has no score for this id, nor for "
                f"{len(unknown) - 1:,} more. Write ids as in {listed(own[:2].to_pylist())}, or set `extra: ignore`."
            )
        join.ignored["extra"] += len(unknown)
        join.remarks.warnings += people.table.warnings
        return means_of(rows[rows >= 0], people.values[rows >= 0], len(own))
