"""Synthetic test sets for the coverage study.

Each function returns a population: a function of a random generator and a scale. Scale 1 draws one test set, and a
large scale draws so much that the metric's value on it is the truth.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri

from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.regression.read import ValueAnswers
from benchgate.tasks.retrieval.answers import Judgements, RunAnswers


@dataclass
class Draw:
    models: list  # for each model, its runs
    clusters: np.ndarray | None = None
    block: int | None = None
    folds: np.ndarray | None = None


def equal(count, size):
    return lambda rng, scale: np.repeat(np.arange(count * scale), size)


def uneven(count, size, spread=1.0):
    """Lognormal cluster sizes."""

    def clusters(rng, scale):
        sizes = np.ceil(size * rng.lognormal(-(spread**2) / 2, spread, count * scale)).astype(int)
        return np.repeat(np.arange(count * scale), sizes)

    return clusters


def layout(rows, rng, scale):
    """`rows` is a count of independent rows, or one of the cluster layouts above."""
    if isinstance(rows, int):
        return rows * scale, None
    clusters = rows(rng, scale)
    return len(clusters), clusters


def normal(rng, n, clusters=None, icc=0.0, phi=0.0):
    """Standard normal values, correlated within clusters or from one row to the next."""
    noise = rng.standard_normal(n)
    if phi:
        noise[1:] *= np.sqrt(1 - phi**2)
        return lfilter([1.0], [1.0, -phi], noise)
    if clusters is None:
        return noise
    return np.sqrt(icc) * rng.standard_normal(clusters[-1] + 1)[clusters] + np.sqrt(1 - icc) * noise


def _names(classes):
    return tuple(map(str, range(classes)))


def labels(rows, classes=2, accuracy=(0.8,), *, zipf=0.0, icc=0.0, alike=0.5, fade=0.0, runs=1, folds=0, pure=False):
    """A model for each accuracy. They find the same items hard, with correlation `alike`.

    With `fade` the rarest class is that much harder, in normal scores. With `pure` each cluster has one class.
    """
    shares = 1 / np.arange(1, classes + 1) ** zipf
    shares /= shares.sum()

    def population(rng, scale):
        n, clusters = layout(rows, rng, scale)
        gold = rng.choice(classes, n, p=shares).astype(np.int32)
        gold = gold[clusters] if pure else gold
        shared = np.sqrt(alike) * normal(rng, n, clusters, icc) + fade * gold / classes

        def run(level):
            right = shared + np.sqrt(1 - alike) * normal(rng, n, clusters, icc) < ndtri(level)
            guess = rng.choice(classes, n, p=shares)
            guess = np.where(guess == gold, (gold + rng.integers(1, classes, n)) % classes, guess)
            return LabelAnswers(classes=_names(classes), gold=gold, predicted=np.where(right, gold, guess).astype("i4"))

        models = [[run(level) for _ in range(runs)] for level in accuracy]
        return Draw(models, clusters, folds=np.arange(n, dtype=np.int32) % folds if folds else None)

    return population


def scores(rows, positives, auc=(0.85,), *, spread=1.0, icc=0.0, alike=0.7, folds=0):
    """Binormal scores. The positives' standard deviation is `spread` times the negatives'."""

    def population(rng, scale):
        n, clusters = layout(rows, rng, scale)
        gold = (normal(rng, n, clusters, icc) < ndtri(positives)).astype(np.int32)
        shared = np.sqrt(alike) * normal(rng, n, clusters, icc)

        def run(level):
            noise = shared + np.sqrt(1 - alike) * normal(rng, n, clusters, icc)
            score = np.where(gold, ndtri(level) * np.hypot(1, spread) + spread * noise, noise)
            return LabelAnswers(classes=_names(2), gold=gold, scores=score, positive=1)

        split = np.arange(n, dtype=np.int32) % folds if folds else None
        return Draw([[run(level)] for level in auc], clusters, folds=split)

    return population


def class_scores(rows, classes, signal, *, zipf=0.0):
    shares = 1 / np.arange(1, classes + 1) ** zipf

    def population(rng, scale):
        gold = rng.choice(classes, rows * scale, p=shares / shares.sum()).astype(np.int32)
        score = rng.standard_normal((len(gold), classes)) + signal * np.eye(classes)[gold]
        odds = np.exp(signal * score)
        probabilities = odds / odds.sum(axis=1, keepdims=True)
        return Draw([[LabelAnswers(classes=_names(classes), gold=gold, scores=probabilities, are_probabilities=True)]])

    return population


def values(rows, errors=(1.0,), *, shape=None, icc=0.0, phi=0.0, block=None, alike=0.5, grades=0, drawn_apart=False):
    """A model for each size of error. `shape` bends the normal errors, and `grades` rounds both sides into ties."""

    def population(rng, scale):
        n, clusters = layout(rows, rng, scale)
        gold = 2 * normal(rng, n, clusters, icc)
        shared = np.sqrt(alike) * normal(rng, n, clusters, icc, phi)

        def run(size):
            error = shared + np.sqrt(1 - alike) * normal(rng, n, clusters, icc, phi)
            error = size * (shape(error, rng) if shape else error)
            if grades:
                graded = [np.floor(grades * ndtr(side / 2)) for side in (gold, gold + error)]
                return ValueAnswers(gold=graded[0], predicted=graded[1])
            return ValueAnswers(gold=gold, predicted=gold + error, latency=np.abs(error))

        return Draw([[run(size)] for size in errors], None if drawn_apart else clusters, block)

    return population


def lognormal(error, rng):
    return np.exp(error)


def offset(error, rng):
    return 10 + error


def student(dof):
    return lambda error, rng: error / np.sqrt(rng.chisquare(dof, len(error)) / dof)


def rankings(queries, signal, candidates=20):
    """Each query's first candidate is the right one."""

    def population(rng, scale):
        n = queries * scale
        score = rng.standard_normal((n, candidates))
        score[:, 0] += signal
        query, candidate = np.indices(score.shape, np.int32).reshape(2, -1)
        judged = Judgements(n, np.arange(n, dtype=np.int32), np.zeros(n, np.int32), np.ones(n))
        return Draw([[RunAnswers(judgements=judged, query=query, candidate=candidate, score=score.ravel())]])

    return population
