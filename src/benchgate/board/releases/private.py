"""Draw a release's private part: the items that count only once it is closed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchgate.arrays import Codes, Flags, Rows
from benchgate.board.errors import UnreadableReleaseError
from benchgate.board.store.release import Release
from benchgate.board.submissions.parts import item_rows, selection_of
from benchgate.board.submissions.validator import SubmissionValidator
from benchgate.core.errors import InputError, quoted
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.reader import entity_keys_of, reader_of
from benchgate.leakage.clusters import clusters_by
from benchgate.scoring.audit import Inputs
from benchgate.scoring.design import design_of
from benchgate.tables import arrow

_NOTABLY_OFF = 0.1


@dataclass(frozen=True)
class PrivatePart:
    rows: dict[str, Rows]  # by dataset
    sizes: dict[tuple[str, str], tuple[int, int]]  # the private items and all items, by task and split
    warnings: list[str]


def draw_private_part(inputs: Inputs, share: float, seed: int, earlier: Sequence[Release]) -> PrivatePart:
    """Hold back whole groups, and if possible none that an `earlier` release has scored in public."""
    plan, shown = inputs.plan, _scored_in_public(earlier)
    part = PrivatePart({}, {}, [])
    for name in dict.fromkeys(task.dataset for task in plan.tasks):
        golds = [inputs.gold(task) for task in plan.tasks_on(name)]
        holdouts = [(gold, split, rows) for gold in golds for split, rows in item_rows(gold).items()]
        groups = _groups(golds, plan.seed)
        exposed = np.zeros(groups.max() + 1, bool)
        for gold, split, rows in holdouts:
            keys = _keys(gold, rows).to_pylist()
            exposed[groups[rows[np.array([(name, split, key) in shown for key in keys], bool)]]] = True
        for gold, split, rows in holdouts:
            if exposed[groups[rows]].all():
                exposed[groups[rows]] = False
                part.warnings.append(
                    f"{_named(gold, split)} has no group that earlier releases did not score in public, going by its "
                    "ids. Unless these are new data, what submitters learned then helps them on the private part."
                )
        private = _choose(holdouts, groups, exposed, share, np.random.default_rng(seed))[groups]
        part.rows[name] = np.flatnonzero(private)
        for gold, split, rows in holdouts:
            part.sizes[gold.task.id, split] = held, total = int(private[rows].sum()), len(rows)
            if held in (0, total):
                raise InputError(
                    f"{_named(gold, split)} cannot be divided at a private share of {share:g}: its {total:,} items "
                    f"lie in {len(np.unique(groups[rows])):,} clusters, series or blocks, which stay whole. "
                    "Choose a share nearer to a half, or bring more of them."
                )
            if abs(held / total - share) > _NOTABLY_OFF:
                part.warnings.append(
                    f"{held / total:.0%} of {_named(gold, split)} is private, since groups stay whole and items that "
                    "were scored in public stay public."
                )
    return part


def _named(gold: TaskGold, split: str) -> str:
    return f"{quoted(gold.task.id)} on {quoted(split)}"


def _keys(gold: TaskGold, rows: Rows) -> pa.Array:
    return arrow.take(reader_of(gold.task).item_keys(gold.dataset), rows)


def _scored_in_public(releases: Sequence[Release]) -> set[tuple[str, str, str]]:
    """List the dataset, split and key of each public item."""
    found: set[tuple[str, str, str]] = set()
    for release in releases:
        with suppress(UnreadableReleaseError):  # which may be the very reason for a new release
            inputs = SubmissionValidator(release).inputs
            public = selection_of(release, inputs, private=False)
            for task in inputs.plan.tasks:
                for split, rows in item_rows(gold := inputs.gold(task)).items():
                    keys = _keys(gold, rows[public[task.id][split]] if public else rows)
                    found.update((task.dataset, split, key) for key in keys.to_pylist())
    return found


def _groups(golds: Sequence[TaskGold], seed: int) -> Codes:
    """Give one code to the dataset's rows that any of its tasks ties together."""
    starts, ends = [], []
    for rows, codes in (tie for gold in golds for tie in _ties(gold, seed)):
        rows, codes = rows[codes >= 0], codes[codes >= 0]
        _, firsts, places = np.unique(codes, return_index=True, return_inverse=True)
        starts.append(rows)
        ends.append(rows[firsts][places])
    size, edges = len(golds[0].dataset.table), (np.concatenate(starts), np.concatenate(ends))
    groups: Codes = connected_components(coo_array((np.ones(len(edges[0]), bool), edges), (size, size)), False)[1]
    return groups


