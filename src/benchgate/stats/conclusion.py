"""Writes the outcome of resampling down as a Sample."""

from dataclasses import replace

from benchgate.arrays import Floats
from benchgate.stats.basis import Basis
from benchgate.stats.cautions import cautions
from benchgate.stats.convergence import MOST_UNDEFINED, Convergence
from benchgate.stats.estimate import Estimate
from benchgate.stats.intervals import Interval, Pair
from benchgate.stats.sample import Sample


def exact(start: Estimate, bounds: Pair) -> Sample:
    """A value that no resampling could change."""
    return Sample(
        estimate=replace(start, lower=start.value, upper=start.value, se=0.0, interval="exact"), bounds=bounds
    )


def withheld(start: Estimate, basis: Basis, reason: str) -> Sample:
    return Sample(estimate=replace(start, reason=reason), bounds=basis.bounds, influences=basis.influences)


def concluded(start: Estimate, basis: Basis, outcome: Interval | Convergence, values: Floats) -> Sample:
    """`start` holds the value, the counts and the metric's own warnings; `values` are the replicates to keep."""
    if isinstance(outcome, Interval):
        return _with_interval(start, basis, outcome, values)
    interval, replicates = outcome.interval, outcome.replicates
    drawn, undefined = (replicates.drawn, replicates.undefined) if replicates else (0, 0)
    details = start.details | ({"undefined_replicates": undefined} if undefined else {})
    start = replace(start, replicates=drawn, details=details)
    counted = f"{undefined:,} of {drawn:,} resamples"
    if interval is None:
        reason = f"the value is undefined in {counted}, and above {MOST_UNDEFINED:.0%} the rest would mislead"
        return withheld(start, basis, reason)
    warnings = list(start.warnings)
    if undefined:
        warnings.append(f"The value is undefined in {counted}. The interval comes from the others.")
    if not outcome.converged:
        warnings.append(
            f"Not converged: after {drawn:,} replicates a bound may still move by about {max(interval.errors):.2g}. "
            "Draw more replicates, or allow a larger `tolerance`."
        )
    start = replace(start, converged=outcome.converged, mc_error=max(interval.errors), warnings=warnings)
    return replace(_with_interval(start, basis, interval, values), trace=outcome.trace)


def _with_interval(start: Estimate, basis: Basis, interval: Interval, values: Floats) -> Sample:
    doubts = cautions(basis, interval)
    estimate = replace(
        start,
        lower=interval.lower,
        upper=interval.upper,
        se=interval.se,
        interval=interval.name,
        warnings=start.warnings + doubts,
    )
    return Sample(
        estimate=estimate, replicates=values, bounds=basis.bounds, influences=basis.influences, approximate=bool(doubts)
    )
