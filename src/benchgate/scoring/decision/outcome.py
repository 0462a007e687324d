"""Judge an interval against limits: shown, refuted or undecided, and say so in one sentence."""

import math
from dataclasses import dataclass

from benchgate.scoring.results import Outcome
from benchgate.stats.estimate import Estimate
from benchgate.stats.power import items_in, units_needed

_ROUNDING = 1e-12


def at_least(observed: float, limit: float) -> bool:
    """Compare with a limit, so that rounding in the last digits does not fail a value that meets it exactly."""
    return observed >= limit or math.isclose(observed, limit, rel_tol=_ROUNDING)


def format_beside(value: float, *limits: float | None) -> str:
    """Format with three digits, or as many as it takes to show on which side of each limit the value lies."""
    for digits in range(3, 17):
        shown = float(f"{value:.{digits}g}")
        if all(
            limit is None
            or (shown == limit and math.isclose(value, limit, rel_tol=_ROUNDING))
            or (shown != limit and (shown < limit) == (value < limit))
            for limit in limits
        ):
            return f"{value:.{digits}g}"
    return repr(value)


@dataclass(frozen=True)
class Claim:
    """State that a true value lies between two limits, either of which may be open."""

    subject: str
    holds: str  # follows the subject: "is at least 0.6"
    fails: str
    low: float | None
    high: float | None
    quantity: str = ""  # what the interval is of, if not the subject

    @property
    def limits(self) -> list[float]:
        return [limit for limit in (self.low, self.high) if limit is not None]

    def contains(self, value: float) -> bool:
        return (self.low is None or at_least(value, self.low)) and (self.high is None or at_least(self.high, value))

    def is_outside(self, lower: float, upper: float) -> bool:
        return (self.low is not None and not at_least(upper, self.low)) or (
            self.high is not None and not at_least(self.high, lower)
        )


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    items_needed: int | None
    finding: str


def _size_in_words(pilot: Estimate, units: int) -> str:
    items = f"{items_in(pilot, units):,} items"
    if pilot.details.get("crossed"):
        return f"{items}, in {units / pilot.groups:,.1f} times as many groups of each kind,"
    return f"{items} in {units:,} groups" if pilot.groups < pilot.n else items


def judge(claim: Claim, estimate: Estimate, *, passed: bool, can_plan: bool = True) -> Judgement:
    """Judge a claim by an estimate that has an interval. What did not pass is refuted only by the whole interval."""
    value, lower, upper = estimate.value or 0.0, estimate.lower or 0.0, estimate.upper or 0.0
    numbers = "{} [{}, {}]".format(*(format_beside(number, *claim.limits) for number in (value, lower, upper)))
    evidence = f"{claim.quantity or 'it'} is {numbers}"
    if passed and claim.contains(lower) and claim.contains(upper):
        return Judgement("shown", None, f"Shown: {claim.subject} {claim.holds}; {evidence}.")
    if passed:  # a gate such as `bound: upper, min: 0` asks for less than the whole interval
        return Judgement(
            "shown", None, f"Shown: the data do not rule out that {claim.subject} {claim.holds}; {evidence}."
        )
    if claim.is_outside(lower, upper):
        return Judgement("refuted", None, f"Refuted: {claim.subject} {claim.fails}; {evidence}.")
    undecided = f"Undecided whether {claim.subject} {claim.holds}: {evidence}"
    if not can_plan:
        return Judgement("undecided", None, f"{undecided}.")
    is_likely = claim.contains(value)
    limits = claim.limits if is_likely else [min(claim.limits, key=lambda limit: abs(limit - value))]
    units = units_needed(estimate, value, limits)
    if units is None:
        remedy = "; more training runs might" if estimate.details.get("runs_se") else ""
        forecast = f"at that value no number of items would decide it{remedy}"
        return Judgement("undecided", None, f"{undecided}, and {forecast}.")
    units = max(units, estimate.groups + 1)
    items = items_in(estimate, units)
    size = _size_in_words(estimate, units)
    result = "show" if is_likely else "refute"
    groups = f" in {estimate.groups:,}" if estimate.groups < estimate.n and not estimate.details.get("crossed") else ""
    forecast = f"at that value about {size} would {result} it, where there are {estimate.n:,}{groups}"
    return Judgement("undecided", items, f"{undecided}, and {forecast}.")
