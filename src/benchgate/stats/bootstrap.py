"""Bootstrap statistics into estimates. One pass over the weights serves them all, and each converges on its own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from benchgate.arrays import Floats
from benchgate.stats.cells import Cells, cells_of
from benchgate.stats.convergence import Convergence, replicates_needed, schedule
from benchgate.stats.diagnostics import PointEstimate, unseen_tail, why_no_interval
from benchgate.stats.distributions import is_auto
from benchgate.stats.engine import Engine
from benchgate.stats.estimate import Estimate
from benchgate.stats.intervals import ConfidenceInterval
from benchgate.stats.jackknife import Influence, Jackknife, Spread, spread_of
from benchgate.stats.methods import choose_method, closed_form_interval
from benchgate.stats.pairing import Pairing, pairing_of
from benchgate.stats.sample import Sample, exact_sample, finished_sample, withheld_sample
from benchgate.stats.scheme import Scheme, Settings
from benchgate.stats.statistic import LANES, Proportion, Statistic, TwoClasses
from benchgate.stats.weights import draw

Progress = Callable[[int, int], None]

_CHEAP_UNITS = 2_500


@dataclass
class _Estimation:
    """Track one statistic's replicates until its interval is final."""

    statistic: Statistic
    settings: Settings
    start: Estimate
    point: PointEstimate
    closed: ConfidenceInterval | None  # an interval that needs no jackknife either
    wanted: int  # replicates to keep even if its own interval needs fewer
    pairing: Pairing
    cells: Cells | None = None  # to draw in place of the units
    drawn: Floats = field(default_factory=lambda: np.empty(0))
    reached: int = 0

    @cached_property
    def outcome(self) -> ConfidenceInterval | Convergence:
        """Choose the interval method on first use, which is after the jackknife."""
        method = self.closed or choose_method(self.point, self.settings.coverage)
        return (
            method if isinstance(method, ConfidenceInterval) else Convergence(method, self.settings.bootstrap.tolerance)
        )

    @property
    def needs_more(self) -> bool:
        if isinstance(self.outcome, Convergence) and not self.outcome.converged:
            return not self.outcome.finished
        return self.reached < self.wanted

    def set_jackknife(self, influence: Influence, spread: Spread) -> None:
        # A closed form must come out the same whether or not the jackknife was run for the sake of aggregates.
        influences = dict.fromkeys(self.point.influences, influence)
        kept = self.point.spread if self.closed else spread
        self.point = replace(self.point, influences=influences, spread=kept, bias=spread.bias)

    def extend(self, values: Floats, reached: int) -> None:
        self.drawn, self.reached = np.concatenate([self.drawn, values]), reached
        if isinstance(self.outcome, Convergence) and not self.outcome.finished:
            self.outcome.update(self.drawn[:reached])

    def sample(self) -> Sample:
        sample = finished_sample(self.start, self.point, self.outcome, self.drawn[: self.reached])
        sample = replace(sample, pairing=self.pairing, is_mean=self.point.is_mean)
        if isinstance(self.outcome, Convergence) and self.wanted and sample.trace:
            return replace(sample, trace=self.outcome.extended_trace(sample.replicates))
        return sample


def resample(
    statistics: Sequence[Statistic],
    scheme: Scheme,
    settings: Settings,
    *,
    threads: int = 1,
    shared: bool = False,
    progress: Progress | None = None,
    influences: Sequence[Influence] | None = None,
) -> list[Sample]:
    """Return a sample for each statistic. No estimate depends on the other statistics or on `threads`.

    With `shared`, samples also keep what `combine`, `compare` and a figure of the trace need. Without it replicates
    need not pair, and may be drawn over cells. `progress` is told how many replicates are done, and how many are
    planned so far. `influences` are the statistics' jackknives, where the design has terms.
    """
    jackknife = Jackknife(scheme)
    with Engine(scheme, threads, max((len(statistic.units) for statistic in statistics), default=0)) as engine:
        begin = partial(_begin, scheme, settings, engine, jackknife, shared)
        known: Sequence[Influence | None] = influences or [None] * len(statistics)
        begun = engine.map(lambda pair: begin(*pair), list(zip(statistics, known, strict=True)))
        jobs = [job for job in begun if isinstance(job, _Estimation)]
        _leave_out([job for job in jobs if shared or not job.closed], scheme, engine, jackknife)
        _draw(jobs, scheme, settings, engine, progress)
    return [job.sample() if isinstance(job, _Estimation) else job for job in begun]


