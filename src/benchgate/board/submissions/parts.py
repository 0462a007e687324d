"""Find the items of a release's public or private part."""

import json
from typing import TypeAlias

import numpy as np

from benchgate.arrays import Rows
from benchgate.board.store.release import PRIVATE_FILE, Release
from benchgate.core.reads import read_input
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import reader_of
from benchgate.scoring.audit import Inputs

Selection: TypeAlias = dict[str, dict[str, Rows]]  # places among the scored items, by task and then by split


def selection_of(release: Release, inputs: Inputs, *, private: bool) -> Selection:
    """Select one part's items. The result is empty for a release with no private part, whose items all count."""
    if not release.terms.private_share:
        return {}
    with release.pinned():
        held_back = json.loads(read_input(release.folder / PRIVATE_FILE))["rows"]
    return {
        task.id: {
            split: np.flatnonzero(np.isin(rows, held_back[task.dataset]) == private)
            for split, rows in item_rows(inputs.gold(task)).items()
        }
        for task in inputs.plan.tasks
    }


def item_rows(gold: TaskGold) -> dict[str, Rows]:
    """Find the dataset's row that stands for each scored item, by split."""
    items = reader_of(gold.task).settle_items(gold, {})
    rows = {split: items.gold.scored_rows(split) for split in gold.task.scored_splits}
    return rows if items.sources is None else {split: items.sources[own] for split, own in rows.items()}
