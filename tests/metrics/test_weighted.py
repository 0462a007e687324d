import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import benchgate
from benchgate import InputError, compare, score
from support.metric_cases import CASES, statistic_of, value_under

N = 60
REFUSED = {"spearman", "corrected_mean"}


@pytest.fixture
def rng():
    return np.random.default_rng(2)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_whole_weights_act_as_repeated_rows(case, rng):
    answers, weights, drawn = case.make(rng, N), rng.integers(0, 4, N), rng.integers(1, 3, N)
    try:
        weighted = statistic_of(case.name, answers, weights=weights / 7, **case.options)
    except InputError:
        assert case.name in REFUSED or "method" in case.options
        return
    plain = statistic_of(case.name, answers, **case.options)
    if plain.smooth or case.name == "sensitivity_at":
        expected = value_under(plain, weights * drawn)
    else:  # quantiles interpolate by the number of rows, which weights do not have
        expected = value_under(statistic_of(case.name, answers, weights=weights * drawn, **case.options), np.ones(N))
    assert value_under(weighted, drawn) == pytest.approx(expected, rel=1e-10, nan_ok=True)


def pair(kind, rng):
    gold = rng.integers(2 if kind in ("binary", "scores") else 4, size=N)
    if kind == "values":
        return gold + rng.normal(size=N), gold + rng.normal(size=N)
    if kind == "scores":
        return gold, ((gold + 3 * rng.random(N) + 0.5) / 5).round(1)
    return gold, np.where(rng.random(N) < 0.6, gold, rng.permutation(gold))


@pytest.mark.parametrize(
    ("metric", "kind", "oracle", "options"),
    [
        ("accuracy", "labels", sk.accuracy_score, {}),
        ("balanced_accuracy", "labels", sk.balanced_accuracy_score, {}),
        *((f"{mean}_f1", "labels", sk.f1_score, {"average": mean}) for mean in ("macro", "micro", "weighted")),
        ("mcc", "labels", sk.matthews_corrcoef, {}),
        ("kappa", "labels", sk.cohen_kappa_score, {}),
        ("precision", "binary", sk.precision_score, {}),
        ("recall", "binary", sk.recall_score, {}),
        ("f1", "binary", sk.f1_score, {}),
        ("auc", "scores", sk.roc_auc_score, {}),
        ("average_precision", "scores", sk.average_precision_score, {}),
        ("brier", "scores", sk.brier_score_loss, {}),
        ("log_loss", "scores", sk.log_loss, {}),
        ("mae", "values", sk.mean_absolute_error, {}),
        ("rmse", "values", sk.root_mean_squared_error, {}),
        ("r2", "values", sk.r2_score, {}),
        ("median_error", "values", sk.median_absolute_error, {}),
    ],
)
def test_values_equal_scikit_learns(metric, kind, oracle, options, rng):
    (gold, prediction), weights = pair(kind, rng), 1e-3 * rng.lognormal(size=N)
    found = score(gold, prediction, metric, weights=weights, replicates=200)
    assert found.value == pytest.approx(oracle(gold, prediction, sample_weight=weights, **options), rel=1e-12)
    assert found.lower <= found.value <= found.upper


def test_weights_add_no_certainty(rng):
    (gold, prediction), weights = pair("labels", rng), rng.lognormal(size=N)
    plain, found = score(gold, prediction, "accuracy"), score(gold, prediction, "accuracy", weights=weights)
    assert score(gold, prediction, "accuracy", weights=[1000] * N) == plain
    assert found.details["effective_n"] == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    assert found.upper - found.lower > plain.upper - plain.lower
    order = rng.permutation(N)
    assert score(gold[order], prediction[order], "accuracy", weights=weights[order]) == found


@pytest.mark.parametrize("test", [{}, {"test": "sign_flip"}])
def test_a_difference_is_weighted(test):
    gold, weights = np.arange(200) % 2, np.repeat([20, 1], [40, 160])
    a, b = np.where(weights > 1, gold, 1 - gold), np.where(weights > 1, 1 - gold, gold)
    difference = compare(gold, {"a": a, "b": b}, "accuracy", weights=weights, **test).comparisons[0].difference
    assert 0 < difference.lower < difference.value == pytest.approx(640 / 960)


def test_a_custom_metric_gets_them_if_it_asks(rng):
    @benchgate.metric(higher_is_better=False)
    def asks(gold, prediction, weights):
        return np.average(np.abs(gold - prediction), weights=weights)

    @benchgate.metric(higher_is_better=False)
    def does_not(gold, prediction):
        return np.abs(gold - prediction).mean()

    (gold, prediction), weights = pair("values", rng), rng.random(N)
    found = score(gold, prediction, asks, weights=weights, replicates=100)
    assert found.value == pytest.approx(sk.mean_absolute_error(gold, prediction, sample_weight=weights))
    with pytest.raises(InputError, match="no parameter `weights`"):
        score(gold, prediction, does_not, weights=weights)


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ([1, -1, 1], r"weights\[1\] is negative"),
        ([1, None, 1], r"weights\[1\]"),
        ([1, np.nan, 1], r"weights\[1\]"),
        ([1, np.inf, 1], r"weights\[1\]"),
        ([1, "heavy", 1], r"weights\[1\]"),
        ([0, 0, 0], "is 0 for every"),
        ([1e-40, 1, 1], "times apart"),
        ([1, 1], "equally long"),
        (pd.Series([1, 2, 3], index=[2, 1, 0]), "different pandas indexes"),
    ],
)
def test_bad_weights_are_refused(weights, words):
    with pytest.raises(InputError, match=words):
        score(pd.Series([1.0, 2, 3]), [1.5, 2, 2], "mae", weights=weights)
