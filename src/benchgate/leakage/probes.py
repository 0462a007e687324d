"""Pick from a batch of training rows those that bear on a finding. The checks themselves then run on these alone.

A probe may keep too much, and never too little. It sees the rows that were kept so far above those of the new batch.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
import pyarrow.compute as pc

from benchgate.arrays import Flags
from benchgate.core.errors import InputError
from benchgate.datasets.dataset import Dataset
from benchgate.datasets.reader import reader_of
from benchgate.datasets.selection import rows_named
from benchgate.leakage import time_units
from benchgate.leakage.detectors import LIKE_SEVERAL_KEYS
from benchgate.leakage.keys import Keys, fold_entity, folded, keys_of, pooled, read_keys
from benchgate.leakage.lookalikes import LookalikeProbe
from benchgate.leakage.near_duplicates import NearDuplicateFinder
from benchgate.leakage.selection import Selection
from benchgate.leakage.splitting import SplitPair, splittings_of
from benchgate.leakage.times import Timeline, read_timelines
from benchgate.plan.leakage import NANOSECONDS, Leakage, LeakKind, Time
from benchgate.plan.task import Task
from benchgate.tables import arrow
from benchgate.tables.lookup import positions
from benchgate.tables.series import SeriesKeys, read_series

Probe: TypeAlias = Callable[[Dataset, Selection], None]

_MOST_UNDATED = 2_000_000


def probes_of(held: Dataset, tasks: Sequence[Task], related: Sequence[Dataset]) -> Iterator[Probe]:
    """Index the splits that are in memory. The streamed one is the first of `held`'s, and has no rows there."""
    leakage = held.spec.leakage
    if time := leakage.time:
        yield partial(_times, time, read_series(held.table, time.by, "leakage.time.by"))
    for kind, columns in (*leakage.units, *(("text", columns) for columns in dict.fromkeys(leakage.text))):
        yield _KeyProbe(held, tasks, kind, columns)
    for column in leakage.expected_alone:
        known = read_keys(held.table, "entity", (column,), leakage, "leakage.expected_overlap")
        yield partial(_equal_keys, known, "entity", (column,), leakage)
    for other in related:
        for kind, columns in other.spec.leakage.shared_units(leakage):
            known = read_keys(other.table, kind, columns, other.spec.leakage)
            folded_as_theirs = leakage.model_copy(update={"normalize": other.spec.leakage.normalize})
            yield partial(_equal_keys, known, kind, columns, folded_as_theirs)
    if held.id_column:
        yield partial(_equal_ids, keys_of(held.ids, fold_entity))
    yield from (partial(_for_task, task) for task in tasks)


def _shared(keys: Keys, known: Keys) -> Flags:
    return positions(keys.names, known.names) >= 0


def _equal_ids(known: Keys, part: Dataset, selection: Selection) -> None:
    ids = folded(part.ids, fold_entity)  # few repeat, so encoding them first would save nothing
    codes = positions(ids, known.names)
    rows = np.flatnonzero(codes >= 0)
    selection.tell_apart(arrow.to_numpy(pc.binary_length(ids)) > 0)
    selection.keep_one_for_each_key(Keys(rows, codes[rows], known.names, len(ids)))


def _equal_keys(
    known: Keys, kind: LeakKind, columns: tuple[str, ...], leakage: Leakage, part: Dataset, selection: Selection
) -> None:
    keys = read_keys(part.table, kind, columns, leakage)
    selection.tell_apart(keys.keyed)
    selection.keep_one_for_each_key(keys.only(_shared(keys, known)))


