"""Release gates: each passes, fails, or cannot be evaluated."""

from dataclasses import replace
from typing import Any

import numpy as np

from benchgate.core.errors import listed, quoted
from benchgate.plan import Gate, Plan, Task, split_name
from benchgate.plan.release import AGGREGATES
from benchgate.scoring.aggregate.gap import Gap
from benchgate.scoring.aggregate.normalised import UnavailableError, defined_sample, ood_avg
from benchgate.scoring.aggregate.quality import Quality, weights_of
from benchgate.scoring.decision.outcome import Claim, at_least, judge
from benchgate.scoring.results import GateResult
from benchgate.scoring.samples import SampleKey, TaskSamples, settings_of
from benchgate.stats.difference import contrast, difference
from benchgate.stats.estimate import Estimate
from benchgate.stats.sample import Sample, exact_sample

_BOUND_WORDS = {"value": "{}", "lower": "lower bound of {}", "upper": "upper bound of {}", "abs_plus_u": "abs({}) + U"}
_MONTE_CARLO_ERRORS = 2


def check_gate(plan: Plan, samples: TaskSamples, model: str, declared: Gate) -> GateResult:
    subject = _Subject(plan, samples, declared)
    gate = subject.with_limits()
    result = GateResult(
        name=subject.condition(),
        metric=subject.name,
        bound=gate.bound,
        min=gate.min,
        max=gate.max,
        slice=dict(gate.slice),
        split=gate.split,
        versus=subject.rival,
        margin=gate.margin,
        equivalent=gate.equivalent,
        status="not_evaluable",
        outcome=None if gate.bound == "value" else "undecided",
        observed=None,
    )
    try:
        estimate = subject.estimate(model)
        if gate.equivalent and abs(estimate.upper or 0.0) > abs(estimate.lower or 0.0):
            gate = gate.model_copy(update={"bound": "upper"})
        result = replace(result, bound=gate.bound, estimate=estimate)
        observed = _observed(estimate, gate.bound)
        if gate.bound != "value":
            subject.require_spread(estimate)
    except UnavailableError as error:
        return replace(result, reason=str(error))
    passed = (gate.min is None or at_least(observed, gate.min)) and (gate.max is None or at_least(gate.max, observed))
    warnings = _could_flip(gate, estimate, observed)
    result = replace(result, status="passed" if passed else "failed", observed=observed, warnings=warnings)
    if gate.bound == "value":
        return result
    return replace(result, **vars(judge(subject.claim(model), estimate, passed=passed, can_plan=subject.can_plan)))


