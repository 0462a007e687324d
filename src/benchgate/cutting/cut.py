"""Cut a table into seeded splits that pass the leakage checks."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Flags, Floats, Rows
from benchgate.core.errors import InputError, listed, quoted
from benchgate.cutting.allocation import assign_groups, group_periods, periods_of
from benchgate.leakage.clusters import joined_groups
from benchgate.leakage.keys import Keys, flags_at, keys_of, read_keys
from benchgate.leakage.lookalikes import lookalikes_of
from benchgate.leakage.near_duplicates import NearDuplicateFinder
from benchgate.leakage.overlap import Overlap
from benchgate.leakage.splitting import SplitPair
from benchgate.leakage.time_units import mixed_units
from benchgate.leakage.times import read_timelines
from benchgate.plan.leakage import Leakage, LeakKind
from benchgate.tables.arrow import sort_order, strings, take
from benchgate.tables.table import Table

SET_ASIDE = -1
SHARE_TOLERANCE = 0.03
_MOST_RECUTS = 12


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Specify the splits to cut, and what they must not share."""

    leakage: Leakage = field(default_factory=Leakage)
    # From the earliest split to the latest, in any unit.
    sizes: Mapping[str, float] = field(default_factory=lambda: {"train": 70, "val": 10, "test": 20})
    as_folds: bool = False  # the splits are the folds of a cross-validation
    seed: int = 0
    stratify: tuple[str, ...] = ()
    keep_rare: bool = False  # labels that are in fewer groups than there are splits are not set aside
    drop_conflicts: bool = False  # rows that keep a group from lying in one period may be set aside

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.sizes)

    @property
    def noun(self) -> str:
        return "fold" if self.as_folds else "split"

    def title(self, name: str) -> str:
        return f"fold {name}" if self.as_folds else name

    @property
    def shares(self) -> list[float]:
        return [size / sum(self.sizes.values()) for size in self.sizes.values()]


@dataclass(frozen=True)
class Cut:
    """Record each row's split, and what could not be achieved."""

    names: tuple[str, ...]
    codes: Codes  # for each row, its split or SET_ASIDE
    groups: int
    set_aside: dict[str, Rows]  # by reason
    rare_labels: dict[str, list[str]]  # by column
    warnings: tuple[str, ...]  # what was asked for and could not be had

    @property
    def column(self) -> pa.Array:
        """Name each row's split, with null where it is set aside."""
        return take(strings(self.names), self.codes)

    @property
    def counts(self) -> dict[str, int]:
        return {name: int(np.count_nonzero(self.codes == code)) for code, name in enumerate(self.names)}


def cut(table: Table, recipe: Recipe, *, ids: pa.Array | None = None, together: Sequence[pa.Array] = ()) -> Cut:
    """Cut splits. With `ids`, row order does not matter. `together` holds further keys to keep whole, one per row."""
    return _Cutter(table, recipe, ids, together).cut()


