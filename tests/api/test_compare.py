import numpy as np
import pandas as pd
import pytest
from scipy import stats

import benchgate
from benchgate import InputError, compare, score
from benchgate.api import scores
from benchgate.api.ordering import canonical_order

N = 2_100  # enough for the engine to use its threads
METRICS = ["macro_f1", "accuracy", "auc", "average_precision", "mae", "spearman", "mrr", "median_error"]


@pytest.fixture(autouse=True)
def custom_metric():
    @benchgate.metric(higher_is_better=False)
    def median_error(gold, prediction):
        return np.median(np.abs(gold - prediction))


def three_models(metric):
    """Full of ties, which are what makes an order hard to fix."""
    rng = np.random.default_rng(0)
    gold = rng.integers(0, 2 if metric in ("auc", "average_precision") else 4, N)
    noise = {name: rng.normal(0, spread, (N, 4)) for name, spread in (("a", 0.5), ("b", 0.55), ("c", 2))}
    tables = {name: (np.eye(4)[gold] + each).round(1) for name, each in noise.items()}
    if metric in ("macro_f1", "accuracy"):
        return gold, {name: table.argmax(axis=1) for name, table in tables.items()}
    return gold, tables if metric == "mrr" else {name: gold + each[:, 0].round(2) for name, each in noise.items()}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("clustered", [False, True])
def test_results_are_identical_in_any_row_order_and_on_any_threads(metric, clustered):
    gold, models = three_models(metric)
    rows = np.arange(N)

    def run(order, threads):
        clusters = order % 50 if clustered else None
        shuffled = {name: each[order] for name, each in models.items()}
        return compare(gold[order], shuffled, metric, clusters, replicates=100, threads=threads)

    assert run(np.random.default_rng(1).permutation(rows), 3) == run(rows, 1)


@pytest.mark.parametrize("metric", METRICS)
def test_an_estimate_is_what_the_model_gets_alone(metric):
    gold, models = three_models(metric)
    together = compare(gold, models, metric, replicates=100).estimates
    assert together == {name: score(gold, each, metric, replicates=100) for name, each in models.items()}


@pytest.mark.parametrize("metric", ["macro_f1", "average_precision", "spearman"])
def test_on_many_rows_a_model_changes_nothing_for_those_before_it(monkeypatch, metric):
    monkeypatch.setattr(scores, "_MOST_ROWS_SCORED_ALONE", 0)
    gold, models = three_models(metric)
    two, three = (compare(gold, {name: models[name] for name in names}, metric) for names in ("ab", "abc"))
    assert two.estimates["a"] == score(gold, models["a"], metric)
    assert two.estimates.items() <= three.estimates.items()
    assert two.comparisons[0].difference == three.comparisons[0].difference


def test_differences_are_paired_and_ranks_follow_the_metrics_direction():
    rng = np.random.default_rng(0)
    shared = rng.uniform(1, 9, 500)
    errors = pd.DataFrame({"worse": shared + rng.normal(0.05, 0.1, 500), "better": shared})
    result = compare(np.zeros(500), errors, "mae")
    (pair,) = result.comparisons
    expected = stats.ttest_rel(errors.worse, errors.better).confidence_interval()
    assert (pair.a, pair.b, pair.significant) == ("worse", "better", True)
    assert (pair.difference.lower, pair.difference.upper) == pytest.approx(expected, abs=0.001)
    assert result.estimates["better"].upper > result.estimates["worse"].lower
    assert {name: rank.rank for name, rank in result.ranks.items()} == {"better": 1, "worse": 2}


def test_an_undefined_model_does_not_stop_the_others():
    gold = np.arange(40.0)
    result = compare(gold, {"constant": np.ones(40), "noisy": gold % 30}, "spearman")
    assert result.estimates["constant"].value is None
    assert result.comparisons[0].p is None
    assert list(result.ranks) == ["noisy"]


@pytest.mark.parametrize(
    ("predictions", "options", "message"),
    [
        ([[1, 2]], {}, "by model"),
        (pd.Series([1, 2]), {}, "by model"),
        ({}, {}, "at least one model"),
        ({1: [1, 2], "1": [1, 2]}, {}, "a name of its own"),
        ({"a": [1, 2], "b": [1, None]}, {}, r"predictions\['b'\]\[1\]"),
        ({"a": pd.Series([1, 2]), "b": pd.Series([1, 2], [1, 0])}, {}, "different pandas indexes"),
        ({"a": [1, 2]}, {"correction": "bh"}, "benjamini_hochberg"),
    ],
)
def test_bad_input_names_the_model(predictions, options, message):
    with pytest.raises(InputError, match=message):
        compare([1, 2], predictions, "mae", **options)


@pytest.mark.parametrize("seed", range(5))
def test_the_canonical_order_is_a_sort_by_every_key(seed):
    rng = np.random.default_rng(seed)
    keys = [rng.integers(0, size, 300)[rng.integers(0, 150, 300)] * 0.5 for size in rng.choice([2, 9, 999], 40)]
    keys[0][:] = keys[1][:] = 0
    keys.insert(rng.integers(40), rng.random(300))
    table = np.column_stack(keys)
    np.testing.assert_array_equal(table[canonical_order(keys, 300)], table[np.lexsort(keys[::-1])])
