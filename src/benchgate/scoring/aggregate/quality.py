"""Map metrics to scores: z against the baseline, q = 1 / (1 + exp(a·z + b)), and Q, their weighted mean."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from benchgate.arrays import Floats
from benchgate.plan import MetricSpec, Plan, Task
from benchgate.scoring.aggregate.normalised import UnavailableError, defined_sample
from benchgate.scoring.results import MappedEstimate
from benchgate.scoring.samples import SampleKey, TaskSamples, absent, settings_of
from benchgate.stats.combine import Additive, combine
from benchgate.stats.difference import difference, difference_in_distance
from benchgate.stats.distributions import criticals
from benchgate.stats.estimate import Estimate
from benchgate.stats.sample import Sample
from benchgate.stats.scheme import Settings


def weights_of(plan: Plan) -> dict[str, float]:
    if plan.weights:
        return {plan.full_name(reference): weight for reference, weight in plan.weights.items()}
    return {f"{task.id}.{task.primary.key}": 1 / len(plan.tasks) for task in plan.tasks}


def q_of(plan: Plan, z: Floats) -> Floats:
    with np.errstate(over="ignore"):
        q: Floats = 1 / (1 + np.exp(plan.sigmoid.a * z + plan.sigmoid.b))
    return q


def baseline_quality(plan: Plan) -> float:
    """Return the baseline's Q, whose z is 0 on every metric."""
    return float(q_of(plan, np.zeros(1))[0])


@dataclass(frozen=True)
class _Pair:
    """One metric of a model and of the baseline."""

    spec: MetricSpec
    model: Sample
    baseline: Sample
    scale: float | None

    def gain(self, model: Floats, baseline: Floats) -> Floats:
        gain: Floats = self.spec.info.merit(model) - self.spec.info.merit(baseline)
        return gain

    def estimated_gain(self, settings: Settings) -> Estimate:
        if self.spec.info.signed:
            return difference_in_distance(self.baseline, self.model, self.spec.info.ideal, settings)
        a, b = (self.model, self.baseline) if self.spec.info.higher_is_better else (self.baseline, self.model)
        return difference(a, b, settings).estimate

    def samples(self, settings: Settings) -> tuple[Sample, Sample]:
        """Return both samples, with replicates that reach as far as the interval of their difference.

        Replicates lack a design's further terms, and the sigmoid bends too much for a standard error to restore them.
        """
        pair = self.model, self.baseline
        count = min(len(sample.replicates) for sample in pair)
        if not count or not any(each.terms for sample in pair for each in sample.influences.values()):
            return pair
        gain = difference(*pair, settings).estimate
        sd = float(np.nanstd(self.model.replicates[:count] - self.baseline.replicates[:count]))
        if gain.lower is None or gain.upper is None or not sd:
            return pair
        extra = max(0.0, (gain.upper - gain.lower) / (sum(criticals(settings.coverage)) * sd) - 1)
        model, baseline = (
            replace(each, replicates=each.replicates + extra * (each.replicates - np.nanmean(each.replicates)))
            for each in pair
        )
        return model, baseline

    def z(self, model: Floats, baseline: Floats) -> Floats:
        """Below zero is better. At σ = 0 this is the limit: zero for no difference, and else infinite."""
        gain = self.gain(model, baseline)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(gain == 0, 0.0, -gain / np.float64(self.scale))


@dataclass(frozen=True)
class Quality:
    """One model's standing against the baseline."""

    plan: Plan
    samples: TaskSamples
    model: str

    @cached_property
    def _declared_scales(self) -> dict[str, float]:
        return {self.plan.full_name(reference): scale for reference, scale in self.plan.scales.items()}

    def _sample(self, task: Task, spec: MetricSpec, model: str) -> Sample:
        return defined_sample(self.samples, task, SampleKey(task.split, model, spec.key))[0]

    def _pair(self, name: str) -> _Pair:
        if self.plan.baseline is None:
            raise UnavailableError("the plan has no baseline")
        task, spec = self.plan.metrics[name]
        model, baseline = self._sample(task, spec, self.model), self._sample(task, spec, self.plan.baseline.id)
        return _Pair(spec, model, baseline, self._declared_scales.get(name, baseline.estimate.se))

    def mapped(self, name: str) -> MappedEstimate:
        task, spec = self.plan.metrics[name]
        own = self.samples[task.id].get(SampleKey(task.split, self.model, spec.key))
        estimate = own.estimate if own else absent(self.plan, f"{self.model} has no predictions for this task", task)
        try:
            pair = self._pair(name)
        except UnavailableError:
            return MappedEstimate(**vars(estimate), z=None, q=None, scale=None, scale_source=None, gain=None)
        gain = pair.estimated_gain(settings_of(self.plan, task))
        if pair.scale is None:
            return MappedEstimate(**vars(estimate), z=None, q=None, scale=None, scale_source=None, gain=gain)
        z = pair.z(np.array([pair.model.estimate.value]), np.array([pair.baseline.estimate.value]))
        return MappedEstimate(
            **vars(estimate),
            z=float(z[0]) if np.isfinite(z[0]) else None,
            q=float(q_of(self.plan, z)[0]),
            scale=pair.scale,
            scale_source="plan" if name in self._declared_scales else "standard_error",
            gain=gain,
        )

    def overall(self) -> Sample:
        """Q. A missing result leaves it undefined: weights are never spread over the rest."""
        weights = {name: weight for name, weight in weights_of(self.plan).items() if weight}
        pairs = {name: self._pair(name) for name in weights}
        for name, pair in pairs.items():
            if pair.scale is None:
                raise UnavailableError(f"the baseline's {name} has no standard error, so it needs an entry in `scales`")
        base, total, names = baseline_quality(self.plan), sum(weights.values()), list(pairs)

        def departure(at: int, model: Floats, baseline: Floats) -> Floats:
            return weights[names[at]] * (q_of(self.plan, pairs[names[at]].z(model, baseline)) - base)

        def quality(*values: Floats) -> Floats:
            # Summed as departures from the baseline's q, so that a model equal to it gets exactly its Q.
            departures = list(map(departure, range(len(names)), values[::2], values[1::2]))
            result: Floats = base + np.sum(departures, axis=0) / total
            return result

        parts = [sample for pair in pairs.values() for sample in pair.samples(settings_of(self.plan))]
        function = Additive(quality, lambda at, *values: departure(at, *values) / total, width=2)
        return combine(parts, function, settings_of(self.plan), bounds=(0.0, 1.0), paired=True)
