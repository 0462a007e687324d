"""Put rows in rank order."""

import math
from collections.abc import Callable, Iterator, Sequence

from benchgate.board.store.records import LeaderboardRow

# (0.7 + 0.9) / 2 and (0.8 + 0.8) / 2 differ in their last bit, and that must not decide a rank.
_ROUNDING_ERROR = 1e-12
_POINTS = 100


def in_rank_order(rows: Sequence[LeaderboardRow], *, absolute_gap: bool = False) -> list[LeaderboardRow]:
    """Sort by OOD-avg, then the smaller gap, the earlier time and the bundle's hash. Missing values come last."""

    def shortfall(row: LeaderboardRow) -> float:
        return math.inf if row.ood_avg.value is None else -row.ood_avg.value

    def gap(row: LeaderboardRow) -> float:
        if row.sim_real_gap is None or row.sim_real_gap.value is None:
            return math.inf
        return (abs(row.sim_real_gap.value) if absolute_gap else row.sim_real_gap.value) / _POINTS

    return [
        row
        for same_average in _ties(rows, shortfall)
        for same_gap in _ties(same_average, gap)
        for row in sorted(same_gap, key=lambda row: (row.timestamp, row.manifest.bundle_hash))
    ]


def _ties(rows: Sequence[LeaderboardRow], key: Callable[[LeaderboardRow], float]) -> Iterator[list[LeaderboardRow]]:
    """Group equal keys in rising order. Rounding each key would split a tie on a rounding boundary."""
    group: list[LeaderboardRow] = []
    for row in sorted(rows, key=key):
        if group and key(row) - key(group[-1]) > _ROUNDING_ERROR:
            yield group
            group = []
        group.append(row)
    yield group
