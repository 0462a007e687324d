"""Narrow a task to the items that every model answers, for `missing: common`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import InputError, quoted
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.datasets.selection import load_gold
from benchgate.tables import arrow


def without_lost(gold: TaskGold, lost: Mapping[str, Rows]) -> TaskGold:
    """Leave out the items that any model lacks, and say how many they are and who lacks them."""
    rows = np.unique(np.concatenate(list(lost.values())))
    flags = _whole_items(gold, rows)
    whose = ", ".join(f"{quoted(model)} lacks {len(own):,}" for model, own in lost.items())
    for split in gold.splits:
        if flags[gold.scored_rows(split)].all():
            raise InputError(
                f"Task {quoted(gold.task.id)}: no item of {quoted(split)} is answered by every model ({whose}). "
                "Check that these are the right files."
            )
    total = sum(len(gold.scored_rows(split)) for split in gold.splits)
    note = (
        f"`missing: common` left out {len(rows):,} of {total:,} items ({whose}). "
        "A model that skips its hardest items gains by it."
    )
    common = load_gold(gold.dataset, gold.task, flags)
    return replace(common, warnings=(*common.warnings, note))


def _whole_items(gold: TaskGold, rows: Rows) -> Flags:
    """Flag these rows, and the other rows of their items in the same split."""
    dataset, reader = gold.dataset, reader_of(gold.task)
    items = np.arange(len(dataset.table))
    if reader.key_columns(dataset.table):
        splits = dataset.splits(gold.task.split_column)
        items = arrow.encode(reader.item_keys(dataset))[0].astype(np.int64) * len(splits.names) + splits.codes
    return np.isin(items, items[rows])
