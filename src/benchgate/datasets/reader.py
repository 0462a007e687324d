"""Define how a task type turns tables into answers. Files, Python's arguments and submissions all come through it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Flags, Rows
from benchgate.core.errors import InputError, Remarks, quoted
from benchgate.datasets import units
from benchgate.datasets.answers import Answers
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.items import Items, Runs
from benchgate.datasets.join import Join
from benchgate.plan import Source, Task
from benchgate.plan.leakage import Time
from benchgate.tables import arrow, names
from benchgate.tables.matching import Vocabulary, match_gold
from benchgate.tables.reader import read_table
from benchgate.tables.table import Table
from benchgate.tasks.base import load

TaskT = TypeVar("TaskT", bound=Task)
GoldT = TypeVar("GoldT")

# Each label's row and its place among the distinct spellings (or -1), and those spellings.
Labelling: TypeAlias = tuple[Rows, np.ndarray, Sequence[str]]


@dataclass(frozen=True)
class Clues:
    """Hold what `benchgate init` knows of a user's files."""

    gold: Table
    predictions: Sequence[Table]
    target: str | None  # the likeliest column of gold values
    answered: Sequence[str]  # gold's columns that the predictions have too, unless one is named like a target


@dataclass(frozen=True)
class Guess:
    """Hold a task's keys for a drafted plan, each with the comment that explains it."""

    keys: dict[str, tuple[Any, str]] = field(default_factory=dict)
    has_ids: bool = True  # false if a row is not an item
    models: tuple[tuple[str, ...], ...] = ()  # for each file of predictions, its columns if it holds several models
    metrics: tuple[str, ...] = ()  # in place of the type's `drafted_metrics`
    is_wide: bool = False  # gold's file needs `layout: wide`


