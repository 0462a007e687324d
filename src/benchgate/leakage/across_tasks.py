"""Tasks that share units but are split differently: what one is scored on, another may be trained on."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from benchgate.datasets.dataset import Dataset
from benchgate.leakage.detectors import Detector
from benchgate.leakage.findings import OtherSplitting
from benchgate.leakage.judging import Finding, judge
from benchgate.leakage.keys import Keys, pooled, read_keys
from benchgate.leakage.overlap import shared_keys
from benchgate.leakage.splitting import Pair, Splitting
from benchgate.plan.leakage import LeakKind


def across_tasks(
    dataset: Dataset, splittings: Sequence[Splitting], other: Dataset, others: Sequence[Splitting]
) -> Iterator[Finding]:
    """Warnings for this dataset's scored splits. `other` may be the dataset itself."""
    couples = [(own, theirs) for own in splittings for theirs in others if own is not theirs]
    if not couples:
        return
    # The two tables are stacked, with this dataset first so that its rows keep their numbers.
    above, below = np.zeros(len(dataset.table), bool), np.zeros(len(other.table), bool)
    for kind, columns, keys in _stacked_units(dataset, other):
        detector = Detector(kind, columns, partial(shared_keys, keys), "warning")
        for own, theirs in couples:
            origin = OtherSplitting(other.name, theirs.column, tuple(task.id for task in theirs.tasks))
            for earlier in theirs.learnt_from:
                for later in own.scored:
                    pair = Pair(
                        (earlier, later),
                        np.concatenate([above, theirs.rows_in(earlier)]),
                        np.concatenate([own.rows_in(later) & own.counted, below]),
                    )
                    finding = judge(detector, pair, own.column, dataset.spec.leakage, origin)
                    if finding.check.rows:
                        yield finding


def _stacked_units(dataset: Dataset, other: Dataset) -> Iterator[tuple[LeakKind, tuple[str, ...], Keys]]:
    leakage = dataset.spec.leakage
    first_rows, size = [0, len(dataset.table)], len(dataset.table) + len(other.table)
    units = leakage.shared_units(other.spec.leakage)
    for kind, columns in units:
        # Both are folded by this dataset's rules, or equal keys could come out different.
        theirs = other.spec.leakage.model_copy(update={"normalize": leakage.normalize})
        parts = [read_keys(dataset.table, kind, columns, leakage), read_keys(other.table, kind, columns, theirs)]
        yield kind, columns, pooled(parts, first_rows, size)
    if other is dataset and not units:
        rows = np.arange(len(dataset.table), dtype=np.int32)  # each row is its own unit, as ids may restart
        yield "id", (dataset.id_column or "row",), Keys(np.arange(size), np.tile(rows, 2), dataset.ids, size)
