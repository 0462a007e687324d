import numpy as np
import pytest
from scipy import stats

import benchgate
from benchgate.plan.metric import MetricSpec
from benchgate.scoring.prepared import Prepared
from benchgate.stats.estimate import describe
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.regression.read import ValueAnswers
from support.stats_cases import bounds_of, mean_of, normal, sample_of, settings, share_of, warns


def metric(name, answers):
    return Prepared([answers], np.arange(len(answers.gold))).statistic(MetricSpec(name=name))


def auc_of(gold, scores):
    gold = np.asarray(gold, np.int32)
    return metric("auc", LabelAnswers(classes=("0", "1"), gold=gold, scores=np.asarray(scores, float), positive=1))


def test_twenty_of_twenty_right():
    estimate = sample_of(share_of(np.ones(20))).estimate
    assert (estimate.value, round(estimate.lower, 3), estimate.upper) == (1, 0.839, 1)
    assert (estimate.interval, estimate.converged, estimate.replicates, estimate.warnings) == ("wilson", True, 0, [])


@pytest.mark.parametrize("hits", [0, 1, 37, 200])
def test_wilson_equals_scipy(hits):
    expected = stats.binomtest(hits, 200).proportion_ci(0.9, "wilson")
    sample = sample_of(share_of(np.arange(200) < hits), settings(coverage={"p": (0.05, 0.95)}))
    assert bounds_of(sample) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize("coverage", [{}, {"interval": "bca"}, {"mode": "k"}])
def test_auc_with_one_positive_has_a_value_and_no_interval(coverage):
    estimate = sample_of(auc_of(np.arange(10) == 7, np.arange(10)), settings(coverage=coverage)).estimate
    assert estimate.value == pytest.approx(7 / 9)
    assert (estimate.lower, estimate.upper, estimate.se, estimate.interval) == (None,) * 4
    assert "only one item is positive" in estimate.reason


def test_auc_follows_delong_on_the_logit_scale():
    gold = np.arange(600) < 250
    scores = gold + normal(600)
    wins = scores[gold][:, None] > scores[~gold]
    se = np.sqrt(wins.mean(axis=1).var(ddof=1) / 250 + wins.mean(axis=0).var(ddof=1) / 350)
    auc = wins.mean()
    expected = stats.logistic.cdf(stats.logistic.ppf(auc) + np.array([-1.96, 1.96]) * se / (auc * (1 - auc)))
    sample = sample_of(auc_of(gold, scores))
    assert (sample.estimate.interval, sample.estimate.se) == ("logit_delong", pytest.approx(se))
    assert bounds_of(sample) == pytest.approx(expected, abs=2e-4)


def test_perfect_separation_of_few_positives_is_not_certainty():
    gold = np.arange(200) >= 190
    best, worst = sample_of(auc_of(gold, np.arange(200))), sample_of(auc_of(gold, -np.arange(200)))
    assert 0.8 < best.estimate.lower < 0.92
    assert bounds_of(worst) == pytest.approx((0, 1 - best.estimate.lower))
    assert warns(best, "Few positives: 10")


@pytest.mark.parametrize("shortcut", [True, False])
@pytest.mark.parametrize("method", ["bca", "percentile"])
def test_named_intervals_equal_scipy(method, shortcut):
    values = np.exp(normal(60))
    expected = stats.bootstrap((values,), np.mean, n_resamples=40_000, method=method, rng=1).confidence_interval
    sample = sample_of(mean_of(values, shortcut=shortcut), settings(coverage={"interval": method}, replicates=40_000))
    assert sample.estimate.interval == method
    assert bounds_of(sample) == pytest.approx(tuple(expected), abs=0.015 * (expected.high - expected.low))


def test_k_and_alpha_modes_multiply_the_standard_error():
    values = normal(40)
    for coverage, factor in (({"mode": "k", "k": 3}, 3), ({"mode": "alpha", "alpha": 0.1}, stats.t.ppf(0.95, 39))):
        sample = sample_of(mean_of(values), settings(coverage=coverage, replicates=32_000))
        se = sample.estimate.se
        assert se == pytest.approx(values.std() / np.sqrt(40), rel=0.012)
        assert bounds_of(sample) == pytest.approx(values.mean() + np.array([-1, 1]) * factor * se)
        assert sample.estimate.coverage == coverage


