"""The rows that a task's `exclude` leaves out."""

from collections.abc import Iterator

import numpy as np

from benchgate.arrays import Flags
from benchgate.core.errors import InputError, Problems, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.plan.task import Exclusion, Task
from benchgate.tables import arrow
from benchgate.tables.ids import locate
from benchgate.tables.judgements import is_judged, query_ids
from benchgate.tables.label_sets import find_separator, flag_columns, split_cells
from benchgate.tables.labels import Remarks
from benchgate.tables.vocabulary import Vocabulary, as_number, exact_key


def excluded_rows(dataset: Dataset, task: Task) -> Flags:
    """For each row of the dataset, whether `exclude` names it. The labels need not be valid."""
    excluded = np.zeros(len(dataset.table), bool)
    for exclusion in task.exclude:
        excluded |= rows_of(exclusion, dataset, task)[0]
    return excluded


def rows_of(exclusion: Exclusion, dataset: Dataset, task: Task) -> tuple[Flags, list[str]]:
    """The rows that one entry names, and those of its ids and labels that name none."""
    named = np.zeros(len(dataset.table), bool)
    idle = []
    if exclusion.ids:
        ids = query_ids(dataset) if is_judged(task) else dataset.ids
        found = locate(arrow.strings(exclusion.ids), ids)
        named |= arrow.index_in(ids, arrow.take(ids, found[found >= 0])) >= 0
        idle += [name for name, row in zip(exclusion.ids, found, strict=True) if row < 0]
    if exclusion.labels:
        for label, rows in zip(exclusion.labels, _labelled(exclusion, dataset, task), strict=True):
            named |= rows
            idle += [] if rows.any() else [label]
    return named, idle


def _labelled(exclusion: Exclusion, dataset: Dataset, task: Task) -> Iterator[Flags]:
    """For each label, the rows that have it. The empty label stands for the rows that have none."""
    if not task.target or task.type == "retrieval":
        raise InputError(f"Task {quoted(task.id)} has no labels to exclude rows by. Use `ids` in `exclude`.")
    table = dataset.table
    columns = [table.require(name, "target") for name in task.target]
    everything = np.arange(len(table))
    unheard = Remarks(Problems(table.name))  # faults in gold are reported when it is loaded
    if len(columns) > 1:
        items, codes = np.nonzero(flag_columns(table, columns, everything, unheard))
        spellings = columns
    elif task.type == "multilabel":
        items, cells = split_cells(
            table, columns[0], everything, task.separator or find_separator(table, columns[0], unheard)
        )
        codes, spellings = cells.codes.astype(np.int64), cells.spellings
    else:
        encoded, distinct = arrow.encode(table.text(columns[0]))
        items, codes, spellings = everything, encoded.astype(np.int64), distinct.to_pylist()
    for label in exclusion.labels:
        wanted = _spellings_of(label, spellings, task) if label.strip() else [bool(text.strip()) for text in spellings]
        rows = np.zeros(len(table), bool)
        rows[items[np.array([*wanted, False])[codes]]] = True
        yield rows if label.strip() else ~rows


def _spellings_of(label: str, spellings: list[str], task: Task) -> list[bool]:
    if task.type == "regression":
        number = as_number(label)
        return [text.strip() == label if number is None else as_number(text) == number for text in spellings]
    declared = Vocabulary(task.labels)
    vocabulary = declared if declared.find(label) is not None else Vocabulary(sorted(set(map(exact_key, spellings))))
    code = vocabulary.find(label)
    return [code is not None and vocabulary.find(text) == code for text in spellings]