class _Cutter:
    def __init__(self, table: Table, recipe: Recipe, ids: pa.Array | None, together: Sequence[pa.Array]) -> None:
        leakage, near = recipe.leakage, recipe.leakage.near_duplicates
        self.table, self.recipe = table, recipe
        self.order = np.arange(len(table)) if ids is None else sort_order(ids)
        self.set_aside: dict[str, Flags] = {}

        named: list[tuple[LeakKind, tuple[str, ...]]] = [("text", columns) for columns in leakage.text]
        texts = {unit: read_keys(table, *unit, leakage) for unit in named if not leakage.expects(unit[1])}
        units = {unit: read_keys(table, *unit, leakage) for unit in leakage.units if not leakage.expects(unit[1])}
        self.units, self.doubts = list(units.values()), []
        for (kind, columns), keys in (units | texts).items():
            if alike := lookalikes_of(table, kind, columns, leakage, keys).groupings:
                self.units += alike
                self.doubts.append(
                    f"Keys of {listed(columns)} that may be the same were kept together: they differ only in case, "
                    "leading zeros or the like, or have lost digits as floats."
                )
        self.units += [*texts.values(), *map(keys_of, together)]
        self.finders = [NearDuplicateFinder(keys, near) for keys in texts.values() if near.status == "leak"]
        timelines = read_timelines(table, leakage.time) if leakage.time else {}
        self.timelines = [timeline for columns, timeline in timelines.items() if not leakage.expects(columns)]
        self.doubts += filter(
            None, (one.doubt or mixed_units(one, np.ones(len(table), bool)) for one in self.timelines[:1])
        )
        self.labels = {
            column: read_keys(table, "entity", (column,), leakage, "stratify").sorted() for column in recipe.stratify
        }

    def cut(self) -> Cut:
        if self.timelines:
            self.set_aside["it has no time"] = ~self.timelines[0].has_start
            self.set_aside["its features look ahead"] = self.timelines[-1].looking_ahead()
        rare = {} if self.recipe.keep_rare else self._set_aside_rare_labels()
        rows, before = self._remaining(), dict(self.set_aside)
        # Near-duplicates are searched for between splits, so each find joins two groups and calls for a new cut.
        for _ in range(_MOST_RECUTS):
            self.set_aside = dict(before)
            groups = joined_groups(self.units, rows)
            self._refuse_too_few(rows, groups)
            codes = self._in_periods(rows, groups) if self.timelines else self._at_random(rows, groups)
            if not (alike := list(self._near_duplicates(codes))):
                break
            self.units += map(_linking_keys, alike)
        while alike:
            later = np.logical_or.reduce([overlap.later.keyed for overlap in alike])
            self._set_aside(codes, later, f"it is a near-duplicate of a row in an earlier {self.recipe.noun}")
            alike = list(self._near_duplicates(codes))

        if empty := [
            self.recipe.title(name) for code, name in enumerate(self.recipe.names) if not (codes == code).any()
        ]:
            raise self._infeasible(f"nothing is left for {listed(empty)} once the rows that would leak are set aside")
        set_aside = {reason: np.flatnonzero(flags) for reason, flags in self.set_aside.items() if flags.any()}
        warnings = (*self.doubts, *self._unmet_targets(codes, groups))
        return Cut(self.recipe.names, codes, int(groups.max()) + 1, set_aside, rare, warnings)

    def _remaining(self) -> Rows:
        gone = np.logical_or.reduce([np.zeros(len(self.table), bool), *self.set_aside.values()])
        rows: Rows = self.order[~gone[self.order]]
        return rows

    def _set_aside(self, codes: Codes, rows: Flags, reason: str) -> None:
        self.set_aside[reason] = self.set_aside.get(reason, False) | (rows & (codes != SET_ASIDE))
        codes[rows] = SET_ASIDE

    def _by_row(self, rows: Rows, values: Codes) -> Codes:
        codes = np.full(len(self.table), SET_ASIDE, np.int32)
        codes[rows] = values
        return codes

    def _set_aside_rare_labels(self) -> dict[str, list[str]]:
        rare_labels, splits = {}, len(self.recipe.names)
        for column, labels in self.labels.items():
            rows = self._remaining()
            groups = joined_groups(self.units, rows)
            self._refuse_too_few(rows, groups)
            group_of = self._by_row(rows, groups)
            labels = labels.among(group_of >= 0)
            cells = np.unique(labels.codes.astype(np.int64) * len(rows) + group_of[labels.rows])
            rare = labels.only(np.bincount(cells // len(rows), minlength=len(labels.names)) < splits)
            if 2 * np.count_nonzero(rare.keyed) > len(rows):
                raise self._infeasible(
                    f"most rows have a value of {quoted(column)} that is in fewer than {splits} groups",
                    "Stratify by a coarser column, or keep rare labels (--keep-rare).",
                )
            if len(rare.rows):
                self.set_aside[f"its {column} is in fewer than {splits} groups"] = rare.keyed
                rare_labels[column] = rare.texts(np.unique(rare.codes))
        return rare_labels

    def _refuse_too_few(self, rows: Rows, groups: Codes) -> None:
        count, splits = int(groups.max(initial=-1)) + 1, len(self.recipe.names)
        if count < splits:
            raise self._infeasible(
                f"the {len(rows):,} usable rows form {count} group{'s' * (count != 1)} once those that share a key "
                f"are joined, and {splits} {self.recipe.noun}s need at least {splits}"
            )

    def _infeasible(self, why: str, fix: str = "") -> InputError:
        fix = fix or f"Keep fewer columns whole, or ask for fewer {self.recipe.noun}s."
        return InputError(f"{self.table.name}: the constraints cannot all hold: {why}. {fix}")

    def _draws(self, groups: Codes) -> Floats:
        """Draw a uniform number for each group by a hash, which takes any seed and is the same in every version."""
        stream = hashlib.shake_256(f"benchgate split {self.recipe.seed}".encode()).digest(8 * (int(groups.max()) + 1))
        return np.frombuffer(stream, "<u8").astype(np.float64) / 2.0**64

    def _at_random(self, rows: Rows, groups: Codes) -> Codes:
        group_of = self._by_row(rows, groups)
        holders, labels, seen = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)], 0
        for keys in self.labels.values():
            keys = keys.among(group_of >= 0)
            holders.append(group_of[keys.rows])
            labels.append(keys.codes + seen)
            seen += len(keys.names)
        sizes, draws = np.bincount(groups), self._draws(groups)
        splits = assign_groups(sizes, np.concatenate(holders), np.concatenate(labels), self.recipe.shares, draws)
        return self._by_row(rows, splits[groups])

    def _in_periods(self, rows: Rows, groups: Codes) -> Codes:
        starts, shares = self.timelines[0].starts, self.recipe.shares
        by_time = periods_of(starts[rows], None, shares)
        if by_time is None:
            parts = f"{self.recipe.noun}s"
            raise self._infeasible(
                f"there are fewer distinct times than {parts}", f"Use finer times, or fewer {parts}."
            )
        whole = periods_of(starts[rows], groups, shares)
        if whole is not None and (
            not self.recipe.drop_conflicts or np.abs(np.bincount(whole) / len(rows) - shares).max() <= SHARE_TOLERANCE
        ):
            codes = self._by_row(rows, whole)
        else:
            stray = group_periods(by_time, groups, shares, self._draws(groups))[groups] != by_time
            if not self.recipe.drop_conflicts:
                raise self._infeasible(
                    "rows that share a key span the places where time could be cut",
                    f"Allow {np.count_nonzero(stray):,} of the {len(rows):,} rows to be set aside (--drop-conflicts), "
                    "or give up either the order in time or a column that is kept whole.",
                )
            codes = self._by_row(rows, by_time)
            self._set_aside(codes, flags_at(rows[stray], len(codes)), "its group lies in another period")

        for split in reversed(range(1, len(shares))):
            if (codes >= split).any():
                start = starts[codes >= split].min().item()
                for timeline in self.timelines:
                    reason = f"its window or the gap reaches into a later {self.recipe.noun}"
                    self._set_aside(codes, timeline.reaching(start) & (codes < split), reason)
        return codes

    def _near_duplicates(self, codes: Codes) -> Iterator[Overlap]:
        for finder in self.finders:
            for (first, earlier), (second, later) in combinations(enumerate(self.recipe.names), 2):
                overlap = finder(SplitPair((earlier, later), codes == first, codes == second))
                if len(overlap.later.rows):
                    yield overlap

    def _unmet_targets(self, codes: Codes, groups: Codes) -> Iterator[str]:
        names, counts = [*map(self.recipe.title, self.recipe.names)], np.bincount(codes[codes >= 0])
        got = counts / counts.sum()
        if np.abs(got - self.recipe.shares).max() > SHARE_TOLERANCE:
            shares = ", ".join(f"{name} {share:.1%}" for name, share in zip(names, got, strict=True))
            why = f"The largest of the {groups.max() + 1:,} groups holds {np.bincount(groups).max():,} of the rows"
            why += ", and time can be cut only between groups and between distinct times." if self.timelines else "."
            yield f"The sizes could not be met: {shares}. {why}"
        for column, labels in self.labels.items():
            used = labels.among(codes >= 0).present
            for code, name in enumerate(names):
                if len(lacking := np.flatnonzero(used & ~labels.among(codes == code).present)):
                    texts = listed(labels.texts(lacking.astype(np.int32)), most=5)
                    yield f"{name} has no row whose {quoted(column)} is {texts}."


def _linking_keys(overlap: Overlap) -> Keys:
    """Give each later row the key of the text that it resembles, which puts the two in one group."""
    earlier = overlap.earlier
    rows, codes = np.concatenate([earlier.rows, overlap.later.rows]), np.concatenate([earlier.codes, overlap.matches])
    return Keys(rows, codes, earlier.names, earlier.size)
