"""Choose the resampling unit for one split of a task: rows, clusters or blocks."""

from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Rows
from benchgate.core.errors import InputError, quoted
from benchgate.datasets.gold import TaskGold
from benchgate.leakage.clusters import clusters_of
from benchgate.scoring.results import Resampling
from benchgate.stats.scheme import Scheme


@dataclass(frozen=True)
class Design:
    scheme: Scheme
    units: Codes  # the resampled unit of each scored item
    resampling: Resampling


def design_of(gold: TaskGold, split: str, seed: int) -> Design:
    """Units cover the whole split, excluded rows too, so that tasks on the same units draw the same replicates."""
    task, dataset, part = gold.task, gold.dataset, gold.splits[split]
    stream = (dataset.name, dataset.splits(task.split_column).column or "", split)
    count = len(part.rows)
    if task.block:
        time = dataset.spec.leakage.time
        resampling = Resampling(unit="block", column=time.start if time else None, block=task.block)
        scheme = Scheme(seed=seed, stream=stream, units=count, block=task.block)
        return Design(scheme, _places_in_time(gold, part.rows)[part.scored], resampling)
    if clusters := clusters_of(dataset, task, part.rows):
        resampling = Resampling(unit="cluster", column=clusters.column, is_default=clusters.is_default)
        scheme = Scheme(seed=seed, stream=(*stream, clusters.column), units=clusters.count, clustered=True)
        return Design(scheme, clusters.codes[part.scored], resampling)
    resampling = Resampling(unit="row" if task.kind.item == "item" else task.kind.item)
    return Design(
        Scheme(seed=seed, stream=stream, units=count), np.flatnonzero(part.scored).astype(np.int32), resampling
    )


def _places_in_time(gold: TaskGold, rows: Rows) -> Codes:
    """Rank the rows by the declared time column or, without one, by their order in the gold file."""
    table, time = gold.dataset.table, gold.dataset.spec.leakage.time
    moments = rows
    if time:
        column = table.require(time.start, "leakage.time")
        times = table.times(column, format=time.format, timezone=time.timezone, setting="leakage.time")
        if len(undated := rows[~times.present[rows]]):
            raise InputError(
                f"{table.place(int(undated[0]))}: {quoted(column)} is empty, so `block` cannot put this row in order. "
                "Fill it in, or remove `block`."
            )
        moments = times.values[rows]
    places = np.empty(len(rows), np.int32)
    places[np.argsort(moments, kind="stable")] = np.arange(len(rows))
    return places
