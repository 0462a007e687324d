import json
import operator

import numpy as np
import pytest
from scipy import stats

import benchgate
from benchgate.core.errors import InputError
from benchgate.core.storage import json_text
from benchgate.stats.combine import combine
from benchgate.stats.compare import compare
from benchgate.stats.difference import difference
from benchgate.stats.paired import tango
from benchgate.stats.sample import load_samples, save_samples
from support.stats_cases import AUTO, bounds_of, mean_of, normal, sample_of, samples_of, settings, share_of

QUICK = settings(replicates=200)
FLIPS = settings(replicates=100, test="sign_flip")


def between(a, b, using=QUICK, **scheme):
    return difference(*samples_of([a, b], using, **scheme), using)


def pair_of(gold, a, b, metric, **options):
    return benchgate.compare(gold, {"a": a, "b": b}, metric, replicates=100, **options).comparisons[0]


@pytest.mark.parametrize(("wins", "losses", "rows"), [(0, 0, 50), (1, 0, 44), (3, 9, 60), (20, 0, 20)])
def test_tangos_bounds_are_where_the_score_is_critical(wins, losses, rows):
    def score(null):
        lost = np.linspace(max(0, -null), (1 - null) / 2, 200_001)
        cells = np.clip([lost + null, lost, 1 - 2 * lost - null], 1e-300, 1)
        likeliest = lost[np.argmax(np.array([wins, losses, rows - wins - losses]) @ np.log(cells))]
        return (wins - losses - rows * null) / np.sqrt(rows * (2 * likeliest + null * (1 - null)))

    assert score(tango(wins, losses, rows, -1.96)) == pytest.approx(1.96, abs=1e-3)


def test_a_difference_of_means_is_the_paired_t_test():
    a, b = normal(20) + 0.5, normal(20, 1)
    found, expected = between(mean_of(a), mean_of(b)), stats.ttest_rel(a, b)
    assert found.p() == pytest.approx(expected.pvalue)
    assert bounds_of(found) == pytest.approx(tuple(expected.confidence_interval()))


CASES = {
    "shares": lambda: (share_of(normal(80) < 1), share_of(normal(80, 1) < 0.5)),
    "skewed": lambda: (mean_of(np.exp(2 * normal(60))), mean_of(np.exp(normal(60, 1)))),
    "sparse": lambda: (mean_of(1.0 * (np.arange(90) < 4)), mean_of(np.zeros(90))),
    "constant": lambda: (mean_of(np.ones(4)), mean_of(np.zeros(4))),
    "many rows": lambda: (mean_of(normal(1100)), mean_of(normal(1100, 1))),
    "not smooth": lambda: (mean_of(normal(50), smooth=False), mean_of(normal(50, 1), smooth=False)),
}


@pytest.mark.parametrize("coverage", [{}, {"p": (0.1, 0.99)}, {"interval": "bca"}, {"mode": "k"}, {"mode": "alpha"}])
@pytest.mark.parametrize("case", CASES)
def test_p_crosses_the_error_rate_at_each_bound(case, coverage):
    found = between(*CASES[case](), settings(coverage=coverage, replicates=200))
    (lower, upper), alpha = bounds_of(found), sum(found.tails)
    assert found.at(found.tails) == pytest.approx((lower, upper))
    step = 1e-4 * (upper - lower)
    assert found.p(lower - step) < alpha < found.p(lower + step)
    assert found.p(upper + step) < alpha < found.p(upper - step)


@pytest.mark.parametrize("wins", [3, 5])
def test_the_sign_test_counts_only_the_rows_that_differ(wins):
    gold = (np.arange(150) < 5).astype(int)
    pair = pair_of(gold, gold, gold * (np.arange(150) >= wins), "balanced_accuracy")
    assert (pair.p, pair.significant) == (pytest.approx(stats.binomtest(wins, wins).pvalue), False)


def test_a_small_class_on_which_the_models_agree_still_counts():
    gold = (np.arange(510) < 10).astype(int)
    pair = pair_of(gold, gold, gold | (np.arange(510) >= 460), "balanced_accuracy")
    assert pair.difference.value == pytest.approx(0.05)
    assert pair.difference.lower < 0


