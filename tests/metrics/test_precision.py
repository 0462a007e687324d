"""Values keep their digits at any scale, and rounding never passes for variation."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from benchgate.metrics.quantiles import Quantile
from benchgate.stats.statistic import LANES
from benchgate.tasks.regression.read import ValueAnswers
from support.metric_cases import codes, statistic_of, value_of, value_under

IN_THE_TARGETS_UNIT = ["mae", "rmse", "bias"]
UNITLESS = ["r2", "pearson", "spearman"]


def pair(gold, predicted):
    return ValueAnswers(gold=np.array(gold, float), predicted=np.array(predicted, float))


@pytest.fixture
def sixteenths():
    """Values that stay exact beside a large offset."""
    rng = np.random.default_rng(0)
    gold = rng.integers(-99, 99, 50) / 16
    return gold, gold + rng.integers(-30, 40, 50) / 16, rng.poisson(1, (50, LANES)).astype(np.uint8)


def test_spearman_gives_ties_their_mean_rank():
    assert value_of("spearman", pair([1, 1, 1, 2], [2, 2, 1, 1])) == pytest.approx(-(3**-0.5), abs=1e-15)


@pytest.mark.parametrize("name", IN_THE_TARGETS_UNIT + UNITLESS)
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e-200, 0), (1e200, 0), (1, 1.7e12)])
def test_scale_and_offset_cost_no_digits(name, scale, offset, sixteenths):
    gold, predicted, weights = sixteenths
    expected = statistic_of(name, pair(gold, predicted)).evaluate(weights)
    found = statistic_of(name, pair(gold * scale + offset, predicted * scale + offset)).evaluate(weights)
    np.testing.assert_allclose(found / (1 if name in UNITLESS else scale), expected, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("name", ["pearson", "spearman"])
def test_constant_predictions_have_no_correlation(name):
    answers = pair([1, 2, 3], [0.1] * 3)
    assert np.isnan(value_of(name, answers))
    assert statistic_of(name, answers).undefined.startswith("the predictions are constant")


@pytest.mark.parametrize("name", UNITLESS)
def test_a_constant_replicate_is_undefined_despite_rounding(name):
    rng = np.random.default_rng(0)
    gold = np.concatenate([np.full(7, 0.1), rng.normal(5, 1, 20)])
    weights = np.zeros((27, LANES), np.uint8)
    weights[:7] = rng.integers(1, 9, (7, LANES))
    assert np.isnan(statistic_of(name, pair(gold, rng.normal(size=27))).evaluate(weights)).all()


@pytest.mark.parametrize("name", ["pearson", "r2"])
def test_leaving_out_the_only_other_value_is_undefined(name):
    left_out = statistic_of(name, pair([0.1, 0.1, 0.1, 0.7], [1, 2, 4, 3])).leave_one_out()
    assert np.isnan(left_out).tolist() == [False, False, False, True]


@pytest.mark.parametrize("name", IN_THE_TARGETS_UNIT + UNITLESS)
def test_an_outlier_does_not_blur_the_replicates_that_lack_it(name, sixteenths):
    gold, predicted, _ = sixteenths
    expected = value_of(name, pair(gold[1:], predicted[1:]))
    gold[0], predicted[0] = 1e13, -3e15
    statistic = statistic_of(name, pair(gold, predicted))
    assert value_under(statistic, np.arange(50) > 0) == pytest.approx(expected, rel=1e-12)
    if name != "spearman":
        assert statistic.leave_one_out()[0] == pytest.approx(expected, rel=1e-12)


def test_a_replicate_far_from_the_median_keeps_its_digits(sixteenths):
    gold, predicted, _ = sixteenths
    far = np.arange(50) < 10
    found = value_under(statistic_of("pearson", pair(gold + 2.0**40 * far, predicted)), far)
    assert found == pytest.approx(stats.pearsonr(gold[far], predicted[far]).statistic, rel=1e-12)


def test_a_constant_error_has_exactly_one_value(sixteenths):
    assert set(statistic_of("mae", pair([0] * 50, [0.1] * 50)).evaluate(sixteenths[2])) == {0.1}


def test_a_million_items_neither_overflow_nor_drift():
    n = 2**20
    gold = np.arange(n, dtype=float)
    answers = pair(gold, gold.reshape(-1, 2**10)[:, ::-1].ravel())
    exact = 1 - Fraction(2 * (2**20 - 1), n**2 - 1)
    one_cluster = np.zeros(n)
    assert value_under(statistic_of("spearman", answers, units=one_cluster), [255]) == pytest.approx(exact, abs=1e-12)
    errors = np.where(gold % 2, 0.1, 0.3)
    assert value_of("mae", pair(gold * 0, errors), units=one_cluster) == pytest.approx(0.2, rel=1e-12, abs=0)


@pytest.mark.parametrize("n", [1, 2, 17, 1000])
@pytest.mark.parametrize("q", [0, 0.25, 0.95, 1])
def test_a_weighted_quantile_equals_numpy_on_repeated_rows(n, q):
    rng = np.random.default_rng(n)
    values, weights = rng.normal(size=n).round(2) * 1e-9, rng.poisson(0.7, (n, LANES)).astype(np.uint8)
    expected = [np.quantile(values.repeat(counts), q) if counts.any() else np.nan for counts in weights.T]
    found = Quantile(units=codes(range(n)), values=values, q=q).evaluate(weights)
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-24)
