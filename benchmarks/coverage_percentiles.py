"""Designs that set a metric's `auto` interval beside the plain percentile bootstrap's."""

from functools import cache

import numpy as np
from coverage_rates import Rate

from benchgate.metrics.means import point_value
from benchgate.plan.metric import MetricSpec
from benchgate.plan.statistics import Bootstrap, Coverage
from benchgate.scoring.prepared import Prepared
from benchgate.stats.bootstrap import resample
from benchgate.stats.compare import compare
from benchgate.stats.scheme import Scheme, Settings

AUTO, PLAIN = (Settings(Coverage(interval=name), Bootstrap(replicates=1_000)) for name in ("auto", "percentile"))
TRUTH_SCALE = 2_000


def _statistics(spec, population, rng, scale=1):
    draw = population(rng, scale)
    units = np.arange(len(draw.models[0][0].gold)) if draw.clusters is None else draw.clusters
    scheme = Scheme(int(rng.integers(2**31)), (), int(units[-1]) + 1, draw.clusters is not None, draw.block)
    return [Prepared(runs, units, folds=draw.folds).statistic(spec) for runs in draw.models], scheme


def covers(name, metric, population, truth=None, **options):
    """With no `truth`, it is the metric's value on a very large draw."""
    spec = MetricSpec(name=metric, **options)

    @cache
    def known():
        if truth is not None:
            return truth
        return point_value(_statistics(spec, population, np.random.default_rng(0), TRUTH_SCALE)[0][0])

    def trial(rng):
        statistics, scheme = _statistics(spec, population, rng)
        estimates = [resample(statistics, scheme, settings)[0].estimate for settings in (AUTO, PLAIN)]
        if any(each.lower is None for each in estimates):
            return None
        return [each.lower <= known() <= each.upper for each in estimates]

    return Rate(name, "covers", "Percentiles", trial)


def rejects(name, metric, population, **options):
    """The population has two equally good models."""
    spec = MetricSpec(name=metric, **options)

    def trial(rng):
        samples = resample(*_statistics(spec, population, rng), AUTO, shared=True)
        (pair,), _ = compare(metric, dict(zip("ab", samples, strict=True)), AUTO, merit=lambda value: value)
        low, high = np.nanquantile(samples[0].replicates - samples[1].replicates, [0.025, 0.975])
        return pair.significant, not low <= 0 <= high

    return Rate(name, "rejects", "Percentiles", trial)