@pytest.mark.parametrize("coverage", [{}, {"mode": "alpha"}])
def test_few_clusters_get_the_t_interval_of_their_means(coverage):
    values = normal((8, 5)) + normal((8, 1), seed=1)
    statistic = mean_of(values.ravel(), np.repeat(range(8), 5))
    sample = sample_of(statistic, settings(coverage=coverage), clustered=True)
    assert bounds_of(sample) == pytest.approx(tuple(stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()))
    assert (sample.estimate.n, sample.estimate.groups) == (40, 8)
    assert warns(sample, "Few clusters: 8")
    assert not warns(sample, "unseen clusters")


def test_a_bound_that_allows_for_unseen_clusters_says_so():
    gold = np.arange(800) % 2
    answers = np.where(np.arange(800) % 13, gold, 1 - gold)
    estimate = benchgate.score(gold, answers, "accuracy", clusters=np.arange(800) // 100)
    assert estimate.lower == pytest.approx(estimate.value * 8 / (8 + stats.norm.ppf(0.975) ** 2))
    assert "The interval allows for unseen clusters that differ." in estimate.warnings


def test_wilsons_bound_alone_is_not_said_to_allow_for_unseen_clusters():
    gold = np.arange(800) % 2
    scores = 3.5 * gold + np.random.default_rng(0).normal(size=800)
    estimate = benchgate.score(gold, scores, "auc", clusters=np.arange(800) // 100)
    assert (estimate.interval.endswith("_wilson_hull"), estimate.lower > 0.9) == (True, True)
    assert estimate.warnings == ["Few clusters: 8. The interval is only approximate."]


def test_one_large_cluster_makes_many_count_as_few():
    clusters = np.append(np.zeros(100, int), np.arange(1, 101))
    sample = sample_of(mean_of(normal(200), clusters), clustered=True)
    assert warns(sample, "Few clusters: 101, so uneven in size that they count as 4")


def test_copies_within_clusters_add_no_certainty():
    values = normal(300)
    sample = sample_of(mean_of(np.repeat(values, 4), np.repeat(range(300), 4)), clustered=True)
    assert sample.estimate.se == pytest.approx(stats.sem(values), rel=0.05)


def test_clusters_with_no_error_still_get_an_interval():
    sample = sample_of(share_of(np.ones(100), np.arange(100) % 20), clustered=True)
    assert bounds_of(sample) == pytest.approx((0.839, 1), abs=5e-4)


def test_a_slice_counts_and_uses_only_its_own_clusters():
    values, clusters = normal(30), np.repeat([3, 40, 41, 77, 90, 99], 5)
    sample = sample_of(mean_of(values, clusters), units=100, clustered=True)
    expected = stats.ttest_1samp(values.reshape(6, 5).mean(axis=1), 0).confidence_interval()
    assert (sample.estimate.n, sample.estimate.groups) == (30, 6)
    assert bounds_of(sample) == pytest.approx(tuple(expected))


def test_the_grouped_jackknife_is_not_fooled_by_a_pattern_in_the_ids():
    values = np.sort(normal(3000))
    shifts = next(iter(sample_of(mean_of(values, shortcut=False), settings(replicates=100)).influences.values())).shifts
    assert np.sqrt(np.sum(shifts**2)) == pytest.approx(stats.sem(values), rel=0.15)


def test_blocks_see_the_variance_of_a_dependent_series():
    series = np.convolve(normal(4004), np.ones(5), "valid")
    sample = sample_of(mean_of(series), block=40)
    assert sample.estimate.se == pytest.approx(5 / np.sqrt(4000), rel=0.2)
    assert (sample.estimate.groups, sample.estimate.warnings) == (100, [])


def test_blocks_that_are_too_short_warn():
    assert warns(sample_of(mean_of(np.cumsum(normal(1000))), block=10), "Use a longer `block`")


def test_rare_classes_get_the_hull_and_a_warning_where_it_is_not_made():
    gold = np.repeat(range(30), 4).astype(np.int32)
    predicted = np.where(normal(120) < 0.8, gold, (gold + 1) % 30).astype(np.int32)
    statistic = metric("macro_f1", LabelAnswers(classes=tuple(map(str, range(30))), gold=gold, predicted=predicted))
    sample = sample_of(statistic)
    reach = 1.96 * np.sqrt(119 * statistic.leave_one_out().var())
    assert (
        sample.estimate.lower <= sample.estimate.value - reach < sample.estimate.value + reach <= sample.estimate.upper
    )
    assert "jackknife" in describe(sample.estimate.interval)
    assert abs(sample.bias) < sample.estimate.se
    assert sample.estimate.warnings == []
    assert warns(sample_of(statistic, settings(coverage={"interval": "bca"})), "Rare classes: 30 of 30")


def test_a_bias_of_over_a_standard_error_warns():
    gold = np.repeat(range(300), 4).astype(np.int32)
    predicted = np.where(normal(1200) < 0.8, gold, (gold + 1) % 300).astype(np.int32)
    answers = LabelAnswers(classes=tuple(map(str, range(300))), gold=gold, predicted=predicted)
    assert warns(sample_of(metric("macro_f1", answers)), "Rare classes: 300 of 300")


def test_a_quantile_that_runs_out_of_data_warns():
    def p95(count):
        latency = np.exp(normal(count))
        return sample_of(metric("latency_p95", ValueAnswers(gold=latency, predicted=latency, latency=latency))), latency

    short, latency = p95(50)
    assert short.estimate.upper >= latency.max()
    assert warns(short, "most extreme value")
    assert p95(500)[0].estimate.warnings == []


def test_heavy_tails_warn():
    assert warns(sample_of(mean_of(np.append(normal(300), 40))), "A handful of rows")
    assert sample_of(mean_of(normal(300))).estimate.warnings == []


def test_zero_width_warns():
    sample = sample_of(mean_of(np.full(50, 0.1)))
    assert bounds_of(sample) == pytest.approx((0.1, 0.1))
    assert sample.estimate.converged
    assert warns(sample, "zero width")


@pytest.mark.parametrize("scale", [1e-100, 1e-9, 1e100])
def test_intervals_scale_with_their_unit(scale):
    values = np.exp(normal(80))
    expected = np.array(bounds_of(sample_of(mean_of(values))))
    assert np.array(bounds_of(sample_of(mean_of(values * scale)))) / scale == pytest.approx(expected, rel=1e-9)


def test_one_unit_gives_no_interval():
    estimate = sample_of(mean_of([1, 2, 3], [0, 0, 0]), clustered=True).estimate
    assert (estimate.value, estimate.lower) == (2, None)
    assert "at least two clusters" in estimate.reason


def test_alpha_mode_takes_the_effective_degrees_of_freedom():
    clusters = np.append(np.zeros(100, int), np.arange(1, 101))
    using = settings(coverage={"mode": "alpha"}, replicates=100)
    estimate = sample_of(mean_of(normal(200), clusters), using, clustered=True).estimate
    assert estimate.upper - estimate.value == pytest.approx(stats.t.ppf(0.975, 200**2 / 10_100 - 1) * estimate.se)


@pytest.mark.parametrize(
    ("name", "options"), [("f1", {}), ("micro_f1", {"ignore_labels": [0]}), ("macro_f1", {"ignore_labels": [0]})]
)
def test_one_classs_f1_maps_wilsons_interval_of_the_jaccard_index(name, options):
    rows = np.arange(400)
    found = benchgate.score(1 * (rows < 16), 1 * ((rows > 0) & (rows < 18)), name, **options)
    jaccard = np.array(stats.binomtest(15, 18).proportion_ci(method="wilson"))
    assert (found.lower, found.upper) == pytest.approx(2 * jaccard / (1 + jaccard))


@pytest.mark.parametrize(
    ("top", "declared"), [(1, {}), (100, {"bounds": (0, 100)}), (1, {"trials": lambda gold, _: gold.sum()})]
)
def test_a_custom_recall_rests_on_its_positives(top, declared):
    @benchgate.metric(higher_is_better=True, **declared)
    def found(gold, prediction):
        return top * prediction[gold == 1].mean()

    gold = 1 * (np.arange(200) < 16)
    expected = stats.binomtest(16, 16).proportion_ci(method="wilson").low
    assert benchgate.score(gold, gold, found, replicates=100).lower == pytest.approx(top * expected)


def test_the_interval_of_many_classes_holds_the_value_and_allows_for_its_bias():
    rng = np.random.default_rng(0)
    gold = rng.integers(3000, size=45_000)
    found = benchgate.score(gold, np.where(rng.random(45_000) < 0.7, gold, rng.integers(3000, size=45_000)), "macro_f1")
    assert found.lower < found.value < 0.7 - 2 * found.se < 0.7 < found.upper
    assert "may run low" in found.warnings[0]


def test_a_dozen_like_clusters_allow_for_one_that_fails():
    sample = sample_of(share_of(np.arange(600) % 10 > 0, np.arange(600) // 50), clustered=True)
    assert sample.estimate.lower == pytest.approx(0.9 * stats.binomtest(12, 12).proportion_ci(method="wilson").low)


def test_an_unbounded_mean_states_what_it_cannot_show():
    estimate = sample_of(mean_of(normal(300))).estimate
    assert "1 in 100 rows" in estimate.details["unseen"]
    assert "unseen" not in sample_of(share_of(normal(300) < 1)).estimate.details
