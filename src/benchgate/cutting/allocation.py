"""Assign whole groups of rows to splits, at random or by time, as near to their shares as the groups allow."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import TypeAlias

import numpy as np

from benchgate.arrays import Codes, Floats, Rows
from benchgate.leakage.times import Instants

_Content: TypeAlias = list[tuple[int, int]]  # a group's labels, each with its rows

_SIZE_WEIGHT = 2.0  # how much the splits' sizes matter beside one column of labels
_REVISITS = 2
_KINDS_SWAPPED = 40
_MOST_GROUPS_REVISITED = 100_000  # with more, no single group matters


class _Balance:
    """Count the rows of each label in each split. Every row also has the last label, which so counts sizes."""

    def __init__(self, rows: Floats, groups: Rows, shares: Sequence[float]) -> None:
        weights = np.append(np.ones(len(rows) - 1), _SIZE_WEIGHT)
        self.cost = (weights[:, None] / np.outer(np.maximum(rows, 1), shares)).tolist()
        self.held = [[0] * len(shares) for _ in rows]
        self.waiting = groups.tolist()  # groups with each label that have no split yet
        self.splits = range(len(shares))

    def best(self, content: _Content) -> int:
        """Choose the split that adds least to the χ² distance from the shares, unless one would then lack a label."""
        costs = [0.0] * len(self.splits)
        needs = [0] * len(self.splits)
        for label, rows in content:
            held, cost = self.held[label], self.cost[label]
            is_last_chance = self.waiting[label] <= held.count(0)
            for split in self.splits:
                costs[split] += rows * (held[split] + rows / 2) * cost[split]
                if is_last_chance and not held[split]:
                    needs[split] -= self.urgency(label)
        return min(zip(needs, costs, self.splits, strict=True))[2]

    def urgency(self, label: int) -> int:
        """Weigh a missing label. An empty split is worse than any number of missing labels."""
        return len(self.held) if label == len(self.held) - 1 else 1

    def swap_if_better(self, one: _Content, here: int, other: _Content, there: int) -> bool:
        net = Counter(dict(one))
        net.subtract(dict(other))
        lacking, distance = 0, 0.0
        for label, rows in net.items():
            for split, gain in ((here, -rows), (there, rows)):
                held = self.held[label][split]
                lacking += self.urgency(label) * ((held + gain == 0) - (held == 0))
                distance += gain * (held + gain / 2) * self.cost[label][split]
        if (lacking, round(distance, 12)) >= (0, 0):
            return False
        self.move(list(net.items()), here, -1)
        self.move(list(net.items()), there, 1)
        return True

    def move(self, content: _Content, split: int, sign: int) -> None:
        for label, rows in content:
            self.held[label][split] += sign * rows
            self.waiting[label] -= sign


def assign_groups(sizes: Rows, label_groups: Codes, labels: Codes, shares: Sequence[float], draws: Floats) -> Codes:
    """Choose each group's split. Group `label_groups[i]` has a row of `labels[i]`; `draws` are uniform, one a group."""
    groups, size_label = len(sizes), int(labels.max(initial=-1)) + 1
    cells, rows = np.unique(label_groups.astype(np.int64) * (size_label + 1) + labels, return_counts=True)
    cells = np.concatenate([cells, np.arange(groups) * (size_label + 1) + size_label])
    order = np.argsort(cells)
    (owner, label), rows = np.divmod(cells[order], size_label + 1), np.concatenate([rows, sizes])[order]
    bounds = np.searchsorted(owner, np.arange(groups + 1))
    groups_with = np.bincount(label)

    # Rare labels and large groups go first, while there is room to make up for them.
    rarity = np.minimum.reduceat(groups_with[label], bounds[:-1])
    turns = np.lexsort((-sizes * draws, np.log2(rarity).astype(int)))
    balance = _Balance(np.bincount(label, rows).astype(float), groups_with, shares)
    entries = list(zip(label.tolist(), rows.tolist(), strict=True))
    contents = [entries[start:stop] for start, stop in pairwise(bounds.tolist())]
    chosen = [0] * groups
    for visit in range(1 + (_REVISITS if groups <= _MOST_GROUPS_REVISITED else 0)):
        for group in turns.tolist():
            if visit:
                balance.move(contents[group], chosen[group], -1)
            chosen[group] = balance.best(contents[group])
            balance.move(contents[group], chosen[group], 1)
    # Where sizes are right and labels are not, only an exchange helps. One group stands for all that are like it.
    kinds = {(chosen[group], *contents[group]): group for group in turns[-_MOST_GROUPS_REVISITED:].tolist()}
    for one, other in combinations(list(kinds.values())[-_KINDS_SWAPPED:], 2):
        here, there = chosen[one], chosen[other]
        if here != there and balance.swap_if_better(contents[one], here, contents[other], there):
            chosen[one], chosen[other] = there, here
    return np.array(chosen, np.int32)


def periods_of(starts: Instants, groups: Codes | None, shares: Sequence[float]) -> Codes | None:
    """Assign rows to periods, as near to the shares as can be without dividing equal times or, if given, groups.

    None if there are too few places to cut.
    """
    moments, steps, counts = np.unique(starts, return_inverse=True, return_counts=True)
    can_open = np.arange(len(moments)) > 0
    if groups is not None:
        first, last = np.full(groups.max() + 1, len(moments) - 1), np.zeros(groups.max() + 1, np.int64)
        np.minimum.at(first, groups, steps)
        np.maximum.at(last, groups, steps)
        reach = np.zeros(len(moments), np.int64)
        np.maximum.at(reach, first, last)
        can_open[1:] = np.maximum.accumulate(reach)[:-1] < np.arange(1, len(moments))
    places = np.flatnonzero(can_open)
    if len(places) < len(shares) - 1:
        return None

    before = np.cumsum(counts)[places - 1] / len(starts)
    cuts, lowest = [], 0
    for index, wanted in enumerate(np.cumsum(shares)[:-1]):
        highest = len(places) - (len(shares) - 2 - index)  # leaves a place for each later cut
        lowest += int(np.abs(before[lowest:highest] - wanted).argmin()) + 1
        cuts.append(places[lowest - 1])
    return np.searchsorted(cuts, steps, side="right").astype(np.int32)


def group_periods(periods: Codes, groups: Codes, shares: Sequence[float], draws: Floats) -> Codes:
    """Choose the one period in which each group keeps its rows: that which is furthest below its share."""
    rows = np.zeros((len(draws), len(shares)), np.int64)
    np.add.at(rows, (groups, periods), 1)
    chosen: Codes = rows.argmax(axis=1).astype(np.int32)
    spanning = np.count_nonzero(rows, axis=1) > 1
    held = rows[~spanning].sum(axis=0)
    for group in np.flatnonzero(spanning)[np.argsort(draws[spanning], kind="stable")]:
        chosen[group] = np.where(rows[group] > 0, held / shares, np.inf).argmin()
        held[chosen[group]] += rows[group, chosen[group]]
    return chosen
