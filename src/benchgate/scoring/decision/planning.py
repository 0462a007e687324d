"""Size a test set from a pilot's comparisons."""

from dataclasses import dataclass

from benchgate.scoring.results import MetricFacts, TaskResult
from benchgate.stats.estimate import Comparison
from benchgate.stats.power import items_in, units_needed

_FEW_DISAGREEMENTS = 10
_FEW_UNITS = 20


@dataclass(frozen=True, kw_only=True)
class Goal:
    """Say what the test set is to show, and how often."""

    difference: float  # by how much the later model of a pair is truly better
    margin: float | None = None  # show it to be at most this much worse; with none, tell the two apart
    equivalent: bool = False
    power: float


@dataclass(frozen=True, kw_only=True)
class PairSize:
    a: str
    b: str
    items_needed: int | None
    clusters_needed: int | None  # None unless clusters were resampled
    reason: str | None  # why there is no size
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Sizes(Goal):
    """Hold what `benchgate power` prints. The overall sizes are those of the hardest pair that has one."""

    metric: str
    items: int  # in the pilot
    clusters: int | None
    items_needed: int | None
    clusters_needed: int | None
    pairs: list[PairSize]


def sizes_for(pilot: TaskResult, metric: str, goal: Goal) -> Sizes:
    clustered = pilot.resampling.unit == "cluster"
    comparisons = [pair for pair in pilot.comparisons if pair.metric == metric]
    pairs = [_size(pair, pilot.metrics[metric], goal, clustered) for pair in comparisons]
    hardest = max(pairs, key=lambda pair: pair.items_needed or 0)
    return Sizes(
        **vars(goal),
        metric=metric,
        items=pilot.n,
        clusters=max(pair.difference.groups for pair in comparisons) if clustered else None,
        items_needed=hardest.items_needed,
        clusters_needed=hardest.clusters_needed,
        pairs=pairs,
    )


def _size(pair: Comparison, facts: MetricFacts, goal: Goal, clustered: bool) -> PairSize:
    pilot = pair.difference
    worse = 1 if facts.higher_is_better else -1  # the sign of a − b where b is worse
    if goal.margin is None:  # either model may be the better one, so take the pilot's
        truth, limits = abs(goal.difference) * (-1 if (pilot.value or 0.0) < 0 else 1), [0.0]
    else:
        truth, limits = -worse * goal.difference, [worse * goal.margin, *[-worse * goal.margin] * goal.equivalent]
    units = units_needed(pilot, truth, limits, goal.power)
    reason = None
    if pilot.lower is None:
        reason = f"their difference has no interval: {pilot.reason}"
    elif pilot.lower == pilot.upper:
        reason = "their difference does not vary in the pilot"
    elif units is None:
        reason = "no number of items would do: the difference is too small, out of range, or within the runs' spread"
    warnings = []
    disagreements = pilot.details["wins"] + pilot.details["losses"] if "wins" in pilot.details else None
    if units and disagreements is not None and disagreements < _FEW_DISAGREEMENTS:
        warnings.append(f"They disagree on only {disagreements} of the pilot's items, so the size is rough.")
    elif units and pilot.groups < _FEW_UNITS:
        warnings.append(f"The pilot has only {pilot.groups} independent units, so the size is rough.")
    if units and pilot.details.get("crossed"):
        warnings.append(
            f"That takes {units / pilot.groups:,.1f} times as many groups of each of the two crossed kinds."
        )
    if facts.signed and goal.margin is not None and not goal.equivalent:
        warnings.append("A gate on this margin tests distances from the ideal, and may need more if they are small.")
    return PairSize(
        a=pair.a,
        b=pair.b,
        items_needed=units and items_in(pilot, units),
        clusters_needed=units if clustered else None,
        reason=reason,
        warnings=warnings,
    )
