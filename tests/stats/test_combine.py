import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from benchgate.stats.combine import add_budget, combine
from support.stats_cases import AUTO, bounds_of, mean_of, normal, sample_of, samples_of, settings, share_of, warns


def average(*parts):
    return sum(parts) / len(parts)


@pytest.mark.parametrize("coverage", [{}, {"interval": "bca"}, {"interval": "percentile"}, {"mode": "k"}])
def test_variances_of_independent_sides_add(coverage):
    using = settings(coverage=coverage)
    a, b = sample_of(mean_of(normal(300)), using), sample_of(mean_of(normal(200, 1)), using, stream="real")
    gap = combine([a, b], lambda a, b: 100 * (a - b), using)
    se = 100 * np.hypot(stats.sem(normal(300)), stats.sem(normal(200, 1)))
    assert (gap.estimate.n, gap.estimate.se) == (500, pytest.approx(se, rel=0.04))
    assert np.ptp(bounds_of(gap)) == pytest.approx(3.95 * se, rel=0.06)
    assert gap.estimate.converged


def test_parts_on_the_same_units_stay_paired():
    a, b = normal(200), normal(200) + 0.1 * normal(200, 1)
    parts = samples_of([mean_of(a), mean_of(b)])
    difference, mean = combine(parts, np.subtract, AUTO).estimate, combine(parts, average, AUTO).estimate
    assert (difference.interval, difference.n) == ("percentile", 200)
    assert difference.se == pytest.approx(stats.sem(a - b), rel=0.04)
    assert mean.se == pytest.approx(stats.sem((a + b) / 2), rel=0.04)


def test_a_difference_over_few_clusters_is_the_paired_t_interval():
    a, b, clusters = normal((9, 4)), normal((9, 4), 1), np.repeat(range(9), 4)
    parts = samples_of([mean_of(a.ravel(), clusters), mean_of(b.ravel(), clusters)], clustered=True)
    expected = stats.ttest_rel(a.mean(axis=1), b.mean(axis=1)).confidence_interval()
    assert bounds_of(combine(parts, np.subtract, AUTO)) == pytest.approx(tuple(expected))


def test_nesting_equals_one_flat_function():
    first = samples_of([mean_of(normal(100, seed)) for seed in (0, 1)])
    second = samples_of([mean_of(normal(80, seed)) for seed in (2, 3)], stream="other")
    scores = [combine(model, average, AUTO) for model in zip(first, second, strict=True)]
    flat = combine([*first, *second], lambda a1, b1, a2, b2: (a1 + a2) / 2 - (b1 + b2) / 2, AUTO)
    assert bounds_of(combine(scores, np.subtract, AUTO)) == pytest.approx(bounds_of(flat))


@pytest.mark.parametrize(
    ("statistic", "clustered"), [(share_of(np.ones(40)), False), (mean_of(normal(50), np.arange(50) % 5), True)]
)
def test_an_aggregate_is_no_surer_than_its_one_part(statistic, clustered):
    part = sample_of(statistic, clustered=clustered)
    aggregate = combine([part], average, AUTO)
    assert bounds_of(aggregate) == pytest.approx(bounds_of(part), abs=0.01 * np.ptp(bounds_of(part)))
    assert aggregate.approximate == part.approximate


def test_a_part_in_another_coverage_mode_is_rescaled():
    part = sample_of(mean_of(normal(300)), settings(coverage={"mode": "k", "k": 4}))
    assert np.ptp(bounds_of(combine([part], average, AUTO))) == pytest.approx(3.92 * part.estimate.se, rel=0.05)


@pytest.mark.parametrize("lead", [-8, 0, 2, 4, 8])
def test_a_sigmoid_score_converges_even_when_it_saturates(lead):
    part = sample_of(mean_of(normal(200)))
    value, se = part.estimate.value, part.estimate.se
    score = combine([part], lambda m: stats.logistic.cdf((m - value) / se + lead), AUTO, bounds=(0, 1))
    assert score.estimate.converged
    assert stats.logistic.ppf(bounds_of(score)) == pytest.approx((lead - 1.96, lead + 1.96), abs=0.2)


def test_an_aggregate_has_a_convergence_status_of_its_own():
    using = settings(replicates=2000)
    part = sample_of(mean_of(normal(200)), using)
    skewed = combine([part], lambda m: np.exp(2 * m / part.estimate.se), using)
    assert part.estimate.converged
    assert not skewed.estimate.converged


def test_what_a_part_lacks_the_result_lacks():
    good, undefined = samples_of([mean_of(normal(50)), mean_of([np.nan] * 50, undefined="it is constant")])
    single = sample_of(mean_of([3.0]), stream="other")
    nested = combine([combine([good, undefined], average, AUTO), good], average, AUTO).estimate
    assert (nested.value, nested.reason) == (None, "a part is undefined: it is constant")
    bare = combine([good, single], np.add, AUTO).estimate
    assert (bare.value, bare.lower) == (good.estimate.value + 3, None)
    assert bare.reason.startswith("a part has no interval")


def test_exact_parts_are_constants():
    varying, exact = samples_of([mean_of(normal(50)), mean_of(np.ones(50), exact=True)])
    assert combine([varying, exact], np.add, AUTO).estimate.se == pytest.approx(varying.estimate.se, rel=0.03)
    assert bounds_of(combine([exact, exact], np.add, AUTO)) == (2, 2)


def test_a_budget_reaches_aggregates_and_cancels_in_differences():
    plain = samples_of([mean_of(normal(100, seed)) for seed in (0, 1)])
    wide = [add_budget(sample, 4.0, AUTO) for sample in plain]
    assert combine(wide, np.subtract, AUTO).estimate == combine(plain, np.subtract, AUTO).estimate
    assert combine(wide[:1], lambda m: m / 2, AUTO).estimate.se == pytest.approx(wide[0].estimate.se / 2, rel=1e-3)


def test_one_split_resampled_in_two_ways_warns():
    rows, clusters = sample_of(mean_of(normal(90))), sample_of(mean_of(normal(90), np.arange(90) // 2), clustered=True)
    assert warns(combine([rows, clusters], average, AUTO), "treated as independent")


def test_combining_needs_neither_numba_nor_scipy():
    code = "import sys, benchgate.stats.compare; sys.exit('numba' in sys.modules or 'scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
