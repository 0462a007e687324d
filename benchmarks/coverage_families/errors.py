"""Quantiles of error and shares within a limit, for positions and for angles."""

import math

import numpy as np
from coverage_data import Draw, equal, layout, normal, uneven
from coverage_percentiles import covers, rejects

from benchgate.tasks.position.read import PositionAnswers
from benchgate.tasks.position.space import Euclidean
from benchgate.tasks.regression.read import ValueAnswers


def positions(rows, *, icc=0.0, phi=0.0, block=None, models=1, runs=1):
    """Each coordinate's error is standard normal, so the distance has Rayleigh's distribution."""

    def population(rng, scale):
        n, clusters = layout(rows, rng, scale)

        def offsets():
            return np.column_stack([normal(rng, n, clusters, icc, phi) for _ in "xy"])

        gold, shared, space = np.zeros((n, 2)), offsets(), Euclidean(2)

        def run():
            points = (shared + offsets()) / math.sqrt(2)
            return PositionAnswers(gold=gold, predicted=points, errors=space.distances(gold, points), space=space)

        return Draw([[run() for _ in range(runs)] for _ in range(models)], clusters, block)

    return population


def angles(rows, *, icc=0.0):
    """Errors of 20 degrees, and one bearing in twenty that points the opposite way."""

    def population(rng, scale):
        n, clusters = layout(rows, rng, scale)
        gold = rng.uniform(0, 360, n)
        predicted = gold + 20 * normal(rng, n, clusters, icc) + 180 * (rng.random(n) < 0.05)
        return Draw([[ValueAnswers(gold=gold, predicted=predicted % 360, period=360)]], clusters)

    return population


def rayleigh(q):
    return math.sqrt(-2 * math.log(1 - q))


def quantile(name, q, population):
    return covers(name, "error_quantile", population, rayleigh(q), q=q)


def within(name, share, population):
    return covers(name, "share_within", population, share, limit=rayleigh(share))


WALKS = positions(equal(12, 30), icc=0.5)

DESIGNS = [
    quantile("Median distance, n = 40", 0.5, positions(40)),
    quantile("Median distance, 12 clusters", 0.5, WALKS),
    quantile("P90 distance, 12 clusters", 0.9, WALKS),
    quantile("P75 distance, 40 uneven clusters", 0.75, positions(uneven(40, 15), icc=0.5)),
    quantile("P90 distance, 12 clusters, 3 runs", 0.9, positions(equal(12, 30), icc=0.5, runs=3)),
    quantile("P75 distance, AR(1) 0.8, blocks of 26", 0.75, positions(520, phi=0.8, block=26)),
    within("Share 0.5 within a limit, 12 clusters", 0.5, WALKS),
    within("Share 0.95 within a limit, 12 clusters", 0.95, WALKS),
    covers("Mean distance, 12 clusters", "mae", WALKS, math.sqrt(math.pi / 2)),
    covers("Mean angle error, n = 200", "mae", angles(200)),
    covers("Median angle error, 20 clusters", "median_error", angles(equal(20, 10), icc=0.5)),
    rejects("Equal medians, n = 100", "median_error", positions(100, models=2)),
    rejects("Equal P90s, 12 clusters", "error_quantile", positions(equal(12, 30), icc=0.5, models=2), q=0.9),
]
