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
    is_default: bool


def clusters_of(dataset: Dataset, task: Task, rows: Rows) -> Clusters | None:
    """Group by the task's `cluster`, or else by the repeating declared unit with the fewest groups (at least two)."""
    if task.block or task.cluster == "none":
        return None
    table, leakage = dataset.table, dataset.spec.leakage

    def clusters(kind: LeakKind, columns: tuple[str, ...], setting: str = "") -> Clusters:
        codes = joined_groups([read_keys(table, kind, columns, leakage, setting)], rows)
        return Clusters(" + ".join(columns), codes, int(codes.max(initial=-1)) + 1, is_default=not task.cluster)

    if task.cluster:
        kind: LeakKind = next((kind for kind, columns in leakage.units if task.cluster in columns), "entity")
        return clusters(kind, (task.cluster,), "cluster")
    candidates = (clusters(kind, columns) for kind, columns in leakage.units)
    return min((one for one in candidates if 2 <= one.count < len(rows)), key=lambda one: one.count, default=None)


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
