"""Choose what is resampled on one split of a task: rows, clusters, blocks, or two of these crossed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchgate.arrays import Codes, Flags, Floats, Rows, dense
from benchgate.core.errors import InputError, quoted
from benchgate.datasets.dependence import Dependence
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.weights import read_weights
from benchgate.leakage.clusters import clusters_by, clusters_of
from benchgate.scoring.results import Resampling
from benchgate.stats.crossed import Margin
from benchgate.stats.scheme import Scheme
from benchgate.tasks.base import load

_FEWEST_DEFAULT_BLOCKS = 3
_NOTABLY_SHARED = 1.1  # rows for each distinct time


@dataclass(frozen=True)
class Design:
    scheme: Scheme
    units: Codes  # the resampled unit of each scored item
    resampling: Resampling
    margins: tuple[Margin, ...] = ()  # the two clusterings, if the units are their cells
    weights: Floats | None = None  # of the scored items, unless they are all equal
    warnings: tuple[str, ...] = ()

    @property
    def independent(self) -> int:
        """Count the rows, clusters or blocks that the scored items are worth."""
        counts = []
        for groups in [margin.of_cell[self.units] for margin in self.margins] or [self.units]:
            totals = np.bincount(groups, self.weights)
            counts.append(np.count_nonzero(totals) if self.weights is None else totals.sum() ** 2 / (totals @ totals))
        return max(1, int(min(counts)) // (self.scheme.block or 1))


@dataclass(frozen=True)
class Axis:
    """One way in which items share their errors: by cluster or, with `block`, by being close in time."""

    name: str | None
    codes: Codes  # from 0 with no gap, for every item
    block: int | None = None

    @property
    def groups(self) -> Codes:
        return self.codes // self.block if self.block else self.codes

    @property
    def count(self) -> int:
        return int(self.codes.max(initial=0)) // (self.block or 1) + 1


def design_of(gold: TaskGold, split: str, seed: int) -> Design:
    task, design = gold.task, _units_of(gold, split, seed)
    weights = read_weights(gold.dataset.table, task.weight, gold.scored_rows(split)) if task.weight else None
    return replace(design, weights=weights, resampling=replace(design.resampling, weight=task.weight, claim=task.claim))


def _units_of(gold: TaskGold, split: str, seed: int) -> Design:
    """Units cover the whole split, excluded rows too, so that tasks on the same units draw the same replicates."""
    task, dataset, part = gold.task, gold.dataset, gold.splits[split]
    stream = (dataset.name, dataset.splits(task.split_column).column or "", split)
    own: Dependence = load(task.kind.design)(gold, split) if task.kind.design else Dependence()
    axes = [_named_axis(gold, part.rows, own, column) for column in task.cluster_columns]
    warnings: list[str] = []
    if task.block and not own.times:
        axes.append(_rows_in_time(gold, part.rows, task.block, warnings))
    elif task.block and own.times:
        axes = [axis for axis in axes if axis.name != own.times.name]
        axes.append(Axis(own.times.name, dense(own.times.codes)[1], task.block))
    if len(axes) > 2:
        raise InputError(
            f"The task {quoted(task.id)} crosses two `cluster` columns with `block`, and at most two things can be "
            "crossed. Keep the column whose rows differ most, or remove `block`."
        )
    by_type = []
    if task.cluster is None:
        by_type = [axis for axis in _default_axes(own, with_times=not task.block) if axis.count > 1]
        axes = by_type + axes
    if not axes and (clusters := clusters_of(dataset, task, part.rows)):
        design = design_over([Axis(clusters.column, clusters.codes)], part.scored, seed, stream)
        return replace(design, resampling=replace(design.resampling, is_default=True))
    design = design_over(axes, part.scored, seed, stream, steps=own.times is not None)
    resampling = replace(design.resampling, is_default=bool(by_type), by_type=bool(by_type))
    if not axes and task.kind.item != "item":
        resampling = Resampling(unit=task.kind.item)
    return replace(design, resampling=resampling, warnings=(*warnings, *design.warnings))


def design_over(
    axes: Sequence[Axis], scored: Flags, seed: int, stream: tuple[str, ...], *, steps: bool = False
) -> Design:
    """Resample along no axis, which is by rows, or along one or two. With `steps`, blocks count time steps."""
    if not axes:
        units = np.flatnonzero(scored).astype(np.int32)
        return Design(Scheme(seed, stream, len(scored)), units, Resampling(unit="row"))
    if len(axes) == 2:
        return _crossed(axes, scored, seed, stream, steps)
    name, codes, block = axes[0].name, axes[0].codes, axes[0].block
    count = int(codes.max(initial=-1)) + 1
    if block:
        scheme = Scheme(seed, (*stream, name or "") if steps else stream, count, block=block)
        return Design(scheme, codes[scored], Resampling(unit="block", column=name, block=block, in_steps=steps))
    scheme = Scheme(seed, (*stream, name) if name else stream, count, clustered=True)
    return Design(scheme, codes[scored], Resampling(unit="cluster", column=name))


def _crossed(axes: Sequence[Axis], scored: Flags, seed: int, stream: tuple[str, ...], steps: bool) -> Design:
    first, second = sorted(axes, key=lambda axis: (bool(axis.block), axis.name or ""))
    for lone, other in ((second, first), (first, second)):
        if lone.count < 2:
            what = "block" if lone.block else f"cluster of {quoted(lone.name)}" if lone.name else "cluster"
            warning = f"All items lie in one {what}, so the interval says nothing of any other."
            return replace(design_over([other], scored, seed, stream, steps=steps), warnings=(warning,))
    cells, units = dense(first.groups.astype(np.int64) * second.count + second.groups)
    stream = (*stream, first.name or "", second.name or "", str(second.block or ""))
    margins = tuple(
        # A block is one unit here. Blocks of one keep the allowance for dependence between neighbours.
        Margin(Scheme(seed, (*stream, side), axis.count, not axis.block, axis.block and 1), of_cell.astype(np.int32))
        for side, axis, of_cell in zip("ab", (first, second), np.divmod(cells, second.count), strict=True)
    )
    resampling = Resampling(
        unit="crossed",
        column=first.name,
        crossed_with=second.name,
        block=second.block,
        in_steps=steps and bool(second.block),
        counts=[len(np.unique(axis.groups[scored])) for axis in (first, second)],
    )
    return Design(Scheme(seed, stream, len(cells), clustered=True), units[scored], resampling, margins)


def _named_axis(gold: TaskGold, rows: Rows, own: Dependence, column: str) -> Axis:
    """Find a `cluster` among the type's own groupings, which need not be columns of gold, and else in gold."""
    for grouping in filter(None, (own.clusters, own.times)):
        if grouping.name == column:
            return Axis(column, dense(grouping.codes)[1])
    return Axis(column, clusters_by(gold.dataset, column, rows).codes)


def _default_axes(own: Dependence, *, with_times: bool) -> list[Axis]:
    axes = [Axis(own.clusters.name, dense(own.clusters.codes)[1])] if own.clusters else []
    if own.times and with_times:
        steps, codes = dense(own.times.codes)
        axes.append(Axis(own.times.name, codes, max(1, min(own.block, len(steps) // _FEWEST_DEFAULT_BLOCKS))))
    return axes


def _rows_in_time(gold: TaskGold, rows: Rows, block: int, warnings: list[str]) -> Axis:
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
        if (each := len(rows) / len(np.unique(moments))) >= _NOTABLY_SHARED:
            warnings.append(
                f"`block` counts rows, and about {each:.3g} rows share each time in {quoted(column)}. So a block of "
                f"{block:,} spans about {block / each:.3g} time steps. For {block:,} steps, set it to "
                f"{round(block * each)}."
            )
    places = np.empty(len(rows), np.int32)
    places[np.argsort(moments, kind="stable")] = np.arange(len(rows))
    return Axis(time.start if time else None, places, block)
