"""Observations that are about records, and name those at fault."""

from collections.abc import Callable

import numpy as np

from benchgate.arrays import Flags, Rows
from benchgate.core.errors import EXAMPLES_SHOWN, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.gold import TaskGold
from benchgate.scoring.compliance_result import Observation
from benchgate.scoring.subsets import scored_rows
from benchgate.tables import arrow


def all_scored_rows(gold: TaskGold) -> Rows:
    return np.concatenate([scored_rows(gold, split) for split in gold.task.scored_splits])


def at_fault(
    check: str, what: str, dataset: Dataset, rows: Rows, faulty: Flags, detail: Callable[[int], str] | None = None
) -> list[Observation]:
    """One failed observation, or none. `detail` describes a record, given its index in `rows`.

    Records are named by id and in its order, so the text does not depend on the order of the file.
    """
    items = np.flatnonzero(faulty)
    if not len(items):
        return []
    ids = arrow.take(dataset.ids, rows[items])
    first = arrow.sort_order(ids)[:EXAMPLES_SHOWN]
    named = [quoted(ids[at].as_py()) + (f" ({detail(items[at])})" if detail else "") for at in first]
    more = f" and {len(items) - len(named):,} more" if len(items) > len(named) else ""
    records = f"{len(items):,} records" if len(items) > 1 else "1 record"
    return [Observation(check, False, f"{what}, in {records}: {', '.join(named)}{more}.")]