class _KeyProbe:
    """Keep a row for each key that the other splits have, or nearly have."""

    def __init__(self, held: Dataset, tasks: Sequence[Task], kind: LeakKind, columns: tuple[str, ...]) -> None:
        self._kind, self._columns, self._leakage = kind, columns, held.spec.leakage
        self._known = read_keys(held.table, kind, columns, self._leakage)
        self._lookalikes = LookalikeProbe(held.table, kind, columns, self._leakage, self._known)
        self._pairs: list[SplitPair] = []
        if kind == "text" and self._leakage.near_duplicates.status != "not_checked":
            (splitting,) = splittings_of(held, tasks)
            self._pairs = [pair for pair in splitting.pairs() if pair.names[0] == splitting.names[0]]
        self._best = np.zeros((len(self._pairs), len(self._known.names)))  # how alike each text's nearest has been
        self._nearest = arrow.strings([])

    def __call__(self, part: Dataset, selection: Selection) -> None:
        keys = read_keys(part.table, self._kind, self._columns, self._leakage)
        selection.tell_apart(keys.keyed)
        wanted = _shared(keys, self._known) | self._lookalikes.wanted(part.table, keys, selection)
        if self._kind != "text":
            for pattern in LIKE_SEVERAL_KEYS:
                wanted[np.flatnonzero(arrow.matches(keys.names, pattern))[:1]] = True
        elif self._pairs and len(keys.rows):
            wanted |= self._near_duplicates(keys)
        selection.keep_one_for_each_key(keys.only(wanted))

    def _near_duplicates(self, keys: Keys) -> Flags:
        """Flag the texts that have been some other split's nearest. As a search can miss, none is let go again."""
        known, nearest = self._known, self._nearest.to_pylist()
        texts = pooled([known, keys], [0, known.size], known.size + keys.size)
        finder = NearDuplicateFinder(texts, self._leakage.near_duplicates)
        earlier = np.arange(texts.size) >= known.size
        for pair, best in zip(self._pairs, self._best, strict=True):
            found = finder(replace(pair, earlier=earlier, later=np.pad(pair.later, (0, keys.size)), counts=None))
            if found.similarity is not None:
                own = positions(arrow.take(found.later.names, found.later.codes), known.names)
                nearest += found.earlier.texts(found.matches[found.similarity >= best[own]])
                np.maximum.at(best, own, found.similarity)
        self._nearest = arrow.strings(nearest).unique()
        return positions(keys.names, self._nearest) >= 0


def _times(time: Time, known: SeriesKeys, part: Dataset, selection: Selection) -> None:
    try:
        timelines = read_timelines(part.table, time)
    except InputError:
        # Later rows, or another split's, may yet show which number of a date is the day. If not, the check refuses.
        if len(part.table) > _MOST_UNDATED:
            raise
        selection.keep(np.arange(len(part.table)))
        return
    for timeline in timelines.values():
        _last_rows(timeline, known, selection)
        selection.keep(np.array(timeline.telling, np.int64))
        selection.keep(timeline.looking_ahead())
        for moments, dated in ((timeline.starts, timeline.has_start), (timeline.ends, timeline.has_end)):
            units = time_units.units_of(timeline, moments)
            selection.tell_apart(np.where(dated, units, -1))
            for unit in np.flatnonzero(np.bincount(units)):
                selection.keep_extremes(moments, dated & (units == unit))
        if timeline.is_calendar:
            selection.keep_extremes(timeline.ends % NANOSECONDS["d"], timeline.has_end)


def _last_rows(timeline: Timeline, known: SeriesKeys, selection: Selection) -> None:
    """Keep a row that ends last in each series that another split has."""
    series, rows = np.zeros(len(timeline.ends), np.int32), np.flatnonzero(timeline.has_end)
    if timeline.series:
        series = timeline.series.codes
        selection.tell_apart(series >= 0)
        rows = rows[timeline.series.among(known)[rows] >= 0] if len(known.parts[0]) else rows[:0]
    rows = rows[timeline.ends[rows] == timeline.ends[timeline.last_rows(rows, series)[series[rows]]]]
    selection.keep_one_for_each_key(Keys(rows, series[rows], known.names, len(series)))


def _for_task(task: Task, part: Dataset, selection: Selection) -> None:
    """Keep what scoring asks of a training split: how many rows are excluded, and what kinds of label there are."""
    reader = reader_of(task)
    for exclusion in task.exclude:
        if exclusion.ids:
            named, _ = rows_named(exclusion.model_copy(update={"labels": ()}), part, task)
            selection.keep(named)
            selection.tell_apart(named)
        for labelled in reader.rows_labelled(part.table, exclusion.labels) if exclusion.labels else ():
            selection.tell_apart(labelled)
    if all(map(part.table.find, task.target)):
        for kinds in reader.kinds_of_label(part.table):
            selection.tell_apart(kinds)
