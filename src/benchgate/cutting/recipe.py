"""What a cut of a table must achieve, and what it came to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from benchgate.arrays import Codes, Rows
from benchgate.plan.leakage import Leakage
from benchgate.tables.arrow import strings, take

SET_ASIDE = -1
SHARE_TOLERANCE = 0.03


@dataclass(frozen=True, kw_only=True)
class Recipe:
    leakage: Leakage = field(default_factory=Leakage)
    # From the earliest split to the latest, in any unit.
    sizes: Mapping[str, float] = field(default_factory=lambda: {"train": 70, "val": 10, "test": 20})
    seed: int = 0
    stratify: tuple[str, ...] = ()
    keep_rare: bool = False  # labels that are in fewer groups than there are splits are not set aside
    drop_conflicts: bool = False  # rows that keep a group from lying in one period may be set aside

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.sizes)

    @property
    def shares(self) -> list[float]:
        return [size / sum(self.sizes.values()) for size in self.sizes.values()]


@dataclass(frozen=True)
class Cut:
    names: tuple[str, ...]
    codes: Codes  # for each row, its split or SET_ASIDE
    groups: int
    set_aside: dict[str, Rows]  # by reason
    rare_labels: dict[str, list[str]]  # by column
    warnings: tuple[str, ...]  # what was asked for and could not be had

    @property
    def column(self) -> pa.Array:
        """Each row's split by name; null where it is set aside."""
        return take(strings(self.names), self.codes)

    @property
    def counts(self) -> dict[str, int]:
        return {name: int(np.count_nonzero(self.codes == code)) for code, name in enumerate(self.names)}
