import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse, stats
from sklearn import metrics as sk

import benchgate
from benchgate import InputError, score
from benchgate.api import scores

CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "generator": iter,
    "numpy": np.array,
    "objects": lambda values: np.array(values, object),
    "series": pd.Series,
    "nullable": lambda values: pd.Series(values).convert_dtypes(),
    "categorical": lambda values: pd.Series(values, dtype="category"),
    "frame": lambda values: pd.DataFrame({"only": values}),
    "arrow": pa.array,
    "chunked": lambda values: pa.chunked_array([values[:2], values[2:]]),
    "dictionary": lambda values: pa.array(values).dictionary_encode(),
}


def value(*arguments, **options):
    return score(*arguments, replicates=100, **options).value


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize(
    ("gold", "prediction", "metric"),
    [
        (list("aabcb"), list("aabbc"), "macro_f1"),
        ([3, 3, 10**12, -4, 3], [3, -4, 10**12, -4, 7], "macro_f1"),
        ([True, False, True, False, True], [0.3, 0.1, 0.8, 0.4, 0.7], "auc"),
        ([1.5, 2.0, 4.0, 0.5, 3.0], [1, 2, 3, 4, 5], "mae"),
        (["d1", "d2", "d3", "d1", "d2"], ["d1", "d2", "d1", "d1", "d9"], "r@1"),
    ],
)
def test_every_container_gives_the_same_estimate(container, gold, prediction, metric):
    found = score(container(gold), container(prediction), metric, replicates=100)
    assert found == score(gold, prediction, metric, replicates=100)


@pytest.mark.parametrize(
    ("gold", "prediction", "metric", "expected"),
    [
        (list("aabb"), list("aabc"), "macro_f1", 5 / 6),
        (list("aabc"), list("aabb"), "macro_f1", 5 / 9),
        (list("aaab"), list("abbb"), "macro_f1", 0.5),
        ([1, 1, 1, 2], [2, 2, 1, 1], "spearman", -(3**-0.5)),
        ([0, 0, 0, 0], np.ones((4, 4)), "r@1", 0.25),
        ([0, 0, 1, 1], [40, 41, 42, 43], "auc", 1),
        ([0, 1, 1], [-1e308, 1e308, 1e308], "auc", 1),
        (np.array([2], np.uint8), np.array([5], np.uint8), "mae", 3),
        (np.array([5], np.uint8), np.array([2], np.uint8), "bias", -3),
        (np.array([-128, 127], np.int8), np.array([-128, 0], np.int8), "accuracy", 0.5),
        (["None", "NA", "null", "mild"], ["None", "null", "NA", "mild"], "accuracy", 0.5),
        ([1, 2], [1.0, 2.0], "accuracy", 1),
        (["1", "2"], [1, 2], "accuracy", 1),
        ([True, False], [1, 0], "accuracy", 1),
        ([2**60, 2**60 + 1], [2**60 + 1, 2**60 + 1], "accuracy", 0.5),
        (["\u00e9", "a"], ["e\u0301", "a"], "accuracy", 1),
        (["a", "A"], ["A", "a"], "accuracy", 0),
        ([0, 0], [1, 1], "accuracy", 0),
        (["a", "b"], [[], []], "mrr", 0),
        ([["a"], []], [[], []], "accuracy", 0.5),
        (None, [1, 3], "throughput", 0.5),
    ],
)
def test_small_cases_have_their_right_values(gold, prediction, metric, expected):
    assert value(gold, prediction, metric) == pytest.approx(expected, abs=1e-12)


def test_warnings_and_reasons_reach_the_estimate():
    assert any("0.5556" in text for text in score(list("aabb"), list("aabc"), "macro_f1").warnings)
    assert score(list("ab"), list("ab"), "macro_f1", labels=list("abcd")).details["no_support"] == ["c", "d"]
    respelled = score(["cat", "dog"], ["Cat ", "dog"], "accuracy")
    assert respelled.value == 1
    assert any("written differently" in text for text in respelled.warnings)
    assert any("`positive` has no effect" in text for text in score([0, 1], [0, 1], "macro_f1", positive=1).warnings)
    assert any("no candidate is one that gold judges" in text for text in score(["d1"], [[0, 1]], "r@1").warnings)
    constant = score([1, 2, 3], [5, 5, 5], "spearman")
    assert (constant.value, constant.lower) == (None, None)
    assert "predictions are constant" in constant.reason


