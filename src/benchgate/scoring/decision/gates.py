"""Release gates: each passes, fails, or cannot be evaluated."""

from dataclasses import replace

from benchgate.plan import Gate, Plan
from benchgate.scoring.aggregate.normalised import UnavailableError
from benchgate.scoring.decision.outcome import Claim, at_least, judge
from benchgate.scoring.decision.subject import Subject
from benchgate.scoring.results import GateResult
from benchgate.scoring.samples import TaskSamples
from benchgate.stats.estimate import Estimate

_BOUND_WORDS = {"value": "{}", "lower": "lower bound of {}", "upper": "upper bound of {}", "abs_plus_u": "abs({}) + U"}
_MONTE_CARLO_ERRORS = 2


def check_gate(plan: Plan, samples: TaskSamples, model: str, declared: Gate) -> GateResult:
    subject = Subject(plan, samples, declared)
    gate = _with_limits(declared, subject)
    result = GateResult(
        name=_condition(gate, subject),
        metric=subject.name,
        bound=gate.bound,
        min=gate.min,
        max=gate.max,
        slice=dict(gate.slice),
        split=gate.split,
        condition=gate.condition,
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
    if subject.rival:  # a difference of slices or aggregates is shown nowhere else
        result = replace(result, warnings=[*estimate.warnings, *warnings])
    if gate.bound == "abs_plus_u" and gate.min is not None:  # a floor on it claims nothing of the true value
        return replace(result, outcome="shown" if passed else "undecided")
    claim = _claim(gate, subject, model)
    return replace(result, **vars(judge(claim, estimate, passed=passed, can_plan=subject.can_plan)))


def _with_limits(gate: Gate, subject: Subject) -> Gate:
    """Spell a margin out as a bound and its limits."""
    if gate.margin is None:
        return gate
    if gate.equivalent:
        return gate.model_copy(update={"bound": "lower", "min": -gate.margin, "max": gate.margin})
    if subject.higher_is_better:
        return gate.model_copy(update={"bound": "lower", "min": 0.0 - gate.margin})
    return gate.model_copy(update={"bound": "upper", "max": gate.margin})


def _claim(gate: Gate, subject: Subject, model: str) -> Claim:
    if gate.margin is not None:
        holds, fails = (f"is {words} {subject.rival} on {subject.words()}" for words in _margin_words(gate))
        quantity = "its distance from the ideal" if subject.by_distance else "its value"
        return Claim(model, holds, fails, gate.min, gate.max, f"{quantity} minus {subject.rival}'s")
    low, high = gate.min, gate.max
    if gate.bound == "abs_plus_u" and high is not None:
        low = -high
    if low is None:
        holds, fails = f"is at most {high:.12g}", f"is above {high:.12g}"
    elif high is None:
        holds, fails = f"is at least {low:.12g}", f"is below {low:.12g}"
    else:
        holds, fails = (f"{verb} between {low:.12g} and {high:.12g}" for verb in ("is", "is not"))
    return Claim(subject.quantity(), holds, fails, low, high)


def _margin_words(gate: Gate) -> tuple[str, str]:
    """Word a margin that holds, and one that fails."""
    size = f"{gate.margin:.12g}"
    if gate.equivalent:
        return f"within {size} of", f"further than {size} from"
    if not gate.margin:
        return "no worse than", "worse than"
    return f"at most {size} worse than", f"more than {size} worse than"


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


def _condition(gate: Gate, subject: Subject) -> str:
    if gate.margin is not None:
        return f"{subject.words()} is {_margin_words(gate)[0]} that of {subject.rival}"
    quantity = _BOUND_WORDS[gate.bound].format(subject.quantity())
    if gate.min is None or gate.max is None:
        return f"{quantity} ≤ {gate.max:.12g}" if gate.min is None else f"{quantity} ≥ {gate.min:.12g}"
    if gate.min == gate.max:
        return f"{quantity} = {gate.min:.12g}"
    return f"{gate.min:.12g} ≤ {quantity} ≤ {gate.max:.12g}"


def _could_flip(gate: Gate, estimate: Estimate, observed: float) -> list[str]:
    if gate.bound == "value" or not estimate.mc_error:
        return []
    room = min(abs(observed - limit) for limit in (gate.min, gate.max) if limit is not None)
    if room > _MONTE_CARLO_ERRORS * estimate.mc_error:
        return []
    return [
        f"Another seed could flip this gate: its bound is {room:.2g} from the limit and its Monte Carlo error is "
        f"{estimate.mc_error:.2g}. Raise `bootstrap.replicates`."
    ]
