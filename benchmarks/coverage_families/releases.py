"""Gates with a margin, the sizes that a pilot plans, and the best of many models."""

import math
from functools import cache

import numpy as np
from coverage_rates import Rate
from scipy import stats

from benchgate.metrics.means import Mean, share
from benchgate.plan import Gate, plan_from
from benchgate.scoring.decision.gates import check_gate
from benchgate.scoring.samples import SampleKey, settings_of
from benchgate.stats.best import best_of
from benchgate.stats.bootstrap import resample
from benchgate.stats.compare import compare
from benchgate.stats.power import units_needed
from benchgate.stats.scheme import Scheme

FOUR_IN_FIVE = (0.72, 0.88)
Z, Z_POWER = stats.norm.isf([0.025, 0.2])


@cache
def _plan(metric):
    task = {"id": "task", "target": "y", "metrics": [metric]}
    return plan_from({"datasets": {"data": {"file": "-"}}, "tasks": [task], "bootstrap": {"replicates": 1_000}})


def _samples(rng, metric, scores):
    """Resample an array of (models, units, rows in a unit)."""
    _, count, size = scores.shape
    units = np.repeat(np.arange(count, dtype=np.int32), size)
    statistics = [
        share(each.ravel(), units, bounds=(0.0, 1.0))
        if metric == "accuracy"
        else Mean(units=units, values=each.ravel())
        for each in scores.astype(float)
    ]
    scheme = Scheme(int(rng.integers(2**31)), (), count, size > 1)
    return resample(statistics, scheme, settings_of(_plan(metric)), shared=True)


def _gate(rng, metric, scores, **keys):
    """Gate the first model against the second."""
    samples = {
        SampleKey("test", name, metric): one for name, one in zip("ab", _samples(rng, metric, scores), strict=True)
    }
    return check_gate(_plan(metric), {"task": samples}, "a", Gate(metric=metric, versus="b", **keys))


def _difference(rng, metric, scores):
    return _gate(rng, metric, scores, min=0).estimate


def _plain(scores):
    """Return the mean difference and its standard error, from the units' means."""
    differences = (scores[0] - scores[1]).mean(axis=1)
    return differences.mean(), stats.sem(differences)


def shares(losses, size=1, spread=0.0):
    """Two classifiers. Each alone is wrong on at least this share of the rows, give or take `spread` in a cluster."""

    def draw(rng, units, difference):
        lean = rng.uniform(-spread, spread, (units, 1))
        lost, won = losses + max(0, -difference) - lean, losses + max(0, difference) + lean
        lots = rng.random((units, size))
        return np.array([lots >= lost, (lots < lost) | (lots >= lost + won)], float)

    return "accuracy", draw


def errors(size=1, icc=0.0, shape=None, metric="mae", mean=10.0):
    """Two regressors, whose errors differ by `difference` on average."""

    def draw(rng, units, difference):
        own = (shape or np.random.Generator.standard_normal)(rng, (2, units, size))
        scores = mean + math.sqrt(1 - icc) * own + math.sqrt(icc) * rng.standard_normal((2, units, 1))
        scores[0] += difference
        return scores

    return metric, draw


def skewed(rng, size):
    return rng.exponential(size=size) - 1


def margin(name, population, units, difference, **keys):
    """The true difference lies on the margin."""
    metric, draw = population

    def trial(rng):
        scores = draw(rng, units, difference)
        (value, se), size = _plain(scores), abs(difference)
        worse_by = abs(value) if keys else np.sign(difference) * value
        return _gate(rng, metric, scores, margin=size, **keys).status == "passed", worse_by + Z * se <= size

    return Rate(name, "passes", "Wald's interval", trial)


def detected(name, population, units):
    """A pilot of equal models gives `detectable`, and a fresh test set has that true difference."""
    metric, draw = population

    def finds(rng, size):
        return size > 0 and _difference(rng, metric, draw(rng, units, size)).lower > 0

    def trial(rng):
        pilot = draw(rng, units, 0)
        samples = dict(zip("ab", _samples(rng, metric, pilot), strict=True))
        (pair,), _ = compare(metric, samples, settings_of(_plan(metric)), merit=float)
        return finds(rng, pair.detectable), finds(rng, (Z + Z_POWER) * _plain(pilot)[1])

    return Rate(f"`detectable`: {name}", "finds", "2.8 standard errors", trial, FOUR_IN_FIVE)