def _ties(gold: TaskGold, seed: int) -> Iterator[tuple[Rows, np.ndarray]]:
    """Yield rows with codes. Those with the same code belong to one part."""
    task, dataset, by_split = gold.task, gold.dataset, item_rows(gold)
    settled, scored = reader_of(task).settle_items(gold, {}).gold, np.concatenate(list(by_split.values()))
    for keys in entity_keys_of(dataset, [task]):
        yield scored, arrow.encode(arrow.take(keys, scored))[0]
    for split, rows in by_split.items():
        whole = np.flatnonzero(dataset.splits(task.split_column).holds(split))
        items, distinct = arrow.encode(_keys(gold, whole))
        if len(distinct) > 1:  # a lone series can only be divided in time
            yield whole, items
        design = design_of(settled, split, seed)
        column, codes = design.resampling.column, design.units // (design.scheme.block or 1)
        if design.margins:
            # Only the first of two crossed clusterings, since together they would join every row.
            is_second = not design.resampling.block and task.cluster_columns[:1] == (design.resampling.crossed_with,)
            column = design.resampling.crossed_with if is_second else column
            codes = design.margins[is_second].of_cell[design.units]
        yield rows, codes
        if column and not design.scheme.block and dataset.table.find(column):  # a cluster may span both splits
            yield scored, clusters_by(dataset, column, scored).codes


def _choose(
    holdouts: Sequence[tuple[TaskGold, str, Rows]],
    groups: Codes,
    exposed: Flags,
    share: float,
    random: np.random.Generator,
) -> Flags:
    """Flag the private groups: the share of those that the same tasks and splits score, and of each class in them."""
    counts = np.stack([np.bincount(groups[rows], minlength=len(exposed)) for _, _, rows in holdouts])
    sizes, private = counts.max(axis=0), np.zeros(len(exposed), bool)
    classes = np.stack([np.zeros_like(sizes), *_classes(holdouts, groups, sizes)])
    for pool in _alike(counts > 0, random.permutation(np.flatnonzero(sizes))):
        owed = 0.0  # what one class falls short by, the next makes up
        for members in _alike(classes, pool):
            free = members[~exposed[members]]
            reached = np.concatenate([[0], np.cumsum(sizes[free])])
            wanted = share * sizes[members].sum() + owed
            taken = int(np.abs(reached - wanted).argmin())
            private[free[:taken]] = True
            owed = wanted - reached[taken]
    return private


def _alike(traits: np.ndarray, members: Rows) -> list[Rows]:
    """Divide groups by their column of `traits`, keeping their order."""
    members = members[np.lexsort(traits[:, members])]
    return np.split(members, np.flatnonzero(np.diff(traits[:, members]).any(axis=0)) + 1)


def _classes(holdouts: Sequence[tuple[TaskGold, str, Rows]], groups: Codes, sizes: Rows) -> Iterator[Rows]:
    """Yield the class of each group that is one item, so that a rare class is in both parts."""
    table = holdouts[0][0].dataset.table
    for column in dict.fromkeys(column for gold, _, _ in holdouts for column in reader_of(gold.task).strata()):
        classes = np.empty(len(sizes), np.int64)
        classes[groups] = arrow.encode_sorted(table.text(table.require(column, "target")))[0]
        yield np.where(sizes == 1, classes, -1)