class Reader(ABC, Generic[TaskT, GoldT]):
    """A type must read gold and predictions. The other methods suit a table with one row for each item."""

    blank_is_an_answer: ClassVar[bool] = False

    def __init__(self, task: TaskT) -> None:
        self.task = task

    @abstractmethod
    def read_gold(self, dataset: Dataset, rows: Rows, remarks: Remarks) -> GoldT:
        """Read the right answers of one split's scored rows. The dataset's other rows may be read too."""

    @abstractmethod
    def read_predictions(self, join: Join, split: str, rows: Rows, gold: GoldT) -> Answers | None:
        """Read the file's row for each item, which is -1 if it has none. Return None after reporting a fault."""

    def read_file(self, source: Source, dataset: Dataset) -> Table:
        """Read a model's file as the table that is joined to gold."""
        return read_table(source.presuming(*self.task.presumed_formats(dataset.spec)))

    def read_unpaired(self, join: Join) -> Mapping[str, Answers] | None:
        """Read, by split, a file whose rows are not items. Return None to have its rows paired with gold's."""
        return None

    def settle_items(self, gold: TaskGold, runs: Mapping[str, Runs]) -> Items:
        """Settle what is scored, given every model's answers, or none. By default gold alone has settled it."""
        return Items(gold, runs)

    def added_columns(self) -> tuple[str, ...]:
        """Name the columns that `settle_items` gives every item, although gold's file lacks them."""
        return ()

    def expected_columns(self, keys: Sequence[str]) -> list[str]:
        """Tell a submitter what a file holds, given the columns that name its rows."""
        return [*keys, f"`{self.task.prediction or names.PREDICTION}`"]

    def naming_columns(self, dataset: Dataset) -> Sequence[str]:
        """Name the columns by which a submitter names a row, where there is no view."""
        return dataset.id_columns

    def sample_answer(self, published: Mapping[str, Sequence[Any]]) -> dict[str, Any]:
        """Fill a row of a sample bundle. `published` has the columns of a released training split, if there is one."""
        answers = published.get(self.task.target[0], ()) if self.task.target else ()
        return {self.task.prediction or names.PREDICTION: next(iter(answers), 0)}

    def token_column(self, table: Table, shown: Sequence[str]) -> str | None:
        """Where an answer has a part for each token, name the column of a view that holds those tokens."""
        return None

    def gold_columns(self, table: Table) -> Sequence[str]:
        """Name the columns that hold the answers, which no model may see."""
        return self.task.target

    def columns_like_gold(self, table: Table) -> list[str]:
        """Name the columns of predictions that may be refused for equalling gold, going by their names alone."""
        target = self.task.target
        column = table.find(target[0]) if len(target) == 1 and len(table.columns) > 2 else None
        return [column] if column and not table.find(names.PREDICTION) else []

    # Training splits that are streamed

    def kinds_of_label(self, table: Table) -> Sequence[Flags | Codes]:
        """Sort rows into the kinds that bear on how gold is read. Of a streamed split, one of each kind is kept."""
        return ()

    # Items that span several rows

    def key_columns(self, table: Table) -> tuple[str | None, ...]:
        """Name the columns that identify a row in place of an id, the item's own first. Empty if a row is an item."""
        return ()

    def item_keys(self, dataset: Dataset) -> pa.Array:
        """Return the item of each row."""
        return dataset.ids

    def row_keys(self, dataset: Dataset) -> pa.Array:
        """Return what tells the rows of one item apart."""
        return dataset.ids

    # Excluding rows by label

    def rows_labelled(self, table: Table, labels: Sequence[str]) -> Iterator[Flags]:
        """Yield the rows that have each label. The empty label stands for the rows that have none."""
        rows, codes, spellings = self.labelling(table)
        for label in labels:
            wanted = self.spellings_of(label, spellings) if label.strip() else [bool(s.strip()) for s in spellings]
            flags = np.zeros(len(table), bool)
            flags[rows[np.array([*wanted, False])[codes]]] = True
            yield flags if label.strip() else ~flags

    def labelling(self, table: Table) -> Labelling:
        if not self.task.target:
            raise InputError(f"Task {quoted(self.task.id)} has no labels to exclude rows by. Use `ids` in `exclude`.")
        codes, distinct = arrow.encode(table.text(table.require(self.task.target[0], "target")))
        return np.arange(len(table)), codes, distinct.to_pylist()

    def spellings_of(self, label: str, spellings: Sequence[str]) -> list[bool]:
        """Tell which of gold's spellings stand for a label."""
        declared = Vocabulary(self.declared_labels())
        known = declared if declared.find(label) is not None else Vocabulary(match_gold(spellings).classes)
        code = known.find(label)
        return [code is not None and known.find(text) == code for text in spellings]

    def declared_labels(self) -> Sequence[str]:
        return ()

    # Units

    def closures(self) -> dict[str, bool]:
        """Tell, for each declared quantity and equation, whether its units close."""
        return units.closures(self.task)

    def declared_units(self) -> dict[str, str | None]:
        """Return the unit that the plan gives each column of gold."""
        task = self.task
        return {task.target[0]: task.units.target} if task.target and task.units else {}

    # Leakage, and cutting splits

    def entity_columns(self) -> tuple[str, ...]:
        """Name the columns that together make one entity which splits must not share, whatever the plan declares."""
        return ()

    def entity_keys(self, dataset: Dataset) -> pa.Array:
        """Return one key for each row, equal for equal entities."""
        return dataset.table.text(self.entity_columns()[0])

    def time_order(self, dataset: Dataset) -> Time | None:
        """Say how splits must follow each other in time, where the plan declares no `leakage.time`."""
        return None

    def strata(self) -> tuple[str, ...]:
        """Name the columns whose values a new holdout should keep in proportion."""
        return ()

    @classmethod
    def guess(cls, clues: Clues) -> Guess | None:
        """Tell whether files look like this type's. Later types are asked first."""
        return None


def reader_of(task: Task) -> Reader[Task, Any]:
    reader: Reader[Task, Any] = load(task.kind.reader)(task)
    return reader


def entity_keys_of(dataset: Dataset, tasks: Sequence[Task]) -> list[pa.Array]:
    """Collect the keys of the entities that these tasks' types keep within one split."""
    return [reader.entity_keys(dataset) for reader in map(reader_of, tasks) if reader.entity_columns()]