def _begin(
    scheme: Scheme,
    settings: Settings,
    engine: Engine,
    jackknife: Jackknife,
    shared: bool,
    statistic: Statistic,
    known: Influence | None,
) -> _Estimation | Sample:
    """Compute the value, and return a finished sample if it needs no resampling or can have no interval."""
    counts, form = known or jackknife.count_units(statistic.units, statistic.weights), statistic.form
    value = _value(statistic, engine)
    start = Estimate(
        value=value if math.isfinite(value) else None,
        n=counts.items,
        groups=counts.groups,
        coverage=settings.coverage.declared(),
        warnings=list(statistic.warnings),
        details=dict(statistic.details),
    )
    if start.value is None:
        return Sample(estimate=replace(start, reason=statistic.undefined), bounds=statistic.bounds)
    if statistic.exact:
        return exact_sample(start, statistic.bounds)
    influences = {scheme: counts}
    spread = spread_of(influences)
    point = PointEstimate(
        value=value,
        bounds=statistic.bounds,
        influences=influences,
        spread=spread,
        bias=spread.bias,
        form=form,
        trials=statistic.count_trials(),
        grain=statistic.grain(),
        credits=statistic.credits,
        is_mean=statistic.item_values() is not None,
        declared=not is_auto(settings.coverage),
        smooth=statistic.smooth,
    )
    if reason := why_no_interval(point):
        return withheld_sample(start, point, reason)
    if unseen := unseen_tail(point):
        start.details["unseen"] = unseen
    independent = not scheme.block and counts.groups == counts.items and not counts.terms
    closed = closed_form_interval(form, value, settings.coverage) if independent else None
    if settings.coverage.interval == "delong" and isinstance(form, TwoClasses) and not closed:
        start.warnings.append("DeLong's interval needs independent rows of one run, unweighted. This is from `auto`.")
    if settings.test == "sign_flip" and counts.terms:
        start.warnings.append(
            "Sign flips cannot allow for crossed clusters, runs or folds, so the test is Student's t."
        )
    if not shared:
        cells = None if closed or counts.terms else cells_of(statistic, scheme)
        return _Estimation(statistic, settings, start, point, closed, 0, {}, cells)
    pairing = pairing_of(statistic, scheme, settings, independent=independent) if not counts.terms else {}
    return _Estimation(
        statistic, settings, start, point, closed, _replicates_to_keep(statistic, scheme, settings), pairing
    )


def _value(statistic: Statistic, engine: Engine) -> float:
    if not len(statistic.units):
        return math.nan
    if isinstance(statistic.form, Proportion):
        return statistic.form.successes / statistic.form.trials
    return float(engine.evaluate([statistic], lambda _, weights: weights.fill(1), range(1))[0, 0])


def _replicates_to_keep(statistic: Statistic, scheme: Scheme, settings: Settings) -> int:
    """Count the replicates to keep for aggregates, which cannot draw more: by default 4,000, or 8,000 if cheap."""
    cheap = not statistic.costly and max(scheme.units, len(statistic.units)) <= _CHEAP_UNITS
    needed = replicates_needed(settings.coverage, settings.bootstrap.tolerance)
    return settings.bootstrap.replicates or math.ceil(needed * (6 if cheap else 3))


def _leave_out(jobs: Sequence[_Estimation], scheme: Scheme, engine: Engine, jackknife: Jackknife) -> None:
    def try_shortcut(job: _Estimation) -> bool:
        if found := jackknife.by_shortcut(job.statistic, job.point.value, job.point.influences[scheme]):
            job.set_jackknife(*found)
        return found is not None

    smooth = [job for job in jobs if job.statistic.smooth and not job.point.has_terms]
    rest = [job for job, served in zip(smooth, engine.map(try_shortcut, smooth), strict=True) if not served]
    left_out = engine.evaluate([job.statistic for job in rest], jackknife.fill, range(jackknife.batches))
    for job, values in zip(rest, left_out, strict=True):
        job.set_jackknife(
            *jackknife.by_parts(job.statistic.units, job.point.value, job.point.influences[scheme], values)
        )


def _draw(
    jobs: Sequence[_Estimation], scheme: Scheme, settings: Settings, engine: Engine, progress: Progress | None
) -> None:
    reached = 0
    for count in schedule(settings.bootstrap):
        if not (jobs := [job for job in jobs if job.needs_more]):
            return
        batches = range(math.ceil(reached / LANES), math.ceil(count / LANES))
        tick = partial(_report, progress, reached, count) if progress else None
        by_unit = [job.statistic for job in jobs if not job.cells]
        fresh = iter(engine.evaluate(by_unit, partial(draw, scheme), batches, tick))
        for job in jobs:
            job.extend(job.cells.replicates(batches, engine) if job.cells else next(fresh), count)
        reached = count
        if progress:
            progress(count, count)


def _report(progress: Progress, reached: int, planned: int, batches: int) -> None:
    progress(min(reached + batches * LANES, planned), planned)
