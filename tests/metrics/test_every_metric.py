"""What holds of every metric. A new one inherits all of it by joining `CASES`."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benchgate.stats.statistic import LANES, Proportion
from benchgate.tasks.registry import lookup, task_types
from benchgate.tasks.retrieval.answers import Judgements, RunAnswers
from support.metric_cases import CASES, codes, rows_of, statistic_of, value_of, value_under

N = 40
EVERY_ROW = np.arange(N)
every_case = pytest.mark.parametrize("case", CASES, ids=str)


def close(expected):
    return pytest.approx(expected, rel=1e-12, abs=1e-12, nan_ok=True)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def random_weights(rng, units=N):
    return rng.poisson(1.0, (units, LANES)).astype(np.uint8)


OFFERED = [info for kind in task_types().values() for info in kind.metrics]


def declared_name(case):
    return case.name.partition("@")[0] + ("@K" if "@" in case.name else "")


def test_every_metric_has_a_case():
    assert set(map(declared_name, CASES)) == {info.name for info in OFFERED}


def test_every_option_has_a_case():
    tried = {(declared_name(case), option) for case in CASES for option in case.options}
    assert tried == {(info.name, option) for info in OFFERED for option in info.options}


@every_case
@pytest.mark.parametrize("seed", range(2))
def test_weights_act_as_repeated_rows_in_the_oracle(case, seed):
    rng = np.random.default_rng(seed)
    answers, weights = case.make(rng, N), random_weights(rng)
    weights[:, 0] = 1
    weights[:, -1] = rng.choice([0, 1, 255], N)
    found = statistic_of(case.name, answers, **case.options).evaluate(weights)
    for lane in (0, rng.integers(1, LANES - 1), -1):
        assert found[lane] == close(case.oracle(answers, EVERY_ROW.repeat(weights[:, lane])))


@every_case
def test_the_order_of_items_does_not_matter(case, rng):
    answers, weights, order = case.make(rng, N), random_weights(rng), rng.permutation(N)
    moved = _moved_queries(answers, order) if isinstance(answers, RunAnswers) else rows_of(answers, order)
    expected = statistic_of(case.name, answers, **case.options).evaluate(weights)
    assert statistic_of(case.name, moved, units=order, **case.options).evaluate(weights) == close(expected)


@every_case
def test_a_replicate_is_the_same_in_any_lane_batch_or_thread(case, rng):
    statistic = statistic_of(case.name, case.make(rng, N), **case.options)
    weights, shifts = random_weights(rng), range(8)
    expected = statistic.evaluate(weights)
    with ThreadPoolExecutor(4) as pool:
        shifted = pool.map(lambda shift: statistic.evaluate(np.roll(weights, shift, axis=1)), shifts)
    for shift, found in zip(shifts, shifted, strict=True):
        np.testing.assert_array_equal(np.roll(found, -shift), expected)
    np.testing.assert_array_equal(value_under(statistic, weights[:, 5]), expected[5])


@every_case
def test_a_cluster_gives_its_weight_to_all_its_items(case, rng):
    answers, clusters, weights = case.make(rng, N), rng.integers(0, 9, N), random_weights(rng, 12)
    expected = statistic_of(case.name, answers, **case.options).evaluate(weights[clusters])
    assert statistic_of(case.name, answers, units=clusters, **case.options).evaluate(weights) == close(expected)


@every_case
def test_a_slice_equals_its_rows_alone(case, rng):
    answers, items = case.make(rng, N), np.sort(rng.choice(N, 25, replace=False))
    assert value_of(case.name, answers, items=items, **case.options) == close(case.oracle(answers, items))


@every_case
def test_folds_and_runs_give_the_mean_of_their_values(case, rng):
    runs, folds = [case.make(rng, 2 * N) for _ in range(2)], codes(np.arange(2 * N) % 2)
    parts = np.array(
        [[value_of(case.name, run, items=np.flatnonzero(folds == f), **case.options) for f in (0, 1)] for run in runs]
    )
    statistic = statistic_of(case.name, runs, folds=folds, **case.options)
    assert value_under(statistic, np.ones(2 * N)) == close(parts.mean())
    assert statistic.details["runs"]["values"] == close(parts.mean(axis=1))
    assert statistic.details["runs"]["sd"] == close(parts.mean(axis=1).std(ddof=1))
    assert statistic.details["folds"]["values"] == close(parts.mean(axis=0))
    assert not isinstance(statistic.form, Proportion)


@every_case
@pytest.mark.parametrize(("n", "folds"), [(1, 1), (2, 1), (5, 1), (N, 1), (N, 2)])
def test_the_shortcut_to_leaving_one_out_is_exact(case, rng, n, folds):
    statistic = statistic_of(case.name, case.make(rng, n), folds=codes(np.arange(n) % folds), **case.options)
    shortcut = statistic.leave_one_out()
    if shortcut is None:
        assert case.name in ("spearman", "calibration_slope") or not statistic.smooth or statistic.exact
    else:
        assert shortcut == close(statistic.evaluate(1 - np.eye(n, LANES, dtype=np.uint8))[:n])


@every_case
def test_tiny_samples_give_a_value_in_range_or_none_and_no_numpy_warning(case, rng):
    weights = (rng.random((N, LANES)) < 0.06).astype(np.uint8)
    weights[:, 0] = 0
    statistic = statistic_of(case.name, case.make(rng, N), **case.options)
    with np.errstate(all="raise"):
        found = statistic.evaluate(weights)
    low, high = statistic.bounds
    assert statistic.bounds in (lookup(case.name).bounds, (0, 1) if case.name == "mean" else None)
    assert np.isnan(found[0]) or statistic.exact
    assert np.all(np.isnan(found) | (np.isfinite(found) & (low <= found) & (found <= high)))


@every_case
def test_an_empty_slice_is_undefined(case, rng):
    statistic = statistic_of(case.name, case.make(rng, N), items=EVERY_ROW[:0], **case.options)
    assert np.isnan(value_under(statistic, np.ones(N)))
    assert statistic.undefined == "there are no items to score"


def _moved_queries(answers, order):
    place, judged = codes(np.argsort(order)), answers.judgements
    candidate_place = place if answers.paired else codes(np.arange(N))
    query, candidate = place[judged.query], candidate_place[judged.candidate]
    pairs = np.lexsort((candidate, query))
    judgements = Judgements(judged.queries, query[pairs], candidate[pairs], judged.relevance[pairs])
    return replace(
        answers, judgements=judgements, query=place[answers.query], candidate=candidate_place[answers.candidate]
    )