@pytest.mark.parametrize("correction", ["holm", "benjamini_hochberg"])
def test_simultaneous_intervals_give_the_verdict(correction):
    using = settings(correction, replicates=100)
    samples = dict(enumerate(samples_of([mean_of(normal(100, seed) + 0.13 * seed) for seed in range(8)], using)))
    pairs, ranks = compare("m", samples, using, merit=operator.pos)
    assert any(pair.p < 0.05 and not pair.significant for pair in pairs)
    for pair in pairs:
        assert pair.significant == (pair.simultaneous.lower > 0 or pair.simultaneous.upper < 0)
        assert pair.simultaneous.lower <= pair.difference.lower < pair.difference.upper <= pair.simultaneous.upper
    assert ranks == compare("m", samples, QUICK, merit=operator.pos)[1]


def test_sign_flips_equal_scipys_exact_test():
    clusters = np.repeat(range(8), [30, 9, 5, 3, 2, 2, 1, 1])
    values = normal(53) + 0.6
    found = between(mean_of(values, clusters), mean_of(np.zeros(53), clusters), FLIPS, clustered=True)
    for null in (0.0, 0.3):
        totals = np.bincount(clusters, values - null)
        assert found.p(null) == pytest.approx(
            stats.permutation_test((totals,), np.sum, permutation_type="samples").pvalue
        )
    lower = found.estimate.lower
    assert found.p(lower - 1e-9) < 0.05 <= found.p(lower)


def test_five_units_are_too_few_for_sign_flips():
    found = between(mean_of(normal(5)), mean_of(normal(5, 1)), FLIPS)
    assert (found.estimate.lower, found.p()) == (None, None)
    assert "5 rows are too few" in found.estimate.reason


def test_sign_flips_of_many_rows_are_near_the_paired_t_test():
    gold, a, b = np.zeros(300), normal(300), 1.15 * normal(300, 1)
    pair = pair_of(gold, a, b, "mae", test="sign_flip")
    expected = stats.ttest_rel(abs(a), abs(b)).confidence_interval()
    assert pair.difference.interval == "sign_flip"
    assert (pair.difference.lower, pair.difference.upper) == pytest.approx(tuple(expected), abs=0.02)
    assert json.loads(json_text(pair))["simultaneous"]["lower"] == pair.difference.lower


def test_delong_is_the_textbooks():
    gold = np.arange(1200) < 300
    a, b = (np.round(size * gold + normal(1200, seed), 1) for seed, size in enumerate((1.0, 0.85)))
    found = benchgate.compare(gold, {"a": a, "b": b}, "auc", interval="delong", replicates=100)
    first, second = ((1 + np.sign(each[gold][:, None] - each[~gold])) / 2 for each in (a, b))

    def error(wins):
        return np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))

    own = found.estimates["a"]
    assert (own.lower, own.upper) == pytest.approx(stats.norm.interval(0.95, first.mean(), error(first)))
    assert found.comparisons[0].p == pytest.approx(
        2 * stats.norm.sf(abs((first - second).mean()) / error(first - second))
    )


@pytest.mark.parametrize(("options", "words"), [({"interval": "delong"}, "is for auc"), ({"test": "t"}, "no test 't'")])
def test_a_method_that_does_not_apply_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        pair_of([0, 1], [0, 1], [1, 1], "accuracy", **options)


def test_stored_samples_give_the_same_difference(tmp_path):
    samples = samples_of(CASES["shares"](), QUICK)
    save_samples(tmp_path / "samples", {("a",): samples[0], ("b",): samples[1]})
    assert difference(*load_samples(tmp_path / "samples").values(), QUICK) == difference(*samples, QUICK)


def test_tasks_with_few_clusters_pool_their_degrees_of_freedom():
    tasks = normal((20, 3))
    parts = [sample_of(mean_of(task), QUICK, stream=str(name), clustered=True) for name, task in enumerate(tasks)]
    variances = stats.sem(tasks, axis=1) ** 2 / 20**2
    dof = variances.sum() ** 2 / (variances**2 / 2).sum()
    mean = combine(parts, lambda *values: sum(values) / 20, AUTO)
    assert bounds_of(mean) == pytest.approx(stats.t.interval(0.95, dof, tasks.mean(), np.sqrt(variances.sum())))
    assert mean.estimate.warnings == []
