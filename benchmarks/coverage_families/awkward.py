"""Small and awkward test sets: few disagreements, rare and many classes, few clusters, and power at small n."""

import math
from functools import cache

import numpy as np
from coverage_data import Draw, equal, labels, lognormal, scores, uneven, values
from coverage_rates import Rate
from scipy import stats

import benchgate
from benchgate.metrics.means import point_value
from benchgate.plan.metric import MetricSpec
from benchgate.plan.statistics import Bootstrap, Coverage
from benchgate.scoring.prepared import Prepared
from benchgate.stats.bootstrap import resample
from benchgate.stats.combine import combine
from benchgate.stats.difference import difference
from benchgate.stats.scheme import Scheme, Settings
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.regression.read import ValueAnswers

BOOTSTRAP = "percentile bootstrap"
SETTINGS = Settings(Coverage(), Bootstrap(replicates=512))


def _statistics(draw, metric):
    units = np.arange(len(draw.models[0][0].gold)) if draw.clusters is None else draw.clusters
    spec = metric if isinstance(metric, MetricSpec) else MetricSpec(name=metric)
    return [Prepared(runs, units).statistic(spec) for runs in draw.models], int(units[-1]) + 1


def _samples(draw, metric, rng, settings=SETTINGS):
    statistics, units = _statistics(draw, metric)
    scheme = Scheme(int(rng.integers(2**31)), (), units, draw.clusters is not None, draw.block)
    return resample(statistics, scheme, settings, shared=True)


def _truths(population, metric):
    """Return a function that gives each model's value on a very large draw, which is made only once."""
    return cache(
        lambda: [point_value(each) for each in _statistics(population(np.random.default_rng(0), 1_000), metric)[0]]
    )


def _percentiles(replicates):
    return np.nanquantile(replicates, [0.025, 0.975])


def _holds(bounds, truth):
    return bool(bounds[0] <= truth <= bounds[1])


def _bounds(estimate):
    return estimate.lower, estimate.upper


def _classifiers(gold, predictions, classes=2, clusters=None):
    names, gold = tuple(map(str, range(classes))), gold.astype("i4")
    runs = [LabelAnswers(classes=names, gold=gold, predicted=each.astype("i4"), positive=1) for each in predictions]
    return Draw([[run] for run in runs], clusters)


def disagreeing(rows, wins, losses):
    """Two accuracies. Only the first is right on a share `wins` of rows, and only the second on `losses`."""

    def population(rng, scale):
        chance = rng.random(rows * scale)
        first, second = (chance < wins) | (chance > 0.1 + wins + losses), chance > 0.1 + wins
        return _classifiers(np.ones(len(chance)), [first, second])

    return population


def screening(positives, negatives, *rates, nested=True):
    """A model for each (sensitivity, specificity), at thresholds of one score if `nested`, and else independent."""

    def population(rng, scale):
        gold = np.repeat([1, 0], [positives * scale, negatives * scale])
        shared = rng.random(len(gold))

        def predicted(hit, spared):
            chance = shared if nested else rng.random(len(gold))
            return np.where(gold, chance < hit, chance > spared)

        return _classifiers(gold, [predicted(*pair) for pair in rates])

    return population


def many_classes(classes, rows, accuracy=(0.7,), *, fixed=True):
    """Equal classes, of `rows` each or of that many on average. Macro-F1 tends to the accuracy."""

    def population(rng, scale):
        gold = np.repeat(np.arange(classes), rows) if fixed else rng.integers(classes, size=classes * rows)
        wrong = [(gold + rng.integers(1, classes, len(gold))) % classes for _ in accuracy]
        right = [rng.random(len(gold)) < level for level in accuracy]
        return _classifiers(
            gold, [np.where(*pair) for pair in zip(right, [gold] * len(wrong), wrong, strict=True)], classes
        )

    return population


def failing_sites(sites, failing, failed=0.3):
    """Sites of 40 rows and accuracy 0.92, but for a share that fail."""

    def population(rng, scale):
        clusters = np.repeat(np.arange(sites * scale), 40)
        accuracy = np.where(rng.random(sites * scale) < failing, failed, 0.92)[clusters]
        gold = rng.integers(2, size=len(clusters))
        return _classifiers(gold, [np.where(rng.random(len(gold)) < accuracy, gold, 1 - gold)], clusters=clusters)

    return population


def shifted(sizes, shift):
    """Two models' errors, which differ by `shift` and by normal noise that is half shared within clusters."""

    def population(rng, scale):
        clusters = np.repeat(np.arange(len(sizes)), sizes)
        noise = math.sqrt(0.5) * (rng.standard_normal(len(sizes))[clusters] + rng.standard_normal(len(clusters)))
        gold, errors = np.zeros(len(clusters)), [10 + shift + noise, np.full(len(clusters), 10.0)]
        return Draw(
            [[ValueAnswers(gold=gold, predicted=each)] for each in errors], clusters if max(sizes) > 1 else None
        )

    return population


