"""Find and estimate the quantity that a gate is about."""

from benchgate.core.errors import listed, quoted
from benchgate.plan import Gate, Plan, Task, split_name
from benchgate.plan.release import AGGREGATES
from benchgate.scoring.aggregate.gap import Gap
from benchgate.scoring.aggregate.normalised import UnavailableError, defined_sample, ood_avg
from benchgate.scoring.aggregate.quality import Quality, weights_of
from benchgate.scoring.samples import SampleKey, TaskSamples, settings_of, under
from benchgate.stats.difference import difference, difference_in_distance
from benchgate.stats.estimate import Estimate
from benchgate.stats.sample import Sample, exact_sample


class Subject:
    """A task's metric or an aggregate, on its own or less that of a rival model."""

    def __init__(self, plan: Plan, samples: TaskSamples, gate: Gate) -> None:
        self.plan, self.samples, self.gate = plan, samples, gate
        self.gap_of = {f"{task.id}.gap": task for task in plan.tasks}.get(gate.metric)
        is_metric = gate.metric not in AGGREGATES and self.gap_of is None
        self.name = plan.full_name(gate.metric) if is_metric else gate.metric
        self.task: Task | None = plan.metrics[self.name][0] if is_metric else self.gap_of
        self.info = plan.metrics[self.name][1].info if is_metric else None
        self.rival_condition = plan.rival_condition(gate)
        self.rival = plan.baseline.id if gate.versus == "baseline" and plan.baseline else gate.versus

    @property
    def by_distance(self) -> bool:
        """Tell whether a margin is on the distance from an ideal value, as for a bias, and not on the value."""
        return bool(self.info and self.info.signed and self.gate.margin is not None and not self.gate.equivalent)

    @property
    def higher_is_better(self) -> bool:
        return self.info.higher_is_better and not self.by_distance if self.info else self.name in ("Q", "ood_avg")

    @property
    def can_plan(self) -> bool:
        """Tell whether the limits keep their meaning as items are added. Where σ is a standard error, Q's do not."""
        if self.rival and not (self.gate.margin or self.gate.min or self.gate.max):
            return True  # only the sign is in question
        declared = set(map(self.plan.full_name, self.plan.scales))
        return self.name != "Q" or all(name in declared for name, weight in weights_of(self.plan).items() if weight)

    def words(self) -> str:
        words = self.name + "".join(f" where {column} = {value}" for column, value in self.gate.slice.items())
        words += f" on {self.gate.split}" if self.gate.split else ""
        return words + (f" under {self.gate.condition}" if self.gate.condition else "")

    def quantity(self) -> str:
        return f"{self.words()} minus that of {self.rival}" if self.rival else self.words()

    def estimate(self, model: str) -> Estimate:
        own = self._sample(model, self.gate.condition)
        if self.rival is None:
            return own.estimate
        low, high = own.bounds
        if self.gate.margin and self.gate.margin >= high - low > 0:
            raise UnavailableError(
                f"every model would pass, as its values lie from {low:g} to {high:g}. A margin is in that unit, "
                f"in which 1% of the range is {(high - low) / 100:g}"
            )
        if self.rival == model:
            nothing = Estimate(value=0.0, n=own.estimate.n, groups=own.estimate.groups, coverage=own.estimate.coverage)
            return exact_sample(nothing, own.bounds).estimate
        rival = (model, self.rival) if self.rival_condition else (self.rival, self.gate.condition)
        other, settings = self._sample(*rival), settings_of(self.plan, self.task)
        if self.info and self.by_distance:
            return difference_in_distance(own, other, self.info.ideal, settings)
        return difference(own, other, settings).estimate

    def require_spread(self, estimate: Estimate) -> None:
        """Refuse a difference whose interval has no width only because these items happen not to vary."""
        is_flat = self.rival and estimate.interval != "exact" and estimate.lower == estimate.upper
        if is_flat and (self.name != "Q" or not estimate.value):  # a saturated Q is flat however the items vary
            raise UnavailableError(
                "the difference is the same in every resample, so these items cannot show how far it may vary"
            )

    def _sample(self, model: str, condition: str | None) -> Sample:
        if self.task and condition:
            known = {key.condition for key in self.samples[self.task.id] if key.model == model}
            if known and condition not in {self.task.primary_condition, *known}:
                raise UnavailableError(f"{model} was not run under {quoted(condition)}")
        samples = under(self.plan, self.samples, condition)
        if self.name == "Q":
            return Quality(self.plan, samples, model).overall()
        if self.name == "ood_avg":
            return ood_avg(self.plan, samples, model)
        if self.name in self.plan.metrics:
            return self._metric_sample(samples, model)
        gap = Gap.of(self.plan, samples, model, [self.gap_of] if self.gap_of else self.plan.tasks)
        if gap.clipping:
            raise UnavailableError(f"{gap.clipping}, which distorts the gap")
        return gap.sample

    def _metric_sample(self, samples: TaskSamples, model: str) -> Sample:
        task, spec = self.plan.metrics[self.name]
        split = split_name(self.gate.split or task.split)
        if split not in task.scored_splits:
            split = task.scored_splits[-1]  # `real` stands for the real split, whatever its name
        part = next(iter(self.gate.slice.items()), ())
        known = [key.part for key in samples[task.id] if key.split == split]
        if part and part not in known:
            values = dict.fromkeys(other[1] for other in known if other[:1] == part[:1])
            raise UnavailableError(f"no scored row has {part[0]} = {quoted(part[1])}; there are {listed(values)}")
        return defined_sample(samples, task, SampleKey(split, model, spec.key, part))[0]