class _Subject:
    """The quantity that a gate is about."""

    def __init__(self, plan: Plan, samples: TaskSamples, gate: Gate) -> None:
        self.plan, self.samples, self.gate = plan, samples, gate
        self.gap_of = {f"{task.id}.gap": task for task in plan.tasks}.get(gate.metric)
        is_metric = gate.metric not in AGGREGATES and self.gap_of is None
        self.name = plan.full_name(gate.metric) if is_metric else gate.metric
        self.task: Task | None = plan.metrics[self.name][0] if is_metric else self.gap_of
        self.rival = plan.baseline.id if gate.versus == "baseline" and plan.baseline else gate.versus

    def merit(self, value: Any) -> Any:
        if self.name in self.plan.metrics:
            return self.plan.metrics[self.name][1].info.merit(value)
        return value if self.name in ("Q", "ood_avg") else -value

    @property
    def by_distance(self) -> bool:
        """Tell whether a margin is on the distance from an ideal value, as for a bias, and not on the value."""
        is_signed = self.name in self.plan.metrics and self.plan.metrics[self.name][1].info.signed
        return is_signed and self.gate.margin is not None and not self.gate.equivalent

    @property
    def can_plan(self) -> bool:
        """Tell whether the quantity keeps its meaning as items are added. Q does not, if a σ is a standard error."""
        declared = set(map(self.plan.full_name, self.plan.scales))
        return self.name != "Q" or all(name in declared for name, weight in weights_of(self.plan).items() if weight)

    def with_limits(self) -> Gate:
        """Spell a margin out as a bound and its limits."""
        margin = self.gate.margin
        if margin is None:
            return self.gate
        if self.gate.equivalent:
            return self.gate.model_copy(update={"bound": "lower", "min": -margin, "max": margin})
        if self.by_distance or self.merit(1.0) < self.merit(0.0):
            return self.gate.model_copy(update={"bound": "upper", "max": margin})
        return self.gate.model_copy(update={"bound": "lower", "min": 0.0 - margin})

    def words(self) -> str:
        words = self.name + "".join(f" where {column} = {value}" for column, value in self.gate.slice.items())
        return words + (f" on {self.gate.split}" if self.gate.split else "")

    def quantity(self) -> str:
        return f"{self.words()} minus that of {self.rival}" if self.rival else self.words()

    def condition(self) -> str:
        if self.gate.margin is None:
            return _condition(self.gate, self.quantity())
        return f"{self.words()} is {self._margin_words()[0]} that of {self.rival}"

    def claim(self, model: str) -> Claim:
        gate = self.with_limits()
        if gate.margin is not None:
            holds, fails = (f"is {words} {self.rival} on {self.words()}" for words in self._margin_words())
            quantity = "its distance from the ideal" if self.by_distance else "its value"
            return Claim(model, holds, fails, gate.min, gate.max, f"{quantity} minus {self.rival}'s")
        low, high = gate.min, gate.max
        if gate.bound == "abs_plus_u" and high is not None:
            low = -high
        if low is None or high is None:
            words = ("at most", "above", high) if low is None else ("at least", "below", low)
            return Claim(self.quantity(), f"is {words[0]} {words[2]:.12g}", f"is {words[1]} {words[2]:.12g}", low, high)
        span = f"between {low:.12g} and {high:.12g}"
        return Claim(self.quantity(), f"is {span}", f"is not {span}", low, high)

    def _margin_words(self) -> tuple[str, str]:
        size = f"{self.gate.margin:.12g}"
        if self.gate.equivalent:
            return f"within {size} of", f"further than {size} from"
        if not self.gate.margin:
            return "no worse than", "worse than"
        return f"at most {size} worse than", f"more than {size} worse than"

    def estimate(self, model: str) -> Estimate:
        own = self._sample(model)
        if self.rival is None:
            return own.estimate
        if self.rival == model:
            nothing = Estimate(value=0.0, n=own.estimate.n, groups=own.estimate.groups, coverage=own.estimate.coverage)
            return exact_sample(nothing, own.bounds).estimate
        other, settings = self._sample(self.rival), settings_of(self.plan, self.task)
        between = difference(own, other, settings).estimate
        if not self.by_distance:
            return between
        return self._in_distance(between, contrast(own, other, np.add, settings).estimate)

    def _in_distance(self, difference: Estimate, total: Estimate) -> Estimate:
        """Bound |a| − |b| through the intervals of a − b and a + b, since its own replicates mislead near zero."""

        def worse_by(gap: Any, both: Any) -> Any:
            return self.merit((both - gap) / 2) - self.merit((both + gap) / 2)

        if difference.lower is None or total.lower is None:
            return replace(difference, value=None, lower=None, upper=None, reason=difference.reason or total.reason)
        gaps, totals = (np.array([each.lower, each.upper], np.float64) for each in (difference, total))
        corners, value = worse_by(gaps[:, None], totals), float(worse_by(difference.value, total.value))
        return replace(difference, value=value, lower=float(corners.min()), upper=float(corners.max()))

    def require_spread(self, estimate: Estimate) -> None:
        """Refuse a difference whose interval has no width only because these items happen not to vary."""
        is_flat = self.rival and estimate.interval != "exact" and estimate.lower == estimate.upper
        if is_flat and (self.name != "Q" or not estimate.value):  # a saturated Q is flat however the items vary
            raise UnavailableError(
                "the difference is the same in every resample, so these items cannot show how far it may vary"
            )

    def _sample(self, model: str) -> Sample:
        if self.name == "Q":
            return Quality(self.plan, self.samples, model).overall()
        if self.name == "ood_avg":
            return ood_avg(self.plan, self.samples, model)
        if self.name in self.plan.metrics:
            return self._metric_sample(model)
        gap = Gap.of(self.plan, self.samples, model, [self.gap_of] if self.gap_of else self.plan.tasks)
        if gap.clipping:
            raise UnavailableError(f"{gap.clipping}, which distorts the gap")
        return gap.sample

    def _metric_sample(self, model: str) -> Sample:
        task, spec = self.plan.metrics[self.name]
        split = split_name(self.gate.split or task.split)
        if split not in task.scored_splits:
            split = task.scored_splits[-1]  # `real` stands for the real split, whatever its name
        part = next(iter(self.gate.slice.items()), ())
        known = [key.part for key in self.samples[task.id] if key.split == split]
        if part and part not in known:
            values = dict.fromkeys(other[1] for other in known if other[:1] == part[:1])
            raise UnavailableError(f"no scored row has {part[0]} = {quoted(part[1])}; there are {listed(values)}")
        return defined_sample(self.samples, task, SampleKey(split, model, spec.key, part))[0]


def _observed(estimate: Estimate, bound: str) -> float:
    value, lower, upper = estimate.value, estimate.lower, estimate.upper
    if value is not None and bound == "value":
        return value
    if value is None or lower is None or upper is None:
        raise UnavailableError(f"it has no interval: {estimate.reason}")
    if bound != "abs_plus_u":
        return lower if bound == "lower" else upper
    if estimate.coverage["mode"] == "k" and estimate.se is not None:
        return abs(value) + float(estimate.coverage["k"]) * estimate.se
    return abs(value) + max(value - lower, upper - value)


def _condition(gate: Gate, subject: str) -> str:
    quantity = _BOUND_WORDS[gate.bound].format(subject)
    if gate.min is None or gate.max is None:
        return f"{quantity} ≤ {gate.max:.12g}" if gate.min is None else f"{quantity} ≥ {gate.min:.12g}"
    if gate.min == gate.max:
        return f"{quantity} = {gate.min:.12g}"
    return f"{gate.min:.12g} ≤ {quantity} ≤ {gate.max:.12g}"


def _could_flip(gate: Gate, estimate: Estimate | None, observed: float | None) -> list[str]:
    if gate.bound == "value" or observed is None or estimate is None or not estimate.mc_error:
        return []
    margin = min(abs(observed - limit) for limit in (gate.min, gate.max) if limit is not None)
    if margin > _MONTE_CARLO_ERRORS * estimate.mc_error:
        return []
    return [
        f"Another seed could flip this gate: its margin is {margin:.2g} and the bound's Monte Carlo error is "
        f"{estimate.mc_error:.2g}. Raise `bootstrap.replicates`."
    ]
