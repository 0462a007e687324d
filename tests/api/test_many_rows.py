"""Replicates over cells, and pairing by the shifts of rows, against closed forms and the bootstrap of rows."""

from dataclasses import asdict

import numpy as np
import pytest
from scipy import stats

from benchgate import compare, score
from benchgate.api import scores
from benchgate.stats import bootstrap, cells

N = 20_000
GRADED = ["macro_f1", "balanced_accuracy", "mcc", "kappa", "mae", "rmse", "r2", "pearson"]


def graded(rows=N):
    """Three grades. `b` mostly copies `a`, so that unpaired standard errors would be far too large."""
    rng = np.random.default_rng(0)
    gold = rng.choice(3, rows, p=[0.6, 0.3, 0.1])
    a, c = (np.where(rng.random(rows) < right, gold, rng.integers(0, 3, rows)) for right in (0.7, 0.5))
    return gold, {"a": a, "b": np.where(rng.random(rows) < 0.95, a, rng.integers(0, 3, rows)), "c": c}


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        *((metric, {}) for metric in GRADED),
        ("kappa", {"weighting": "quadratic"}),
        ("macro_f1", {"ignore_labels": [0]}),
        ("mae", {"weights": 1 + 4 * (np.arange(N) % 2)}),
    ],
)
def test_cells_give_the_bootstrap_of_rows(monkeypatch, metric, options):
    gold, models = graded()
    found = []
    monkeypatch.setattr(bootstrap, "cells_of", lambda *given: found.append(cells.cells_of(*given)) or found[-1])
    ours = score(gold, models["a"], metric, replicates=4_000, **options)
    monkeypatch.setattr(bootstrap, "cells_of", lambda *_: None)
    by_rows = score(gold, models["a"], metric, replicates=4_000, **options)
    (merged,) = found
    counts = np.repeat(merged.sizes.astype(np.int32)[:, None], 64, axis=1)
    assert merged.statistic.evaluate(counts) == pytest.approx(by_rows.value, rel=1e-12)
    assert (ours.value, ours.interval) == (by_rows.value, by_rows.interval)
    assert ours.se == pytest.approx(by_rows.se, rel=0.05)
    assert (ours.lower, ours.upper) == pytest.approx((by_rows.lower, by_rows.upper), abs=0.2 * by_rows.se)


def test_a_cell_of_one_row_is_drawn_binomially():
    errors = np.r_[N, np.zeros(N - 1)]  # so that the mean counts the draws of the first row
    found = score(np.zeros(N), errors, "mae", replicates=4_000, interval="percentile")
    assert (found.lower, found.upper) == pytest.approx(stats.binom.ppf([0.025, 0.975], N, 1 / N))
    assert found.se == pytest.approx(1, rel=0.05)


def test_label_sets_are_merged_only_when_all_their_labels_agree():
    rng = np.random.default_rng(0)
    gold = rng.random((N, 2)) < 0.4
    predicted = gold ^ (rng.random((N, 2)) < 0.2)
    wrong, marked = (gold != predicted).sum(axis=1), gold.sum(axis=1) + predicted.sum(axis=1)
    residuals = wrong - marked * wrong.sum() / marked.sum()
    found = score(gold.astype(int), predicted.astype(int), "micro_f1", replicates=4_000)
    assert found.se == pytest.approx(np.sqrt(residuals @ residuals) / marked.sum(), rel=0.04)


@pytest.mark.parametrize("metric", ["macro_f1", "accuracy", "rmse", "bias"])
def test_results_depend_on_neither_threads_nor_row_order_nor_other_models(metric):
    gold, models = graded(25_000)
    together = compare(gold, models, metric)
    order = np.random.default_rng(1).permutation(len(gold))
    assert compare(gold[order], {name: each[order] for name, each in models.items()}, metric, threads=3) == together
    assert together.estimates == {name: score(gold, each, metric) for name, each in models.items()}
    (pair,) = compare(gold, {name: models[name] for name in "bc"}, metric).comparisons
    for field in ("value", "lower", "upper", "se"):
        assert asdict(pair.difference)[field] == pytest.approx(asdict(together.comparisons[2].difference)[field])


def test_a_difference_of_means_has_the_paired_t_interval():
    rng = np.random.default_rng(0)
    a = rng.uniform(1, 9, N)
    b = a + rng.normal(0, 0.1, N)
    (pair,) = compare(np.zeros(N), {"a": a, "b": b}, "mae").comparisons
    expected = stats.ttest_rel(a, b)
    assert pair.difference.se == pytest.approx(stats.sem(a - b), rel=1e-8)
    assert pair.p == pytest.approx(expected.pvalue, abs=0.005)


@pytest.mark.parametrize("metric", ["macro_f1", "mcc", "r2"])
def test_shifts_pair_models_as_shared_replicates_do(monkeypatch, metric):
    gold, models = graded(5_000)
    models["b"] = models["a"].copy()  # as good as `a`, so that both contend
    rng = np.random.default_rng(1)
    models["b"][::10] = np.where(rng.random(500) < 0.7, gold[::10], rng.integers(0, 3, 500))
    ours = compare(gold, models, metric)
    monkeypatch.setattr(scores, "_FEWEST_ROWS_PAIRED_BY_SHIFTS", N)
    drawn = compare(gold, models, metric, replicates=8_000)
    for pair, expected in zip(ours.comparisons, drawn.comparisons, strict=True):
        assert (pair.difference.replicates, expected.difference.replicates) == (0, 8_000)
        assert pair.difference.se == pytest.approx(expected.difference.se, rel=0.03)
    assert ours.comparisons[0].difference.se < ours.estimates["a"].se / 2
    assert (ours.ranks, ours.best.model, ours.best.contenders) == (drawn.ranks, drawn.best.model, 2)
    best, expected = ours.best.estimate, drawn.best.estimate
    assert (best.value, best.lower) == pytest.approx((expected.value, expected.lower), abs=0.2 * best.se)


def test_models_with_no_interval_change_no_other():
    gold, models = graded(1_500)
    models = {"a": models["a"], "b": models["b"], "flat": np.zeros(1_500), "almost": np.r_[1, np.zeros(1_499)]}
    found = compare(gold, models, "pearson")
    (pair,) = compare(gold, {name: models[name] for name in "ab"}, "pearson").comparisons
    assert found.comparisons[0].difference == pair.difference
    assert [each.p is None for each in found.comparisons] == [False, *[True] * 5]


def test_copies_do_not_differ_and_share_first_place():
    gold, models = graded(1_500)
    found = compare(gold, {"a": models["a"], "copy": models["a"]}, "mae")
    assert (found.comparisons[0].difference.se, found.comparisons[0].p) == (0, 1)
    assert found.best.estimate.value == pytest.approx(found.estimates["a"].value)


def test_a_model_with_an_interval_and_no_shifts_is_paired_by_replicates(monkeypatch):
    gold, models = graded(1_500)
    by_shifts = compare(gold, models, "macro_f1").comparisons
    left_out, has_shifts = scores.without_each_row, iter([True, True, False])
    monkeypatch.setattr(scores, "without_each_row", lambda *given: left_out(*given) if next(has_shifts) else None)
    mixed = compare(gold, models, "macro_f1").comparisons
    assert mixed[0].difference == by_shifts[0].difference
    for pair, expected in zip(mixed[1:], by_shifts[1:], strict=True):
        assert pair.difference.replicates > 0
        assert pair.difference.se == pytest.approx(expected.difference.se, rel=0.05)
