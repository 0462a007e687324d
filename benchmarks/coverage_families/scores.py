"""Items that are scored already: repeated samples, pass@K, and a judge that people correct."""

from functools import partial

import numpy as np
from coverage_rates import Rate
from scipy import special, stats

import benchgate

Z = 1.959964


def holds(estimate, truth):
    return estimate.lower <= truth <= estimate.upper


def plain(values, truth):
    return abs(values.mean() - truth) <= Z * stats.sem(values)


def sampled(items, samples, k, shape, rng):
    """Items pass at rates that have a beta distribution, so pass@K is a ratio of beta functions."""
    passes = rng.random((items, samples)) < rng.beta(*shape, (items, 1))
    truth = 1 - special.beta(shape[0], shape[1] + k) / special.beta(*shape)
    rival = passes.ravel() if k == 1 else 1 - (1 - passes.mean(axis=1)) ** k
    return holds(benchgate.score(None, passes, f"pass@{k}" if k > 1 else "mean"), truth), plain(rival, truth)


def verdicts(rng, items, rated, good=0.6, lenient=0.2, harsh=0.03, topics=None):
    rates = good if topics is None else rng.beta(5 * good, 5 * (1 - good), topics.max() + 1)[topics]
    truth = rng.random(items) < rates
    judge = rng.random(items) < np.where(truth, 1 - harsh, lenient)
    return np.where(rng.permutation(items) < rated, truth, np.nan), judge.astype(float)


def judged(items, rated, rng, good=0.6, topics=None, **errors):
    human, judge = verdicts(rng, items, rated, good, topics=topics, **errors)
    found = benchgate.score(human, judge, "corrected_mean", topics)
    bare = benchgate.score(human, judge, "corrected_mean", topics, imagined_errors=False)
    return holds(found, good), holds(bare, good)


def ratings(rng):
    quality = rng.integers(1, 6, 1000).astype(float)
    judge = np.clip(np.round(2 * quality + rng.normal(0.5, 1.5, 1000)), 1, 10) / 2
    human = np.where(rng.permutation(1000) < 100, quality, np.nan)
    return holds(benchgate.score(human, judge, "corrected_mean"), 3), plain(judge, 3)


def favoured(rng):
    """The models are equally good, and the judge is more lenient with one."""
    (human_a, a), (human_b, b) = (verdicts(rng, 1000, 150, lenient=lenient) for lenient in (0.05, 0.3))
    found = benchgate.compare({"a": human_a, "b": human_b}, {"a": a, "b": b}, "corrected_mean")
    return found.comparisons[0].significant, not plain(a - b, 0)


PLUG_IN, BARE = "The plug-in 1 − (1 − c/s)ᵏ", "No imagined errors"
DESIGNS = [
    Rate("Mean, 60 items × 10 samples", "covers", "Samples as rows", partial(sampled, 60, 10, 1, (0.5, 0.7))),
    Rate("pass@5, 60 items × 10 samples", "covers", PLUG_IN, partial(sampled, 60, 10, 5, (0.5, 1.5))),
    Rate("pass@10 near 0.95, 30 items × 20 samples", "covers", PLUG_IN, partial(sampled, 30, 20, 10, (1.5, 1.2))),
    Rate("pass@4 near 0.07, 100 items × 8 samples", "covers", PLUG_IN, partial(sampled, 100, 8, 4, (0.1, 3))),
    Rate("Corrected mean, 150 of 2,000 rated", "covers", BARE, partial(judged, 2000, 150)),
    Rate("Corrected mean, 50 of 1,000 rated", "covers", BARE, partial(judged, 1000, 50)),
    Rate("Corrected mean, a judge wrong in 2%", "covers", BARE, partial(judged, 3000, 80, lenient=0.05, harsh=0)),
    Rate("Corrected mean of 0.92", "covers", BARE, partial(judged, 2000, 100, good=0.92, lenient=0.5)),
    Rate("Corrected mean, 40 clusters", "covers", BARE, partial(judged, 1000, 150, topics=np.arange(1000) % 40)),
    Rate("Corrected ratings, 100 of 1,000", "covers", "The judge alone", ratings),
    Rate("Equal models, a judge that favours one", "rejects", "The judge alone", favoured),
]