def covers(name, metric, population, truth=None, settings=SETTINGS):
    truths = _truths(population, metric)

    def trial(rng):
        sample = _samples(population(rng, 1), metric, rng, settings)[0]
        true = truths()[0] if truth is None else truth
        if sample.estimate.lower is None:
            return None
        return _holds(_bounds(sample.estimate), true), _holds(_percentiles(sample.replicates), true)

    return Rate(name, "covers", BOOTSTRAP, trial)


def custom_recall(name, positives, sensitivity, **declared):
    def recall(gold, prediction):
        return prediction[gold == 1].mean() if gold.any() else math.nan

    def trial(rng):
        answers = screening(positives, 100, (sensitivity, 0.9))(rng, 1).models[0][0]
        metric = benchgate.metric(higher_is_better=True, name="custom_recall", **declared)(recall)
        found = [
            benchgate.score(answers.gold, answers.predicted, metric, replicates=192, interval=interval)
            for interval in ("auto", "percentile")
        ]
        return tuple(_holds(_bounds(each), sensitivity) for each in found)

    return Rate(name, "covers", BOOTSTRAP, trial)


def paired(name, counted, metric, population, *, truth=0.0, rival=None, test="auto"):
    """`truth` is the true difference, or None to simulate it. `rival` gives a p-value, in place of the bootstrap."""
    settings = Settings(SETTINGS.coverage, Bootstrap(replicates=100) if rival else SETTINGS.bootstrap, test=test)
    truths = _truths(population, metric)

    def trial(rng):
        draw = population(rng, 1)
        a, b = _samples(draw, metric, rng, settings)
        found = difference(a, b, settings)
        if found.estimate.lower is None:
            return None
        true = np.subtract(*truths()) if truth is None else truth
        if rival:
            return found.p() < 0.05, rival(draw) < 0.05
        both = _bounds(found.estimate), _percentiles(a.replicates - b.replicates)
        if counted == "passes":
            return tuple(lower >= true for lower, _ in both)
        if counted == "covers":
            return tuple(_holds(bounds, true) for bounds in both)
        return found.p() < 0.05, not _holds(both[1], 0)

    return Rate(name, counted, rival.__doc__ if rival else BOOTSTRAP, trial)


def over_tasks(name, counted, metric, population, tasks, truth=0.0):
    """The mean over independent tasks: its interval if there is one model, and the test if there are two."""

    def trial(rng):
        by_model = zip(*(_samples(population(rng, 1), metric, rng) for _ in range(tasks)), strict=True)
        means = [combine(parts, lambda *each: sum(each) / tasks, SETTINGS, paired=False) for parts in by_model]
        if counted == "covers":
            return _holds(_bounds(means[0].estimate), truth), _holds(_percentiles(means[0].replicates), truth)
        replicates = means[0].replicates - means[1].replicates
        return difference(*means, SETTINGS).p() < 0.05, not _holds(_percentiles(replicates), 0)

    return Rate(name, counted, BOOTSTRAP, trial, target=(0.92, 0.985) if counted == "covers" else None)


def mcnemar(draw):
    """exact McNemar"""
    a, b = (runs[0].gold == runs[0].predicted for runs in draw.models)
    wins, losses = int((a & ~b).sum()), int((b & ~a).sum())
    return 2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5)


def paired_t(draw):
    """paired t"""
    a, b = (np.abs(runs[0].gold - runs[0].predicted) for runs in draw.models)
    each = a - b if draw.clusters is None else np.bincount(draw.clusters, a - b) / np.bincount(draw.clusters)
    return 2 * stats.t.sf(abs(each.mean()) / stats.sem(each), len(each) - 1)


def delong(draw):
    """DeLong"""
    positive = draw.models[0][0].gold == 1
    a, b = (1.0 * (runs[0].scores[positive, None] > runs[0].scores[~positive]) for runs in draw.models)
    variance = sum((a - b).mean(axis=axis).var(ddof=1) / a.shape[1 - axis] for axis in (0, 1))
    return 2 * stats.norm.sf(abs((a - b).mean()) / math.sqrt(variance))


RARE_F1 = MetricSpec(name="micro_f1", ignore_labels=["0"])
UNEQUAL = [200, 60, 20, 10, 10, 5, 3, 2]
ALPHA = Settings(Coverage(mode="alpha"), SETTINGS.bootstrap)

