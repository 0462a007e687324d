"""Double the replicates until more of them would no longer move the bounds."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from benchgate.arrays import Floats
from benchgate.plan.statistics import Bootstrap, Coverage
from benchgate.stats.distributions import normal_critical, normal_density, tails
from benchgate.stats.estimate import TracePoint
from benchgate.stats.intervals import ROUNDING, ConfidenceInterval, Pair, Replicates

FIRST_REPLICATES = 2_000
MOST_UNDEFINED = 0.05


def schedule(bootstrap: Bootstrap, available: float = math.inf) -> list[int]:
    """List the numbers of replicates at which convergence is tested."""
    last = int(min(bootstrap.replicates or bootstrap.max_replicates, available))
    if bootstrap.replicates:
        return [last]
    doublings = max(0, math.ceil(math.log2(last / FIRST_REPLICATES)))
    return [*(FIRST_REPLICATES << step for step in range(doublings)), last]


def replicates_needed(coverage: Coverage, tolerance: float) -> float:
    """Estimate how many normally distributed replicates percentile bounds need to converge."""
    tail = min(tails(coverage)) if coverage.mode == "quantile" else 0.025  # aggregates may be in another mode
    z = normal_critical(tail)
    return tail * (1 - tail) / max(normal_density(z) * 2 * z * tolerance, 1e-100) ** 2


@dataclass
class Convergence:
    """Track one interval as replicates are added. No other statistic can change where it stops."""

    compute: Callable[[Replicates], ConfidenceInterval]
    tolerance: float
    logit_range: Pair | None = None  # also accept bounds that have settled on the logit scale of this range
    trace: list[TracePoint] = field(default_factory=list)
    interval: ConfidenceInterval | None = None  # None if too many replicates were undefined
    replicates: Replicates | None = None
    converged: bool = False

    @property
    def finished(self) -> bool:
        return self.converged or (self.replicates is not None and self.interval is None)

    def update(self, values: Floats) -> None:
        self.replicates = replicates = Replicates(values)
        if replicates.undefined > MOST_UNDEFINED * replicates.drawn:
            self.interval = None
            return
        self.interval = interval = self.compute(replicates)
        self.trace.append(TracePoint(replicates.drawn, interval.lower, interval.upper, max(interval.errors)))
        self.converged = all(
            error
            <= max(self.tolerance * self._width_at(bound, interval, replicates.at(0)), step, ROUNDING * abs(bound))
            for bound, error, step in zip(
                (interval.lower, interval.upper), interval.errors, interval.steps, strict=True
            )
        )

    def run(self, values: Floats, counts: Iterable[int]) -> None:
        """Take ever more of the values, until the bounds converge or the counts run out."""
        for count in counts:
            if not self.finished:
                self.update(values[:count])

    def extended_trace(self, values: Floats) -> list[TracePoint]:
        """Return the trace preceded by the intervals at a few smaller counts, so that a figure has a line to draw."""
        if not self.trace:
            return []
        early = Convergence(self.compute, self.tolerance)
        for halvings in (3, 2, 1):
            if (count := self.trace[0].replicates >> halvings) >= 100:
                early.update(values[:count])
        return early.trace + self.trace

    def _width_at(self, bound: float, interval: ConfidenceInterval, median: float) -> float:
        """Return the interval's width, or the equivalent at this bound of its logit-scale width if that is more."""
        width = interval.upper - interval.lower
        low, high = self.logit_range or (-math.inf, math.inf)
        if not -math.inf < low < min(bound, median) <= max(bound, median) < high < math.inf:
            return width
        reach = abs(math.log((bound - low) / (median - low)) - math.log((high - bound) / (high - median)))
        return max(width, 2 * reach * (bound - low) * (high - bound) / (high - low))
