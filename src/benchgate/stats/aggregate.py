"""The interval of an aggregate of parts: percentiles, widened by whatever the parts' own intervals had to add.

Replicates understate some uncertainty: over few clusters, with rare classes, or when a model made no error at all. Each
part's interval allows for that, and an aggregate that ignored it would be surer than its parts.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchgate.arrays import Floats
from benchgate.plan.statistics import Coverage
from benchgate.stats.basis import Basis
from benchgate.stats.convergence import FIRST_REPLICATES
from benchgate.stats.intervals import Interval, Pair, Replicates, percentile
from benchgate.stats.level import criticals
from benchgate.stats.sample import Sample

_NOTABLE_EXCESS = 1.1
_NOTABLE_BIAS = 0.2  # in standard deviations


@dataclass(frozen=True)
class Widening:
    excess: Pair  # added in quadrature to each side
    shift: float  # how far the value would move if the parts' biases were real. One bound allows for that

    def interval(self, basis: Basis, coverage: Coverage, replicates: Replicates) -> Interval:
        plain, value = percentile(replicates, criticals(coverage)), basis.value
        if not any(self.excess) and not self.shift:
            return plain
        lower = min(value - math.hypot(max(0.0, value - plain.lower), self.excess[0]), plain.lower + self.shift)
        upper = max(value + math.hypot(max(0.0, plain.upper - value), self.excess[1]), plain.upper + self.shift)
        return replace(plain, name="widened_percentile", lower=lower, upper=upper).clipped(basis.bounds)


class Aggregate:
    """A function of parts that all have a value."""

    def __init__(self, parts: Sequence[Sample], function: Callable[..., Floats]) -> None:
        self.parts = parts
        self._function = function
        self.values = np.array([part.estimate.value for part in parts], np.float64)
        self.value = float(self.apply([None] * len(parts), 1)[0])

    def apply(self, columns: Sequence[Floats | None], length: int) -> Floats:
        """The function of these columns, with a part's value in place of None."""
        arguments = [
            np.full(length, value) if column is None else column[:length]
            for value, column in zip(self.values, columns, strict=True)
        ]
        result = np.empty(length)
        with np.errstate(all="ignore"):
            result[:] = self._function(*arguments)
        result[np.isinf(result)] = np.nan
        return result

    def effects(self, targets: Floats) -> Floats:
        """How the result moves when one part alone goes to each of its targets, given as (parts, targets)."""
        count, each = targets.shape
        columns = np.repeat(self.values[:, None], count * each, axis=1).reshape(count, count, each)
        columns[np.arange(count), np.arange(count)] = targets
        moved = self.apply(list(columns.reshape(count, -1)), count * each)
        return np.nan_to_num(moved - self.value).reshape(count, each)

    def slopes(self) -> Floats:
        """The result's slope in each part, across that part's interval."""
        ends = np.array([(part.estimate.lower, part.estimate.upper) for part in self.parts], np.float64)
        rise, run = np.diff(self.effects(ends))[:, 0], np.diff(ends)[:, 0]
        return np.divide(rise, run, out=np.zeros(len(run)), where=run > 0)

    def adjusted(self, count: int, coverage: Coverage) -> tuple[Floats, Widening]:
        """The replicates without the parts' resampling biases, which would add up, and how to widen their interval."""
        columns: list[Floats | None] = []
        corrected = []
        for part, value in zip(self.parts, self.values, strict=True):
            first = Replicates(part.replicates[:FIRST_REPLICATES])
            bias = float(first.ordered.mean()) - value if first.sd else 0.0
            if abs(bias) <= _NOTABLE_BIAS * first.sd:
                bias = 0.0
            replicates = np.clip(part.replicates - bias, *part.bounds) if bias else part.replicates
            columns.append(replicates if part.influences else None)
            corrected.append(np.clip([value - bias], *part.bounds) if bias else None)
        shift = float(np.nan_to_num(self.apply(corrected, 1)[0] - self.value))
        return self.apply(columns, count), Widening(self._excess(columns, coverage), shift)

    def _excess(self, columns: Sequence[Floats | None], coverage: Coverage) -> Pair:
        """How far the parts' intervals reach beyond their replicates, as it bears on either side of the result."""
        targets = np.repeat(self.values[:, None], 4, axis=1)
        count = min(FIRST_REPLICATES, *(len(column) for column in columns if column is not None))
        scores = np.zeros((len(self.parts), count))
        for row, (part, column) in enumerate(zip(self.parts, columns, strict=True)):
            if column is not None and (first := Replicates(column[:count])).undefined < count - 1:
                targets[row] = _reaches(part, first, coverage)
                if first.sd:
                    scores[row] = np.nan_to_num((column[:count] - first.ordered.mean()) / first.sd)
        effects = self.effects(targets)
        own, raw = effects[:, :2], effects[:, 2:]
        signs = np.sign(own[:, 1] - own[:, 0])
        sides = []
        for side in (-1, 1):
            wanted, reached = (np.maximum(0, (side * each).max(axis=1)) for each in (own, raw))
            extra = signs * np.sqrt(np.maximum(0, wanted**2 - reached**2))
            # Excesses are as correlated as the replicates are, and independent where those do not vary.
            linked = np.square((extra[:, None] * scores).sum(axis=0)).mean()
            sides.append(math.sqrt(linked + np.square(extra[~scores.any(axis=1)]).sum()))
        return sides[0], sides[1]


def _reaches(part: Sample, replicates: Replicates, coverage: Coverage) -> list[float]:
    """The bounds of the part's own interval at this coverage, and then those of its replicates."""
    estimate = part.before_budget or part.estimate
    value, lower, upper = np.array([estimate.value, estimate.lower, estimate.upper], np.float64).tolist()
    wanted, declared = criticals(coverage), criticals(Coverage(**estimate.coverage))
    raw = percentile(replicates, wanted)
    down, up = (value - lower) * wanted[0] / declared[0], (upper - value) * wanted[1] / declared[1]
    if down <= _NOTABLE_EXCESS * (value - raw.lower) and up <= _NOTABLE_EXCESS * (raw.upper - value):
        return [raw.lower, raw.upper] * 2
    return [max(value - down, part.bounds[0]), min(value + up, part.bounds[1]), raw.lower, raw.upper]
