"""Release gates: each passes, fails, or cannot be evaluated."""

import math

from benchgate.core.errors import listed, quoted
from benchgate.plan import Gate, Plan, Task, split_name
from benchgate.plan.release import AGGREGATES
from benchgate.scoring.aggregate.gap import Gap
from benchgate.scoring.aggregate.normalised import UnavailableError, defined_sample, ood_avg
from benchgate.scoring.aggregate.quality import Quality
from benchgate.scoring.results import GateResult
from benchgate.scoring.samples import SampleKey, TaskSamples, settings_of
from benchgate.stats.combine import combine
from benchgate.stats.estimate import Estimate
from benchgate.stats.sample import Sample

_BOUND_WORDS = {"value": "{}", "lower": "lower bound of {}", "upper": "upper bound of {}", "abs_plus_u": "abs({}) + U"}
_ROUNDING = 1e-12
_MONTE_CARLO_ERRORS = 2


def at_least(observed: float, limit: float) -> bool:
    """Compare with a limit, so that rounding in the last digits does not fail a value that meets it exactly."""
    return observed >= limit or math.isclose(observed, limit, rel_tol=_ROUNDING)


def check_gate(plan: Plan, samples: TaskSamples, model: str, gate: Gate) -> GateResult:
    subject = _Subject(plan, samples, gate)
    estimate, observed, reason = None, None, None
    try:
        estimate = subject.estimate(model)
        observed = _observed(estimate, gate.bound)
    except UnavailableError as error:
        reason = str(error)
    passed = observed is not None and (
        (gate.min is None or at_least(observed, gate.min)) and (gate.max is None or at_least(gate.max, observed))
    )
    return GateResult(
        name=_condition(gate, subject.words()),
        metric=subject.name,
        bound=gate.bound,
        min=gate.min,
        max=gate.max,
        slice=dict(gate.slice),
        split=gate.split,
        versus=subject.rival,
        status="not_evaluable" if observed is None else "passed" if passed else "failed",
        observed=observed,
        estimate=estimate,
        reason=reason,
        warnings=_could_flip(gate, estimate, observed),
    )


class _Subject:
    """The quantity that a gate is about."""

    def __init__(self, plan: Plan, samples: TaskSamples, gate: Gate) -> None:
        self.plan, self.samples, self.gate = plan, samples, gate
        self.gap_of = {f"{task.id}.gap": task for task in plan.tasks}.get(gate.metric)
        is_metric = gate.metric not in AGGREGATES and self.gap_of is None
        self.name = plan.full_name(gate.metric) if is_metric else gate.metric
        self.task: Task | None = plan.metrics[self.name][0] if is_metric else self.gap_of
        self.rival = plan.baseline.id if gate.versus == "baseline" and plan.baseline else gate.versus

    def words(self) -> str:
        words = self.name + "".join(f" where {column} = {value}" for column, value in self.gate.slice.items())
        words += f" on {self.gate.split}" if self.gate.split else ""
        return f"{words} minus that of {self.rival}" if self.rival else words

    def estimate(self, model: str) -> Estimate:
        if self.rival is None:
            return self._sample(model).estimate
        parts = [self._sample(model), self._sample(self.rival)]
        return combine(parts, lambda own, other: own - other, settings_of(self.plan, self.task), paired=True).estimate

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