def planned(name, population, units, difference, limits=(0.0,)):
    """A pilot gives a size, and a fresh test set of that size is to clear the limits."""
    metric, draw = population

    def clears(rng, size):
        found = _difference(rng, metric, draw(rng, max(3, size), difference))
        return all(found.lower > limit if limit < difference else found.upper < limit for limit in limits)

    def trial(rng):
        pilot = draw(rng, units, difference)
        plain = math.ceil(units * ((Z + Z_POWER) * _plain(pilot)[1] / (difference - limits[0])) ** 2)
        return clears(rng, units_needed(_difference(rng, metric, pilot), difference, limits)), clears(rng, plain)

    return Rate(f"`power`: {name}", "finds", "The normal formula", trial, FOUR_IN_FIVE)


def winner(name, metric, truths, draw):
    truths, merit = np.array(truths), _plan(metric).tasks[0].primary.info.merit

    def trial(rng):
        samples = dict(enumerate(_samples(rng, metric, draw(rng, truths[:, None, None]))))
        best = best_of(samples, settings_of(_plan(metric)), merit=merit)
        return tuple(
            each.lower <= truths[best.model] <= each.upper for each in (best.estimate, samples[best.model].estimate)
        )

    return Rate(f"The best of {name}", "covers", "Its own interval", trial)


def answers(rows):
    return lambda rng, truths: rng.random((len(truths), rows, 1)) < truths


def alike_answers(rng, truths):
    """Models that find the same rows hard."""
    skill = math.sqrt(0.7) * rng.normal(size=(500, 1)) + math.sqrt(0.3) * rng.normal(size=(len(truths), 500, 1))
    return skill < stats.norm.ppf(truths)


def clustered_errors(rng, truths):
    return truths + rng.normal(size=(len(truths), 12, 1)) + rng.normal(size=(len(truths), 12, 10))


DESIGNS = [
    margin("Accuracy worse by the margin of 0.01, n = 100", shares(0), 100, -0.01),
    margin("Accuracy worse by the margin of 0.03, n = 500", shares(0.02), 500, -0.03),
    margin("Accuracy worse by the margin of 0.01, 20 clusters of 5", shares(0, 5), 20, -0.01),
    margin("MAE worse by the margin, skewed, n = 30", errors(shape=skewed), 30, 0.3),
    margin("MAE worse by the margin, 8 clusters", errors(20, 0.3), 8, 0.3),
    margin("Bias of the margin against none, n = 100", errors(metric="bias", mean=0), 100, -0.3),
    margin("Equivalence, MAE apart by the margin, n = 200", errors(), 200, 0.4, equivalent=True),
    detected("accuracy, 1% disagree, n = 200", shares(0.005), 200),
    detected("accuracy, 20% disagree, n = 500", shares(0.1), 500),
    detected("accuracy, 30 clusters of 20", shares(0.1, 20, 0.1), 30),
    detected("accuracy, 1% disagree, 40 clusters of 5", shares(0.005, 5), 40),
    detected("MAE, skewed, n = 30", errors(shape=skewed), 30),
    detected("MAE, 8 clusters", errors(20, 0.3), 8),
    planned("0.03 in accuracy, from 300 rows", shares(0.05), 300, 0.03),
    planned("0.02 in accuracy, 3% disagree, from 200 rows", shares(0.005), 200, 0.02),
    planned("a margin of 0.02 in accuracy, from 300 rows", shares(0.03), 300, 0.0, [-0.02]),
    planned("0.04 in accuracy, from 20 clusters", shares(0.1, 20, 0.1), 20, 0.04),
    planned("MAE, skewed, from 50 rows", errors(shape=skewed), 50, 0.2),
    planned("MAE, from 8 clusters to more", errors(20, 0.3), 8, 0.3),
    planned("MAE, from 50 clusters to fewer", errors(20, 0.3), 50, 1.0),
    planned("equivalence in MAE, from 100 rows", errors(), 100, 0.0, [-0.25, 0.25]),
    winner("30 equal accuracies, n = 500", "accuracy", [0.8] * 30, answers(500)),
    winner("30 equal accuracies of 0.95, n = 60", "accuracy", [0.95] * 30, answers(60)),
    winner("20 alike models, 0.76 to 0.8", "accuracy", np.linspace(0.76, 0.8, 20), alike_answers),
    winner("10 equal MAEs, 12 clusters", "mae", [10.0] * 10, clustered_errors),
]
