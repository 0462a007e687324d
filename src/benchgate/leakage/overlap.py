"""Describe what two splits have in common, and find the keys that they share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchgate.arrays import Codes, Floats
from benchgate.core.errors import EXAMPLES_SHOWN
from benchgate.leakage.keys import Keys
from benchgate.leakage.splitting import SplitPair
from benchgate.tables.arrow import sort_order, take

_LONGEST_EXAMPLE = 200


@dataclass(frozen=True, kw_only=True)
class Overlap:
    later: Keys  # the affected rows, with the keys that affect them
    earlier: Keys  # the rows that they overlap with
    matches: Codes  # for each entry of `later`, the key of `earlier` that it overlaps with
    empty_rows: int
    is_comparable: bool  # false if one of the splits has no key at all
    similarity: Floats | None = None  # for each entry of `later`
    boundary_rows: int = 0
    remark: str = ""

    @property
    def examples(self) -> tuple[str, ...]:
        """Return the keys that affect the most rows."""
        codes, counts = np.unique(self.later.codes, return_counts=True)
        alphabetical = sort_order(take(self.later.names, codes))
        chosen = alphabetical[np.argsort(-counts[alphabetical], kind="stable")[:EXAMPLES_SHOWN]]
        return tuple(map(shortened, self.later.texts(codes[chosen])))


def shortened(example: str) -> str:
    return example if len(example) <= _LONGEST_EXAMPLE else example[:_LONGEST_EXAMPLE] + "…"


# Compares two splits. The column is read once, when the finder is made.
Finder = Callable[[SplitPair], Overlap]


def shared_keys(keys: Keys, pair: SplitPair) -> Overlap:
    earlier, later = keys.among(pair.earlier), keys.among(pair.later)
    shared = earlier.present & later.present
    affected = later.only(shared)
    return Overlap(
        later=affected,
        earlier=earlier.only(shared),
        matches=affected.codes,
        empty_rows=pair.size((pair.earlier | pair.later) & ~keys.keyed),
        is_comparable=bool(len(earlier.rows) and len(later.rows)),
    )