def test_intervals_agree_with_scipy(rng):
    errors = rng.lognormal(size=400)
    found = score(np.zeros(400), errors, "mae", level=0.9, replicates=20_000)
    expected = stats.bootstrap((errors,), np.mean, confidence_level=0.9, n_resamples=20_000, rng=rng)
    assert (found.lower, found.upper) == pytest.approx(expected.confidence_interval, abs=0.01)
    assert (found.replicates, found.coverage["p"]) == (20_000, [0.05, 0.95])
    perfect = score([1] * 10 + [0] * 10, [1] * 10 + [0] * 10, "accuracy")
    assert (perfect.lower, perfect.upper) == pytest.approx(stats.binomtest(20, 20).proportion_ci(method="wilson"))


@pytest.mark.parametrize("design", [{"clusters": [f"g{row // 10}" for row in range(1000)]}, {"block": 40}])
def test_copies_of_a_row_add_no_certainty_once_declared(rng, design):
    errors = rng.random(100)
    found = score(np.zeros(1000), errors.repeat(10), "mae", **design)
    assert found.se == pytest.approx(stats.sem(errors), rel=0.25)
    assert found.n == 1000


def test_the_seed_matters_and_repeats(rng):
    gold, prediction = rng.normal(size=(2, 50))
    first, again, other = (score(gold, prediction, "mae", seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first.lower != other.lower


def test_options_take_labels_of_any_type():
    gold, prediction = [0, 1, 2, 2, 1], [0, 2, 2, 0, 1]
    expected = sk.f1_score(gold, prediction, labels=[1, 2], average="macro")
    for ignored in (0, [0], np.array([0.0]), "0"):
        assert value(gold, prediction, "macro_f1", ignore_labels=ignored) == pytest.approx(expected)


def test_columns_of_scores_find_their_classes(rng):
    gold, table = rng.choice(["mid", "lo", "hi"], 60), rng.dirichlet(np.ones(3), 60)
    expected = sk.roc_auc_score(gold, table, multi_class="ovr")
    named = {"lo": table[:, 1], "mid": table[:, 2], "hi": table[:, 0]}
    forms = table, table.tolist(), pa.array(table.tolist()), pd.DataFrame(named).add_prefix("prob_"), pa.table(named)
    assert [value(gold, form, "auc") for form in forms] == pytest.approx([expected] * 5, abs=1e-12)
    assert value(gold, table[:, [1, 2, 0]], "auc", labels=list(named)) == pytest.approx(expected, abs=1e-12)
    assert value(gold, table, "log_loss") == pytest.approx(sk.log_loss(gold, table), abs=1e-12)
    assert value(gold, table, "accuracy") == np.mean(np.array(["hi", "lo", "mid"])[table.argmax(axis=1)] == gold)
    assert value(gold, table[:, 1], "auc", positive="lo") == pytest.approx(sk.roc_auc_score(gold == "lo", table[:, 1]))


def test_numbered_classes_keep_their_columns_when_one_has_no_rows(rng):
    gold, table = rng.choice([0, 1, 11], 60), rng.dirichlet(np.ones(12), 60)
    assert value(gold, table, "log_loss") == pytest.approx(sk.log_loss(gold, table, labels=range(12)), abs=1e-12)
    assert value(gold % 2, table, "log_loss") == pytest.approx(sk.log_loss(gold % 2, table, labels=range(12)))


def test_several_labels_to_an_item_in_any_form(rng):
    sides = rng.random((2, 40, 3)) < 0.4
    expected = sk.f1_score(*sides, average="macro")
    frames = [pd.DataFrame(side, columns=list("xyz")) for side in sides]
    lists = [[np.array(list("xyz"))[row].tolist() for row in side] for side in sides]
    for gold, prediction in (
        sides,
        (sides * 1).tolist(),
        map(sparse.csr_array, sides),
        (frames[0], frames[1][list("zxy")]),
        lists,
        map(pa.array, lists),
        ([set(np.flatnonzero(row)) for row in side] for side in sides),
    ):
        assert value(gold, prediction, "macro_f1") == pytest.approx(expected, abs=1e-12)


def test_rankings_in_any_form(rng):
    table, relevance = rng.normal(size=(30, 6)), rng.integers(0, 3, (30, 6))
    expected, ranked = sk.ndcg_score(relevance, table, k=3), np.argsort(-table)
    graded = [dict(enumerate(row)) for row in relevance]
    for gold, prediction in (
        (relevance, table),
        (graded, table),
        (graded, ranked),
        (graded, [row[: 3 + number % 3].tolist() for number, row in enumerate(ranked)]),
        (dict(enumerate(graded)), {query: dict(enumerate(table[query])) for query in reversed(range(30))}),
    ):
        assert value(gold, prediction, "ndcg@3") == pytest.approx(expected, abs=1e-12)
    gold = rng.integers(0, 6, 30)
    assert value(gold, table, "r@2") == value(gold, ranked, "r@2") == sk.top_k_accuracy_score(gold, table, k=2)


def test_both_directions_of_a_matrix(rng):
    match = rng.permutation(20)
    table = rng.normal(size=(20, 20)) + 2 * np.eye(20)[match]
    assert score(match, table, "mean_r@1").details["directions"] == {
        "query_to_candidate": np.mean(table.argmax(axis=1) == match),
        "candidate_to_query": np.mean(table.argmax(axis=0)[match] == np.arange(20)),
    }


def test_a_custom_metric_gets_the_callers_own_values():
    @benchgate.metric(higher_is_better=False)
    def length_error(gold, prediction, power=1):
        return np.mean([abs(len(a) - len(b)) ** power for a, b in zip(gold, prediction, strict=True)])

    assert value(["a", "bb", "c"], ["aaa", "bb", "cc"], length_error) == 1
    assert value([[1], [], [1, 2]], [[1, 2, 3], [], [1]], "length_error", power=2) == pytest.approx(5 / 3)
    assert value(["a", "bb", "c"], ["", "bb", "c"], length_error) == pytest.approx(1 / 3)


SERIES = pd.Series([1.0, 2.0, 3.0])


@pytest.mark.parametrize(
    ("gold", "prediction", "metric", "options", "message"),
    [
        ([1, 2], [1], "mae", {}, "gold has 2 items and prediction has 1"),
        ([], [], "mae", {}, "gold is empty"),
        ("ab", "ab", "accuracy", {}, "gold is 'ab'. Pass a list"),
        (None, [1], "mae", {}, "gold is 'None'"),
        (object(), [1], "mae", {}, "gold has the shape"),
        ({1, 2}, [1, 2], "mae", {}, "Pass a list"),
        (np.ones((2, 2, 2)), [1, 2], "mae", {}, "shape"),
        (np.ones((2, 0)), np.ones((2, 0)), "r@1", {}, "shape"),
        ([1, 2], np.ones((2, 2)), "mae", {}, "one value per item"),
        ([1, 2], [1, np.nan], "mae", {}, r"prediction\[1\] is NaN or infinite"),
        ([1, 2], [np.inf, -np.inf], "mae", {}, "So is 1 other"),
        ([1, 2], [1, "x"], "mae", {}, "not a number: 'x'"),
        ([1, 2], [1, 2j], "mae", {}, "not a number"),
        ([1, 2], pa.array([1, None]), "mae", {}, r"prediction\[1\]"),
        ([1, 2], np.ma.array([1, 2], mask=[0, 1]), "mae", {}, r"prediction\[1\]"),
        (["a", np.nan], ["a", "b"], "accuracy", {}, r"gold\[1\] is empty"),
        (["a", "b"], pd.Series(["a", None], dtype="string"), "accuracy", {}, r"prediction\[1\] is empty"),
        (["a", "b"], pa.array(["a", None]).dictionary_encode(), "accuracy", {}, r"prediction\[1\] is empty"),
        ([0, 1], [0, np.nan], "accuracy", {}, r"prediction\[1\] is empty"),
        ([-1, -1], [0, 1], "accuracy", {}, "placeholders"),
        ([-1, -1], [0, 1], "mae", {}, "placeholders"),
        ([[-1], [-1]], [[0], [1]], "micro_f1", {}, "placeholders"),
        ([{0: 0}, {1: 0}], np.eye(2), "r@1", {}, "placeholders"),
        (["cat", "dog"], [0, 1], "accuracy", {}, "no label in common"),
        ([0, 1, 1], [0.0, 1.0, 0.7], "accuracy", {}, r"prediction\[2\] holds fractions"),
        (list("aabb"), list("aabc"), "macro_f1", {"labels": ["a", "b"]}, "does not list: 'c'"),
        (SERIES, SERIES[::-1], "mae", {}, "different pandas indexes"),
        (SERIES, SERIES, "mae", {"clusters": SERIES[::-1]}, "different pandas indexes"),
        (["a", "b"], [0.1, 0.9], "auc", {}, "Set `positive`"),
        (["a", "b"], [0.1, 0.9], "auc", {"positive": "c"}, "no label of gold"),
        ([0, 1, 2], [0.1, 0.9, 0.5], "auc", {}, "Set `positive`"),
        ([1, 2], np.ones((2, 3)), "auc", {}, "Pass `labels`"),
        (["a", "b"], pd.DataFrame({"a": [1, 2], "c": [1, 2]}), "auc", {}, "no scores for the class 'b'"),
        ([0, 1], [0.5, 1.5], "brier", {}, r"prediction\[1\]: A probability .* above 1"),
        ([0, 1], [[0.5, 0.5], [0.3, 0.3]], "log_loss", {}, r"prediction\[1\]: .* do not sum to 1"),
        (np.eye(2), np.eye(2), "auc", {}, "one gold class per item"),
        (np.eye(2), np.eye(2) / 2, "macro_f1", {}, "neither 0 nor 1"),
        (np.eye(2), [0, 1], "macro_f1", {}, "argmax"),
        ([[1, 0, 0], [0, 1, 0]], [[0], [1, 2]], "macro_f1", {}, "repeats a label"),
        ([["a"], []], ["a", "b"], "macro_f1", {}, "not a list or set"),
        (["a", "b"], [["a"], ["a", "b"]], "macro_f1", {}, "collections"),
        (["a", "b"], [("a",), ("a", "b")], "macro_f1", {}, "collections"),
        ([0, 5], np.eye(2), "r@1", {}, "gold names '5'"),
        ([0, 1, 2], np.eye(3, dtype=int), "r@1", {}, "pass them as floats"),
        ([0, 1], [0.3, 0.9], "r@1", {}, "fractions"),
        ([0, 1], [[0.3, 0.9], [0.5]], "r@1", {}, "fractions"),
        ([0], [[np.nan, 1.0]], "r@1", {}, "not a number"),
        ([0], [{0, 1}], "r@1", {}, "no order"),
        ({"q1": "a", "q2": "b"}, {"q1": ["a"]}, "r@1", {}, "lacks the queries 'q2'"),
        ([1], [1], "marco_f1", {}, "Did you mean 'macro_f1'"),
        ([1], [1], ["mae"], {}, "one metric's name"),
        ([1], [1], sk.f1_score, {}, "@benchgate.metric"),
        ([1], [1], "r_phi", {}, "through a plan"),
        ([1], [1], "mae", {"cluster": [1]}, "Did you mean 'clusters'"),
        ([1], [1], "macro_f1", {"over": "all"}, "'over' is wrong"),
        ([1], [1], "mae", {"positive": 1}, "are for classes"),
        ([1], [1], "mae", {"level": 95}, "such as 0.95"),
        ([1], [1], "mae", {"replicates": 5}, "from 100"),
        ([1], [1], "mae", {"seed": None}, "`seed`"),
        ([1], [1], "mae", {"threads": 0}, "`threads`"),
        ([1], [1], "mae", {"block": 2.5}, "`block`"),
        ([1] * 3, [1] * 3, "mae", {"block": 1, "clusters": ([1, 1, 2], [1, 2, 2])}, "At most two things"),
        ([1, 2], [1, 2], "mae", {"clusters": ["a", None]}, r"clusters\[1\] is empty"),
    ],
)
def test_bad_input_is_refused_with_its_place_and_fix(gold, prediction, metric, options, message):
    with pytest.raises(InputError, match=message):
        score(gold, prediction, metric, **options)


def test_the_examples_in_the_docstrings_hold():
    results = doctest.testmod(scores)
    assert results.attempted
    assert not results.failed


def test_scoring_lists_loads_no_slow_library():
    code = "import benchgate, sys; benchgate.score([0, 1], [0, 1], 'accuracy'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "scipy.stats", "sklearn"} & set(loaded)


def test_a_stand_in_for_infinity_is_refused_on_either_side():
    plain, huge = [1.0, 2.0], np.nan_to_num([1.0, np.inf])
    for sides in ((plain, huge), (huge, plain)):
        with pytest.raises(InputError, match=r"\[1\] is larger in size"):
            score(*sides, "rmse")