DESIGNS = [
    *(
        paired(f"One point worse, n = {n}", "passes", "accuracy", disagreeing(n, 0, 0.01), truth=-0.01)
        for n in (50, 200, 500)
    ),
    paired("Two points worse, some wins, n = 300", "passes", "accuracy", disagreeing(300, 0.01, 0.03), truth=-0.02),
    paired("Macro-F1 a point worse, n = 200", "passes", "macro_f1", labels(200, 4, [0.89, 0.9], alike=1), truth=None),
    paired(
        "Recall 0.1 worse, 30 positives", "passes", "recall", screening(30, 200, (0.8, 0.9), (0.9, 0.9)), truth=-0.1
    ),
    paired(
        "MAE a fifth worse, lognormal, n = 50",
        "covers",
        "mae",
        values(50, [1.2, 1], shape=lognormal),
        truth=0.2 * math.exp(0.5),
    ),
    paired("Equal accuracies, 6 disagreements", "rejects", "accuracy", disagreeing(200, 0.015, 0.015), rival=mcnemar),
    *(
        paired(
            f"Equal balanced accuracies, {n} positives",
            "rejects",
            "balanced_accuracy",
            screening(n, 500, (0.9, 0.8), (0.8, 0.9)),
        )
        for n in (10, 20, 80)
    ),
    paired(
        "Equal recalls, 15 positives", "rejects", "recall", screening(15, 200, (0.7, 0.9), (0.7, 0.9), nested=False)
    ),
    paired("Equal MCCs, 15 positives", "rejects", "mcc", labels(300, 2, [0.9, 0.9], zipf=4.25)),
    paired("Equal Macro-F1, 40 Zipf(1.5) classes", "rejects", "macro_f1", labels(964, 40, [0.8, 0.8], zipf=1.5)),
    paired("Equal AUCs, n = 40", "rejects", "auc", scores(40, 0.4, [0.8, 0.8]), rival=delong),
    paired("Equal MAEs, n = 10", "rejects", "mae", values(10, [1, 1]), rival=paired_t),
    paired(
        "Equal MAEs, 8 unequal clusters, sign flips",
        "rejects",
        "mae",
        shifted(UNEQUAL, 0),
        rival=paired_t,
        test="sign_flip",
    ),
    paired("Accuracy, n = 200", "finds", "accuracy", disagreeing(200, 0.06, 0.015), rival=mcnemar),
    paired("AUC, n = 80", "finds", "auc", scores(80, 0.4, [0.85, 0.76]), rival=delong),
    paired("AUC, 15 positives", "finds", "auc", scores(300, 0.05, [0.9, 0.8]), rival=delong),
    paired("MAE, n = 20", "finds", "mae", values(20, [1.6, 1]), rival=paired_t),
    paired("MAE, shifted, n = 10", "finds", "mae", shifted([1] * 10, 0.75), rival=paired_t),
    paired("MAE, lognormal errors, n = 40", "finds", "mae", values(40, [1.5, 1], shape=lognormal), rival=paired_t),
    paired("MAE, 6 clusters", "finds", "mae", shifted([10] * 6, 0.9), rival=paired_t),
    paired(
        "MAE, 8 unequal clusters, sign flips", "finds", "mae", shifted(UNEQUAL, 1.2), rival=paired_t, test="sign_flip"
    ),
    covers("One class's F1, 16 positives", RARE_F1, screening(16, 400, (0.9, 0.995)), 28.8 / 32.4),
    covers("MCC, 16 positives", "mcc", screening(16, 400, (0.9, 0.995))),
    covers("Kappa, 10 positives", "kappa", screening(10, 400, (0.8, 0.995))),
    covers("Micro-F1 of three rare classes", RARE_F1, labels(200, 4, [0.99], zipf=4)),
    custom_recall("A custom recall, 16 positives", 16, 0.91),
    covers("Macro-F1, 5,000 classes of 15", "macro_f1", many_classes(5000, 15), 0.7),
    covers("Macro-F1, 1,000 classes of about 20", "macro_f1", many_classes(1000, 20, fixed=False), 0.7),
    covers("Macro-F1, 1,000 classes of about 5", "macro_f1", many_classes(1000, 5, fixed=False), 0.7),
    covers("Macro-F1, 1,000 classes of 2", "macro_f1", many_classes(1000, 2), 0.7),
    paired(
        "Macro-F1 difference, 1,000 classes of about 10",
        "covers",
        "macro_f1",
        many_classes(1000, 10, [0.95, 0.6], fixed=False),
        truth=0.35,
    ),
    covers("Accuracy, 15 sites, one in ten fails", "accuracy", failing_sites(15, 0.1), 0.858),
    covers("Macro-F1, 8 sites, one in five fails", "macro_f1", failing_sites(8, 0.2), 0.796),
    covers("Accuracy, 40 sites, one in twenty fails", "accuracy", failing_sites(40, 0.05), 0.889),
    covers("`alpha` mode, one giant cluster", "mae", shifted([150] + [5] * 30, 0), 10, ALPHA),
    over_tasks("Mean of 40 tasks of 3 clusters", "covers", "accuracy", labels(equal(3, 20), icc=0.3), 40, 0.8),
    over_tasks(
        "Mean of 10 tasks of 5 uneven clusters", "covers", "accuracy", labels(uneven(5, 20, 0.5), icc=0.3), 10, 0.8
    ),
    over_tasks("Mean of 20 tasks of 20 rows", "covers", "accuracy", labels(20), 20, 0.8),
    over_tasks("Mean of 20 Macro-F1, 10 classes of about 20", "covers", "macro_f1", labels(200, 10), 20, 0.8),
    over_tasks(
        "Equal means of 40 tasks of 3 clusters", "rejects", "accuracy", labels(equal(3, 20), 2, [0.8, 0.8], icc=0.3), 40
    ),
]
