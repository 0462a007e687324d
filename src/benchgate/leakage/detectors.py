"""Prepare the checks that a dataset's `leakage` section asks for, each able to compare any two splits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow.compute as pc

from benchgate.core.errors import listed, quoted
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.reader import reader_of
from benchgate.leakage import time_units
from benchgate.leakage.findings import Status
from benchgate.leakage.keys import Keys, fold_entity, keys_of, read_keys
from benchgate.leakage.lookalikes import lookalikes_of
from benchgate.leakage.near_duplicates import NearDuplicateFinder
from benchgate.leakage.overlap import Finder, shared_keys
from benchgate.leakage.splitting import SplitPair
from benchgate.leakage.times import read_timelines
from benchgate.plan.leakage import Leakage, LeakKind, Time
from benchgate.plan.task import Task
from benchgate.tables.table import Table

_USUAL_SEPARATORS = (";", "|")
_LIKE_A_LIST = r"^[\[({].*,.*[\])}]$"
LIKE_SEVERAL_KEYS = (*(f"[{mark}]" for mark in _USUAL_SEPARATORS), _LIKE_A_LIST)
_ALWAYS_REPORTED: tuple[LeakKind, ...] = ("time", "entity", "lexical_unit", "text", "near_duplicate")


@dataclass(frozen=True)
class Detector:
    kind: LeakKind
    columns: tuple[str, ...]
    find: Finder | None  # None if the plan does not ask for this check
    severity: Status = "leak"
    noun: str = ""  # what the rows share, where the kind does not say it
    warnings: tuple[str, ...] = ()
    tasks: frozenset[str] | None = None  # the only tasks whose splits it concerns
    doubt: Callable[[SplitPair], str] | None = None  # why its finding on two splits may be wrong, if it may
    within_splits: bool = False  # it compares each row with itself, and so needs no second split


def detectors_of(dataset: Dataset, tasks: Sequence[Task]) -> Iterator[Detector]:
    """Yield the detectors one at a time, so that a column's keys are freed before the next is read."""
    table, leakage = dataset.table, dataset.spec.leakage
    seen: set[LeakKind] = set()
    for source in (
        _times(table, leakage) if leakage.time else _implied_times(dataset, tasks),
        _units(table, leakage),
        _implied_entities(dataset, tasks),
        _texts(table, leakage),
    ):
        for detector in source:
            seen.add(detector.kind)
            yield detector
    yield from (Detector(kind, (), None) for kind in _ALWAYS_REPORTED if kind not in seen)
    if len(dataset.spec.files) > 1 and dataset.id_column:
        yield Detector("id", (dataset.id_column,), _sharing(keys_of(dataset.ids, fold_entity)), "warning")


def _sharing(keys: Keys) -> Finder:
    return partial(shared_keys, keys)


def _times(table: Table, leakage: Leakage) -> Iterator[Detector]:
    if leakage.time:
        for columns, timeline in read_timelines(table, leakage.time).items():
            yield Detector("time", columns, timeline.overlap, doubt=partial(time_units.doubt, timeline))
            if timeline.own:
                compared = (*columns, leakage.time.end or leakage.time.start)
                yield Detector("time", compared, timeline.look_ahead, within_splits=True)


def _implied_times(dataset: Dataset, tasks: Sequence[Task]) -> Iterator[Detector]:
    """Check the order in time that a task's type needs, such as that of each series."""
    users: dict[Time, set[str]] = {}
    for task in tasks:
        if len(dataset.splits(task.split_column).names) > 1 and (time := reader_of(task).time_order(dataset)):
            users.setdefault(time, set()).add(task.id)
    for time, ids in users.items():
        for columns, timeline in read_timelines(dataset.table, time).items():
            yield Detector("time", columns, timeline.overlap, tasks=frozenset(ids))


def _units(table: Table, leakage: Leakage) -> Iterator[Detector]:
    for kind, columns in leakage.units:
        keys = read_keys(table, kind, columns, leakage)
        doubt = lookalikes_of(table, kind, columns, leakage, keys).doubt
        warnings = tuple(_separator_warnings(keys, columns, leakage))
        yield Detector(kind, columns, _sharing(keys), warnings=warnings, doubt=doubt)
    for column in leakage.expected_alone:
        keys = read_keys(table, "entity", (column,), leakage, "leakage.expected_overlap")
        yield Detector("entity", (column,), _sharing(keys))


def _separator_warnings(keys: Keys, columns: tuple[str, ...], leakage: Leakage) -> Iterator[str]:
    """Warn of cells that seem to hold several keys. `ada; bo` does not match `bo`, which would hide a leak."""
    for mark in () if any(map(leakage.separator_of, columns)) else _USUAL_SEPARATORS:
        if pc.any(pc.match_substring(keys.names, mark)).as_py():
            yield (
                f"Cells of {listed(columns)} that hold {quoted(mark)} were taken as one key. "
                "If it joins several, set `leakage.separator`."
            )
    if pc.any(pc.match_substring_regex(keys.names, _LIKE_A_LIST)).as_py():
        yield (
            f"Cells of {listed(columns)} in the form [a, b] or {{a,b}} were taken as one key. "
            'If they hold several, write them as ["a", "b"].'
        )


def _texts(table: Table, leakage: Leakage) -> Iterator[Detector]:
    near = leakage.near_duplicates
    for columns in dict.fromkeys(leakage.text):
        texts = read_keys(table, "text", columns, leakage)
        yield Detector(
            "text", columns, _sharing(texts), doubt=lookalikes_of(table, "text", columns, leakage, texts).doubt
        )
        finder = None if near.status == "not_checked" else NearDuplicateFinder(texts, near)
        yield Detector("near_duplicate", columns, finder, near.status)


def _implied_entities(dataset: Dataset, tasks: Sequence[Task]) -> Iterator[Detector]:
    """Check the entities that a task's type keeps within one split, such as a path task's paths."""
    users: dict[tuple[str, ...], list[Task]] = {}
    for task in tasks:
        if columns := reader_of(task).entity_columns():
            users.setdefault(columns, []).append(task)
    for columns, group in users.items():
        finder = _sharing(keys_of(reader_of(group[0]).entity_keys(dataset)))
        yield Detector("entity", columns, finder, noun=group[0].type, tasks=frozenset(task.id for task in group))
