"""Find the groups of rows that are resampled whole, because their errors are correlated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Rows
from benchgate.datasets.dataset import Dataset
from benchgate.leakage.keys import Keys, read_keys
from benchgate.plan.leakage import LeakKind
from benchgate.plan.task import Task


@dataclass(frozen=True)
class Clusters:
    column: str
    codes: Codes  # for each of the rows asked for
    count: int


def clusters_of(dataset: Dataset, task: Task, rows: Rows) -> Clusters | None:
    """Find the default clusters: the repeating declared unit with the fewest groups, if it has at least two."""
    if task.block or task.cluster:
        return None
    candidates = (_clusters(dataset, kind, columns, rows) for kind, columns in dataset.spec.leakage.units)
    return min((one for one in candidates if 2 <= one.count < len(rows)), key=lambda one: one.count, default=None)


def clusters_by(dataset: Dataset, column: str, rows: Rows) -> Clusters:
    """Group by one of a task's `cluster` columns, read as the leak checks read it."""
    kind: LeakKind = next((kind for kind, columns in dataset.spec.leakage.units if column in columns), "entity")
    return _clusters(dataset, kind, (column,), rows, "cluster")


def _clusters(dataset: Dataset, kind: LeakKind, columns: tuple[str, ...], rows: Rows, setting: str = "") -> Clusters:
    codes = joined_groups([read_keys(dataset.table, kind, columns, dataset.spec.leakage, setting)], rows)
    return Clusters(" + ".join(columns), codes, int(codes.max(initial=-1)) + 1)


def joined_groups(units: Sequence[Keys], rows: Rows) -> Codes:
    """Give one code to rows that share a key, directly or through other rows. A row with no key gets its own.

    Codes follow the keys' names, and then the order of `rows`.
    """
    members, keys, key_count = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], 0
    for unit in units:
        positions = np.full(unit.size, -1)
        positions[rows] = np.arange(len(rows))
        inside = unit.among(positions >= 0).sorted()
        members.append(positions[inside.rows])
        keys.append(inside.codes.astype(np.int64) + key_count)
        key_count += len(inside.names)
    member, key = np.concatenate(members), np.concatenate(keys)

    labels = key_count + np.arange(len(rows))
    labels[member] = key
    if (labels[member] != key).any():
        labels[member] = _first_of_component(labels[member], key, key_count)[key]
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def _first_of_component(one: Rows, other: Rows, nodes: int) -> Rows:
    # Only rows with several keys need SciPy, which is slow to import.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    _, components = connected_components(coo_array((np.ones(len(one), bool), (one, other)), (nodes, nodes)), False)
    firsts: Rows = np.unique(components, return_index=True)[1][components]
    return firsts
