"""Plain NumPy statistics, so that resampling is tested apart from the metrics."""

from dataclasses import dataclass

import numpy as np

from benchgate.plan.statistics import Bootstrap, Coverage
from benchgate.stats.bootstrap import resample
from benchgate.stats.scheme import Scheme, Settings
from benchgate.stats.statistic import Proportion, Statistic


@dataclass(kw_only=True)
class WeightedMean(Statistic):
    values: np.ndarray
    shortcut: bool = True

    def evaluate(self, weights):
        drawn = weights[self.units]
        return np.einsum("i,ij->j", self.values, drawn) / drawn.sum(axis=0)

    def leave_one_out(self):
        return (self.values.sum() - self.values) / (len(self.values) - 1) if self.shortcut else None

    def item_values(self):
        return self.values


def mean_of(values, units=None, **facts):
    units = np.arange(len(values)) if units is None else units
    return WeightedMean(units=np.asarray(units, np.int32), values=np.asarray(values, float), **facts)


def share_of(hits, units=None):
    return mean_of(hits, units, bounds=(0.0, 1.0), form=Proportion(int(np.sum(hits)), len(hits)))


def settings(correction="holm", *, coverage=None, test="auto", **bootstrap):
    return Settings(Coverage(**coverage or {}), Bootstrap(**bootstrap), correction, test)


AUTO = settings()


def samples_of(statistics, using=AUTO, *, stream="rows", **scheme):
    """Shared samples, on a scheme that is just large enough unless `units` says otherwise."""
    scheme = {"units": max(int(statistic.units.max()) + 1 for statistic in statistics)} | scheme
    return resample(statistics, Scheme(0, (stream,), **scheme), using, shared=True)


def sample_of(statistic, using=AUTO, **scheme):
    return samples_of([statistic], using, **scheme)[0]


def normal(size, seed=0):
    return np.random.default_rng(seed).standard_normal(size)


def bounds_of(sample):
    return sample.estimate.lower, sample.estimate.upper


def warns(sample, text):
    return any(text in warning for warning in sample.estimate.warnings)
