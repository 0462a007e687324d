"""Measure the sim-to-real gap: 100 · (normalised synthetic − normalised real), with its stability and status."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from benchgate.arrays import Floats
from benchgate.plan import Plan, Task
from benchgate.scoring.aggregate.normalised import Side, UnavailableError, mean_normalised, normalised_sample, side_of
from benchgate.scoring.results import GapVerdict
from benchgate.scoring.samples import TaskSamples, settings_of
from benchgate.stats.combine import Additive, combine
from benchgate.stats.estimate import Estimate
from benchgate.stats.sample import Sample

POINTS = 100.0


@dataclass(frozen=True)
class Gap:
    """One model's gap on one task, or its mean over several."""

    plan: Plan
    synthetic: list[Side]
    real: list[Side]

    @classmethod
    def of(cls, plan: Plan, samples: TaskSamples, model: str, tasks: Sequence[Task]) -> "Gap":
        pairs = [(task, task.real_split) for task in tasks if task.real_split]
        if not pairs:
            raise UnavailableError("no task has a `real_split`")
        synthetic = [side_of(samples, task, model, task.split) for task, _ in pairs]
        return cls(plan, synthetic, [side_of(samples, task, model, split) for task, split in pairs])

    @property
    def _only_task(self) -> Task | None:
        return self.real[0].task if len(self.real) == 1 else None

    @cached_property
    def sample(self) -> Sample:
        count, sides = len(self.synthetic), (*self.synthetic, *self.real)

        def gap(*values: Floats) -> Floats:
            return POINTS * (
                mean_normalised(self.synthetic, values[:count]) - mean_normalised(self.real, values[count:])
            )

        def term(at: int, values: Floats) -> Floats:
            return (POINTS if at < count else -POINTS) * sides[at].normalised(values) / count

        parts, function = [side.sample for side in sides], Additive(gap, term)
        return combine(parts, function, settings_of(self.plan, self._only_task), bounds=(-POINTS, POINTS), paired=False)

    @cached_property
    def sides(self) -> tuple[Estimate, Estimate]:
        synthetic, real = (
            normalised_sample(self.plan, sides, self._only_task) for sides in (self.synthetic, self.real)
        )
        return synthetic.estimate, real.estimate

    @property
    def clipping(self) -> str | None:
        return next(filter(None, (side.clipping for side in (*self.synthetic, *self.real))), None)

    def verdict(self) -> GapVerdict:
        gap, threshold = self.sample.estimate, self.plan.gap_threshold
        if gap.lower is None or gap.upper is None:
            reason = f"the gap has no interval: {gap.reason}"
            return GapVerdict(gap=gap, status="inconclusive", stable=False, reason=reason)
        half_width = (gap.upper - gap.lower) / 2
        stable = half_width < threshold
        if self.clipping:
            return GapVerdict(gap=gap, status="inconclusive", stable=stable, reason=self.clipping)
        if gap.lower > threshold:
            needed = None if stable else self._captures_needed(half_width)
            return GapVerdict(gap=gap, status="exceeds", stable=stable, captures_needed=needed)
        if not stable:
            needed = self._captures_needed(half_width)
            remedy = (
                f"about {needed:,} real captures would make it stable"
                if needed
                else "the synthetic side alone prevents stability, however many real captures there are"
            )
            reason = f"the half-width of {half_width:.3g} points is not below the threshold of {threshold:g}; {remedy}"
            return GapVerdict(gap=gap, status="inconclusive", stable=False, reason=reason, captures_needed=needed)
        if gap.lower <= threshold <= gap.upper:
            reason = f"the interval includes the threshold of {threshold:g} points"
            return GapVerdict(gap=gap, status="inconclusive", stable=True, reason=reason)
        return GapVerdict(gap=gap, status="within", stable=True)

    def _captures_needed(self, half_width: float) -> int | None:
        """Estimate how many real captures would make the interval narrow enough.

        The squared half-width is shared between the sides as their variances are; the real share falls as 1/n.
        """
        synthetic, real = self.sides
        variances = [(side.se or 0.0) ** 2 for side in (synthetic, real)]
        real_share = variances[1] / sum(variances) if sum(variances) else real.n**-1 / (real.n**-1 + synthetic.n**-1)
        room = self.plan.gap_threshold**2 - (1 - real_share) * half_width**2
        return math.floor(real.n * real_share * half_width**2 / room) + 1 if room > 0 else None
