"""Crossed clusters, sampling weights, training runs and cross-validation, through `score` and `compare`."""

from functools import partial

import numpy as np
from coverage_rates import Rate
from scipy import special, stats

import benchgate

OFFSET = 20.0  # keeps errors positive, so that MAE is their mean


def replicates(design):
    """Only weighted designs take their intervals from the replicates."""
    return 1000 if "weights" in design or not design else 128


def score(gold, prediction, metric, **design):
    return benchgate.score(gold, prediction, metric, replicates=replicates(design), **design)


def holds(estimate, truth):
    return estimate.lower <= truth <= estimate.upper


def differ(gold, a, b, metric, **design):
    found = benchgate.compare(gold, {"a": a, "b": b}, metric, replicates=replicates(design), **design)
    return found.comparisons[0].significant


def t_rejects(values, null=0.0):
    return stats.ttest_1samp(values, null).pvalue < 0.05


def panel(rng, shape, sds, memory=0.0):
    """Series by times, with an effect of each series, one of each time, and noise. The times' effects are AR(1)."""
    shocks = rng.normal(size=shape[1])
    for step in range(1, shape[1]):
        shocks[step] = memory * shocks[step - 1] + np.sqrt(1 - memory**2) * shocks[step]
    return sds[0] * rng.normal(size=(shape[0], 1)) + sds[1] * shocks + rng.normal(size=shape)


def crossed(shape):
    return tuple(np.indices(shape).reshape(2, -1))


def crossed_mean(rng, shape, sds, metric="mae"):
    table = OFFSET + panel(rng, shape, sds)
    found = score(np.zeros(table.size), table.ravel(), metric, clusters=crossed(shape))
    return holds(found, OFFSET), not t_rejects(table.mean(axis=1), OFFSET)


def crossed_accuracy(rng, shape=(30, 12), sds=(0.5, 0.5), truth=0.85):
    right = panel(rng, shape, sds) < np.hypot(1, np.hypot(*sds)) * special.ndtri(truth)
    gold = rng.integers(2, size=right.size)
    found = score(gold, np.where(right.ravel(), gold, 1 - gold), "accuracy", clusters=crossed(shape))
    return holds(found, truth), not t_rejects(right.mean(axis=1), truth)


def crossed_test(rng, gain, shape=(20, 15), sds=(0.5, 0.5)):
    a, b = (OFFSET + panel(rng, shape, sds) for _ in "ab")
    ours = differ(np.zeros(a.size), a.ravel() + gain, b.ravel(), "mae", clusters=crossed(shape))
    table = a + gain - b
    if not gain:
        return ours, t_rejects(table.mean(axis=1))
    rows, columns, cells = (stats.sem(part) ** 2 for part in (table.mean(axis=1), table.mean(axis=0), table.ravel()))
    return ours, abs(table.mean()) > stats.t.isf(0.025, min(shape) - 1) * np.sqrt(
        max(rows + columns - cells, rows, columns)
    )


def clusters_and_blocks(rng, shape=(15, 120), steps=8):
    table = OFFSET + panel(rng, shape, (0.3, 0.5), memory=0.6)
    series = np.tile(np.arange(shape[0]), shape[1])
    found = score(np.zeros(table.size), table.T.ravel(), "mae", clusters=series, block=steps * shape[0])
    return holds(found, OFFSET), not t_rejects(table.mean(axis=1), OFFSET)


def survey(rng, n):
    """A tenth of the sample stands for half of the population."""
    rare = rng.random(n) < 0.1
    return rare, np.where(rare, 9.0, 1.0)


def weighted_accuracy(rng, n, rates):
    rare, weights = survey(rng, n)
    right, gold, truth = rng.random(n) < np.where(rare, *rates), rng.integers(2, size=n), np.mean(rates)
    found = score(gold, np.where(right, gold, 1 - gold), "accuracy", weights=weights)
    low, high = stats.binomtest(round(found.value * n), n).proportion_ci(method="wilson")
    return holds(found, truth), low <= truth <= high


def weighted_metric(rng, metric, n=400):
    """Weights that are unrelated to the answers leave the truth as it is, and add noise."""
    weights, gold = rng.lognormal(size=n), rng.integers(2, size=n)
    noisy = 1.5 * gold + rng.normal(size=n)
    gold, prediction, truth = {
        "auc": (gold, special.expit(noisy), special.ndtr(1.5 / np.sqrt(2))),
        "macro_f1": (gold, (noisy > 0.75).astype(int), special.ndtr(0.75)),
        "mae": (1.5 * gold, noisy, np.sqrt(2 / np.pi)),
        "median_error": (1.5 * gold, noisy, special.ndtri(0.75)),
    }[metric]
    found, plain = score(gold, prediction, metric, weights=weights), score(gold, prediction, metric)
    return holds(found, truth), holds(plain, truth + plain.value - found.value)


def weighted_test(rng, gain, n=300):
    weights, gold = survey(rng, n)[1], rng.integers(2, size=n)
    a, b = (rng.random(n) < rate for rate in (0.8 + gain, 0.8))
    ours = differ(gold, np.where(a, gold, 1 - gold), np.where(b, gold, 1 - gold), "accuracy", weights=weights)
    return ours, t_rejects(weights * (a.astype(float) - b))


def training_runs(rng, hardness, runs, sd, truth):
    """Tell which items each run gets right. A run's own accuracy varies by `sd` around the recipe's."""
    levels = special.ndtri(truth + sd * rng.normal(size=(runs, 1)))
    return 0.9 * hardness + np.sqrt(1 - 0.9**2) * rng.normal(size=(runs, len(hardness))) < levels


