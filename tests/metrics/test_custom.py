import numpy as np
import pytest
from sklearn import metrics as sk

import benchgate
from benchgate.core.errors import InputError
from benchgate.stats.statistic import LANES
from benchgate.tasks.classification.answers import LabelAnswers
from support import metric_cases as cases
from support.metric_cases import codes, statistic_of, value_of


def register(function, **facts):
    benchgate.metric(higher_is_better=True, name="mine", **facts)(function)


def by_rows(gold, prediction):
    gold -= prediction  # a function may change its arguments
    return np.abs(gold).mean()


def by_weights(gold, prediction, weights):
    gold -= prediction
    return np.average(np.abs(gold), weights=weights)


@pytest.mark.parametrize(
    ("function", "facts", "builtin", "make"),
    [
        (by_rows, {}, "mae", cases.values),
        (by_weights, {}, "mae", cases.values),
        (lambda gold, prediction: np.mean(gold == prediction), {}, "accuracy", cases.labels),
        (lambda gold, prediction: np.mean((gold == prediction).all(axis=1)), {}, "accuracy", cases.label_sets),
        (lambda gold, score: np.mean((gold - score) ** 2), {"needs": "scores"}, "brier", cases.one_score),
        (
            lambda gold, scores: -np.log(scores[np.arange(len(gold)), gold]).mean(),
            {"needs": "probabilities"},
            "log_loss",
            cases.probabilities,
        ),
    ],
)
def test_a_custom_metric_gets_the_same_replicates_as_a_built_in_one(function, facts, builtin, make):
    register(function, **facts)
    rng = np.random.default_rng(0)
    answers, weights = make(rng, 30), rng.poisson(1, (10, LANES)).astype(np.uint8)
    design = {"units": rng.integers(0, 10, 30), "items": np.arange(5, 30)}
    expected = statistic_of(builtin, answers, **design).evaluate(weights)
    np.testing.assert_allclose(statistic_of("mine", answers, **design).evaluate(weights), expected, atol=1e-12)


def test_labels_that_are_whole_numbers_arrive_as_integers_with_the_options():
    register(lambda gold, prediction, kind: sk.cohen_kappa_score(gold, prediction, weights=kind))
    answers = LabelAnswers(classes=("1", "10", "2"), gold=codes([0, 1, 2, 1]), predicted=codes([2, 1, 2, 0]))
    expected = sk.cohen_kappa_score([1, 10, 2, 10], [2, 10, 2, 1], weights="quadratic")
    assert value_of("mine", answers, kind="quadratic") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda gold, prediction: 1 / 0, r"'mine' failed in test_custom.py, line \d+: ZeroDivisionError"),
        (lambda gold, prediction: exit(3), "SystemExit"),
        (lambda gold, prediction, cost: cost, "missing 1 required positional argument: 'cost'"),
        (lambda gold, prediction: None, "a NoneType. Make it return one number"),
        (lambda gold, prediction: gold, "Make it return one number"),
        (lambda gold, prediction: "0.5", "Make it return one number"),
        (lambda gold, prediction: 1.5, "returned 1.5, outside its `bounds`"),
    ],
)
def test_a_failing_function_is_an_input_error(function, message):
    register(function, bounds=(0, 1))
    with pytest.raises(InputError, match=message):
        value_of("mine", cases.values(np.random.default_rng(0), 5))


def test_a_function_that_depends_on_the_order_of_rows_is_warned_of():
    answers = cases.values(np.random.default_rng(0), 30)
    register(lambda gold, prediction: np.abs(np.diff(gold - prediction)).mean())
    assert "in another order" in statistic_of("mine", answers).warnings[0]
    register(by_rows)
    assert not statistic_of("mine", answers).warnings


@pytest.mark.parametrize("result", [np.nan, np.inf])
def test_a_result_that_is_not_finite_is_undefined(result):
    register(lambda gold, prediction: result)
    assert np.isnan(value_of("mine", cases.values(np.random.default_rng(0), 5)))


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"name": "mae"}, "kept for a built-in"),
        ({"bounds": (1, 0)}, "`bounds`"),
        ({"task_type": "path"}, "`task_type`"),
        ({"needs": "logits"}, "`needs`"),
        ({"higher_is_better": "no"}, "`higher_is_better`"),
    ],
)
def test_a_bad_declaration_is_refused(facts, message):
    with pytest.raises(InputError, match=message):
        benchgate.metric(**{"higher_is_better": True} | facts)(by_rows)


def test_a_bare_decorator_is_refused():
    with pytest.raises(InputError, match=r"@benchgate.metric\(higher_is_better="):
        benchgate.metric(by_rows)
