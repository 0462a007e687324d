"""Define the results of resampling: estimates, comparisons and ranks."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from benchgate.tasks.base import load

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WITH_WILSON = "_wilson_hull"
_DESCRIPTIONS = {
    "wilson": "Wilson's score interval",
    "wilson_jaccard": "Wilson's interval of the Jaccard index, mapped to F1",
    "delong": "DeLong's interval",
    "logit_delong": "DeLong's interval on the logit scale",
    "delong_score_hull": "the hull of DeLong's interval on the logit scale and a score interval",
    "bca": "the BCa bootstrap",
    "percentile": "the percentile bootstrap",
    "jackknife_t": "Student's t on the jackknife standard error",
    "bca_jackknife_hull": "the hull of the BCa bootstrap and the jackknife interval",
    "percentile_t_hull": "the hull of the percentile bootstrap and Student's t",
    "percentile_rank_hull": "the hull of the percentile bootstrap and the interval between order statistics",
    "widened_percentile": "the percentile bootstrap, widened as the intervals of its parts are",
    "bias_bound": "Student's t, extended by what noise adds to the value",
    "bias_corrected_hull": "the hull of the intervals around the value and around the value less the jackknife's bias",
    "widened_jackknife_t": "Student's t on the pooled jackknife, widened as the intervals of its parts are",
    "tango": "Tango's score interval",
    "paired_t": "Student's t on the paired standard error",
    "sign_flip": "the inverted sign-flip test",
    "projected": "the intervals of the difference and the sum, projected on to the difference in size",
    "k": "the value ± k standard errors",
    "t": "Student's t on the standard error",
    "exact": "an exact value, with no sampling error",
    "max_t": "the model's own interval, widened on its worse side to hold for every contender for first place",
    "budget": "the error budget alone",
}


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Hold a value with its interval. What is undefined is None, and `reason` says why."""

    value: float | None
    lower: float | None = None
    upper: float | None = None
    se: float | None = None
    n: int
    groups: int
    interval: str | None = None
    coverage: dict[str, Any]
    replicates: int = 0
    converged: bool = True
    warnings: list[str] = field(default_factory=list)
    reason: str | None = None
    mc_error: float | None = None  # the larger Monte Carlo error of the two bounds
    details: dict[str, Any] = field(default_factory=dict)  # figures that only some estimates have: runs, folds, ties

    def plot(self, ax: "Axes | None" = None, *, label: str = "") -> "Axes":
        """Draw the value and its interval as a further row of `ax`, or of a new figure, and return the Axes."""
        drawn: Axes = load("benchgate.api.plots:plot_estimate")(self, ax, label)  # by name, as it is of a higher layer
        return drawn


@dataclass(frozen=True)
class TracePoint:
    """Record the interval after some number of replicates."""

    replicates: int
    lower: float
    upper: float
    mc_error: float


@dataclass(frozen=True)
class Bounds:
    """Hold an interval. A side that the data cannot bound is None."""

    lower: float | None
    upper: float | None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    metric: str
    a: str
    b: str
    difference: Estimate  # a − b
    p: float | None
    p_adjusted: float | None
    significant: bool  # p_adjusted is below the error rate that the coverage implies
    detectable: float | None  # the smallest true difference that this test set finds four times in five
    simultaneous: Bounds | None = None  # allows for the number of pairs, and excludes 0 just when `significant`

    @property
    def adjusted(self) -> Estimate:
        """Return the difference with its simultaneous interval, where there is one."""
        joint = self.simultaneous
        return replace(self.difference, lower=joint.lower, upper=joint.upper) if joint else self.difference


@dataclass(frozen=True, kw_only=True)
class Rank:
    """Hold a model's rank, where 1 is best, and the ranks that the data cannot rule out."""

    rank: int
    lower: int
    upper: int
    tied_with: list[str]  # the models that it cannot be told apart from


@dataclass(frozen=True, kw_only=True)
class Best:
    """Hold the top model, with an estimate that allows for its having been picked."""

    model: str
    estimate: Estimate
    contenders: int  # the models that come first in some replicate; with one, the estimate is the model's own


def describe(name: str) -> str:
    """Describe an interval method in a phrase that can follow "Intervals are from"."""
    if not name.endswith(WITH_WILSON):
        return _DESCRIPTIONS[name]
    base = name.removesuffix(WITH_WILSON)
    method = _DESCRIPTIONS.get(base) or _DESCRIPTIONS[f"{base}_hull"]
    return f"{method}, extended to Wilson's interval near the end of the range"