def recipe_accuracy(rng, runs, sd, n=2000):
    gold, right = rng.integers(2, size=n), training_runs(rng, rng.normal(size=n), runs, sd, 0.8)
    found = score(gold, list(np.where(right, gold, 1 - gold)), "accuracy", claim="recipe")
    return holds(found, 0.8), not t_rejects(right.mean(axis=0), 0.8)


def recipe_test(rng, runs, sd, gain=0.0, n=2000):
    gold, hardness = rng.integers(2, size=n), rng.normal(size=n)
    a, b = (training_runs(rng, hardness, runs, sd, truth) for truth in (0.8 + gain, 0.8))
    ours = differ(gold, *(list(np.where(right, gold, 1 - gold)) for right in (a, b)), "accuracy", claim="recipe")
    if gain:
        return ours, stats.ttest_ind(a.mean(axis=1), b.mean(axis=1), equal_var=False).pvalue < 0.05
    return ours, t_rejects(a.mean(axis=0) - b.mean(axis=0))


def out_of_fold(x, y, folds):
    predicted = np.empty(len(y))
    for fold in np.unique(folds):
        held = folds == fold
        predicted[held] = x[held] @ np.linalg.lstsq(x[~held], y[~held])[0]
    return predicted


def cross_validation(rng, repeats, n=100, features=20, k=10):
    """Score least squares by its mean squared error, whose expectation over training sets is known."""
    x, y = rng.normal(size=(n, features)), rng.normal(size=n)
    folds = [rng.permutation(n) % k for _ in range(repeats)]
    squares = [(out_of_fold(x, y, each) - y) ** 2 for each in folds]
    truth = 1 + features / (n - n // k - features - 1)
    found = score(np.zeros(n), squares, "mae", folds=folds, claim="recipe")
    return holds(found, truth), not t_rejects(np.mean(squares, axis=0), truth)


def cross_validation_test(rng, n=100, features=20, k=10):
    x, y, folds = rng.normal(size=(2, n, features)), rng.normal(size=n), rng.permutation(n) % k
    a, b = ((out_of_fold(own, y, folds) - y) ** 2 for own in x)
    return differ(np.zeros(n), a, b, "mae", folds=folds, claim="recipe"), t_rejects(a - b)


BY_SERIES, BY_ITEM, UNWEIGHTED = "t over series", "t over items", "the unweighted width"
DESIGNS = [
    Rate("Mean, 20 series × 15 origins", "covers", BY_SERIES, partial(crossed_mean, shape=(20, 15), sds=(0.5, 0.5))),
    Rate("Mean, 20 × 15, independent", "covers", BY_SERIES, partial(crossed_mean, shape=(20, 15), sds=(0, 0))),
    Rate("Mean, 60 series × 3 origins", "covers", BY_SERIES, partial(crossed_mean, shape=(60, 3), sds=(0.5, 0.5))),
    Rate(
        "Median, 20 × 15",
        "covers",
        BY_SERIES,
        partial(crossed_mean, shape=(20, 15), sds=(0.5, 0.5), metric="median_error"),
    ),
    Rate("Accuracy 0.85, 30 × 12", "covers", BY_SERIES, crossed_accuracy),
    Rate("Mean, 15 series × 15 blocks, AR(1) 0.6", "covers", BY_SERIES, clusters_and_blocks),
    Rate("Equal MAEs, 20 × 15", "rejects", BY_SERIES, partial(crossed_test, gain=0.0)),
    Rate("Unequal MAEs, 20 × 15", "finds", "two-way t", partial(crossed_test, gain=0.7)),
    Rate(
        "Weighted accuracy 0.75, n = 300",
        "covers",
        "Wilson on rows",
        partial(weighted_accuracy, n=300, rates=(0.6, 0.9)),
    ),
    Rate(
        "Weighted accuracy 0.94, n = 150",
        "covers",
        "Wilson on rows",
        partial(weighted_accuracy, n=150, rates=(0.9, 0.98)),
    ),
    *(
        Rate(f"{label}, lognormal weights", "covers", UNWEIGHTED, partial(weighted_metric, metric=metric))
        for metric, label in {"auc": "AUC", "macro_f1": "Macro-F1", "mae": "MAE", "median_error": "Median"}.items()
    ),
    Rate("Equal weighted accuracies", "rejects", "t on weighted differences", partial(weighted_test, gain=0.0)),
    Rate("Unequal weighted accuracies", "finds", "t on weighted differences", partial(weighted_test, gain=0.15)),
    Rate("A recipe, 3 runs, sd 2 points", "covers", BY_ITEM, partial(recipe_accuracy, runs=3, sd=0.02)),
    Rate("A recipe, 2 runs, sd 2 points", "covers", BY_ITEM, partial(recipe_accuracy, runs=2, sd=0.02)),
    Rate("Equal recipes, 3 runs, sd 0.5 points", "rejects", BY_ITEM, partial(recipe_test, runs=3, sd=0.005)),
    Rate("Equal recipes, 3 runs, sd 1 point", "rejects", BY_ITEM, partial(recipe_test, runs=3, sd=0.01)),
    Rate("Unequal recipes, 3 runs", "finds", "Welch's t over runs", partial(recipe_test, runs=3, sd=0.01, gain=0.035)),
    Rate("Least squares, 10 folds", "covers", BY_ITEM, partial(cross_validation, repeats=1)),
    Rate("Least squares, 3 × 10 folds", "covers", BY_ITEM, partial(cross_validation, repeats=3)),
    Rate("Equal learners, 10 folds", "rejects", BY_ITEM, cross_validation_test),
]
