import operator

import numpy as np
import pytest
from scipy import stats

from benchgate.stats.compare import adjust_p_values, compare
from support.stats_cases import AUTO, mean_of, normal, samples_of, settings, share_of


def compared(statistics, using=AUTO, merit=operator.pos, **scheme):
    samples = samples_of(list(statistics.values()), using, **scheme)
    return compare("m", dict(zip(statistics, samples, strict=True)), using, merit=merit)


def centred(size, seed):
    return normal(size, seed) - normal(size, seed).mean()


def places(ranks):
    return {name: (rank.rank, rank.lower, rank.upper) for name, rank in ranks.items()}


@pytest.mark.parametrize("shift", [0.05, 0.15, 0.45])
def test_p_follows_the_paired_t_test_below_the_reach_of_the_replicates(shift):
    a, b = centred(400, 0) + shift, centred(400, 1)
    (pair,), _ = compared({"a": mean_of(a), "b": mean_of(b)})
    assert stats.norm.isf(pair.p / 2) == pytest.approx(stats.norm.isf(stats.ttest_rel(a, b).pvalue / 2), rel=0.06)
    assert pair.detectable == pytest.approx(2.8 * stats.sem(a - b), rel=0.05)
    assert pair.difference.value == pytest.approx(shift)


def test_p_is_never_zero():
    for noise in (0, 1e-9):
        (pair,), _ = compared(
            {"a": mean_of(1 + noise * normal(1500)), "b": mean_of(np.zeros(1500))}, settings(replicates=200)
        )
        assert 0 < pair.p < 1e-100


def disagreeing(wins, losses, rows=300):
    return {"a": share_of(np.arange(rows) >= losses), "b": share_of(np.arange(rows) < rows - wins)}


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (3, 0), (6, 0), (10, 0), (7, 2), (14, 5), (8, 20)])
@pytest.mark.parametrize("rows", [300, 3000])
def test_two_shares_get_mcnemars_test(wins, losses, rows):
    (pair,), _ = compared(disagreeing(wins, losses, rows), settings(replicates=100))
    assert pair.p == pytest.approx(stats.chi2.sf((wins - losses) ** 2 / (wins + losses), 1))
    assert pair.significant == (pair.p < 0.05) == (pair.difference.lower > 0 or pair.difference.upper < 0)
    assert (pair.difference.details, pair.difference.mc_error) == ({"wins": wins, "losses": losses}, None)


def test_identical_models_tie_but_could_differ_on_other_rows():
    (pair,), ranks = compared({"a": share_of(normal(99) < 1), "b": share_of(normal(99) < 1)})
    reach = stats.binomtest(0, 99).proportion_ci(method="wilson").high
    assert (pair.difference.value, pair.difference.lower, pair.difference.upper) == pytest.approx((0, -reach, reach))
    assert (pair.p, pair.p_adjusted, pair.significant) == (1, 1, False)
    assert places(ranks) == {"a": (1, 1, 2), "b": (1, 1, 2)}


def test_rounding_is_no_difference():
    values = np.exp(normal(500))
    (pair,), ranks = compared({"a": mean_of(values), "b": mean_of(values * (1 + 4e-16))})
    assert (pair.p, pair.difference.converged) == (1, True)
    assert ranks["a"].rank == ranks["b"].rank == 1


def test_rank_intervals_span_the_models_that_cannot_be_told_apart():
    means = {"best": 2, "second": 1.02, "third": 1, "worst": 0, "broken": np.nan}
    models = {name: mean_of(centred(200, seed) + mean) for seed, (name, mean) in enumerate(means.items())}
    pairs, ranks = compared(models)
    assert places(ranks) == {"best": (1, 1, 1), "second": (2, 2, 3), "third": (3, 2, 3), "worst": (4, 4, 4)}
    assert ranks["second"].tied_with == ["third"]
    assert [pair.p is None for pair in pairs] == [pair.b == "broken" for pair in pairs]
    assert compared(models, merit=operator.neg)[1]["worst"].rank == 1


def test_signed_metrics_rank_by_size():
    means = {"high": 1, "low": -1.01, "true": 0.01}
    models = {name: mean_of(centred(200, seed) + mean) for seed, (name, mean) in enumerate(means.items())}
    pairs, ranks = compared(models, merit=lambda value: -abs(value))
    assert pairs[0].significant
    assert places(ranks) == {"true": (1, 1, 1), "high": (2, 2, 3), "low": (3, 2, 3)}


def test_exact_values_need_no_test():
    (pair,), ranks = compared({"a": mean_of([1, 1], exact=True), "b": mean_of([1, 0], exact=True)})
    assert (pair.p, pair.significant) == (None, True)
    assert places(ranks) == {"a": (1, 1, 1), "b": (2, 2, 2)}


def test_one_model_is_first():
    pairs, ranks = compared({"a": mean_of(normal(9))})
    assert (pairs, places(ranks)) == ([], {"a": (1, 1, 1)})


def test_holm():
    assert adjust_p_values([0.04, None, 0.01, 0.03, 0.9], "holm") == pytest.approx([0.09, None, 0.04, 0.09, 0.9])


def test_benjamini_hochberg_equals_scipy():
    p_values = np.random.default_rng(0).random(30) ** 3
    assert adjust_p_values(p_values.tolist(), "benjamini_hochberg") == pytest.approx(
        stats.false_discovery_control(p_values)
    )
