from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as sk

from benchgate.arrays import UNANSWERED
from benchgate.core.errors import InputError
from benchgate.metrics.classes import ClassScore, class_scores, confusion
from benchgate.stats.statistic import Proportion
from benchgate.tasks.classification.answers import LabelAnswers
from benchgate.tasks.multilabel.answers import MultilabelAnswers
from support import metric_cases as cases
from support.metric_cases import codes, statistic_of, value_of


def spelled(gold, predicted, classes="abc"):
    """One letter to an item, and a dash for no answer."""
    return LabelAnswers(
        classes=tuple(classes),
        gold=codes([classes.index(letter) for letter in gold]),
        predicted=codes([classes.find(letter) for letter in predicted]),
    )


def scored(gold, scores, **keywords):
    scores = np.array(scores, float)
    keywords = {"positive": 1 if scores.ndim == 1 else None} | keywords
    return LabelAnswers(classes=tuple("abc"[: max(*gold, 1) + 1]), gold=codes(gold), scores=scores, **keywords)


def test_macro_f1_leaves_out_a_class_that_is_only_predicted_and_warns():
    answers = spelled("aabb", "aabc")
    assert value_of("macro_f1", answers) == pytest.approx(5 / 6)
    assert value_of("macro_f1", answers, over="union") == pytest.approx(5 / 9)
    (warning,) = statistic_of("macro_f1", answers).warnings
    assert all(part in warning for part in ("'c'", "0.8333", "0.5556", "over: union"))
    assert not statistic_of("macro_f1", answers, over="union").warnings
    assert not statistic_of("macro_f1", answers, ignore_labels=["c"]).warnings


def test_declared_classes_with_no_support_are_listed_and_not_averaged():
    answers = spelled("ab", "ab", "abcd")
    assert value_of("macro_f1", answers) == 1.0
    assert statistic_of("macro_f1", answers).details == {"no_support": ["c", "d"]}
    assert class_scores([answers.class_counts()])[2:] == [ClassScore(label, None, None, None, 0) for label in "cd"]


def test_a_class_that_is_never_predicted_counts_zero():
    assert value_of("macro_f1", spelled("aabc", "aabb")) == pytest.approx(5 / 9)


def test_macro_f1_is_the_mean_of_f1_and_not_the_f1_of_means():
    assert value_of("macro_f1", spelled("aaab", "abbb")) == 0.5


def test_a_misspelt_ignored_label_is_refused():
    with pytest.raises(InputError, match=r"'aa', which is no class\. Did you mean 'a'"):
        statistic_of("macro_f1", spelled("ab", "ab"), ignore_labels=["aa"])


def test_ignoring_every_class_is_undefined():
    assert np.isnan(value_of("macro_f1", spelled("ab", "ab"), ignore_labels=["a", "b"]))


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("accuracy", sk.accuracy_score),
        ("mcc", sk.matthews_corrcoef),
        ("macro_f1", lambda *sides: sk.f1_score(*sides, average="macro", labels=list("abc"))),
        ("micro_f1", lambda *sides: sk.f1_score(*sides, average="micro", labels=list("abc"))),
    ],
)
def test_no_answer_is_wrong_for_every_class(name, oracle):
    gold, predicted = "aabbccc", "a-bc-cc"
    assert value_of(name, spelled(gold, predicted)) == pytest.approx(oracle(list(gold), list(predicted)), abs=1e-12)


def test_no_answer_does_not_match_an_empty_set_of_labels():
    nothing = np.zeros((2, 1), bool)
    answers = MultilabelAnswers(classes=("a",), gold=nothing, predicted=nothing, answered=np.array([True, False]))
    assert value_of("accuracy", answers) == 0.5


def test_forms_let_resampling_choose_a_better_interval():
    answers = spelled("aaabbc", "aabbbb")
    assert statistic_of("accuracy", answers).form == statistic_of("micro_f1", answers).form == Proportion(4, 6)
    assert statistic_of("macro_f1", answers).form.supports.tolist() == [3, 2, 1]
    assert statistic_of("macro_f1", [answers, answers], ignore_labels=["b"]).form.supports.tolist() == [3, 1]
    placements = statistic_of("auc", scored([0, 0, 1, 1, 0], [1, 3, 3, 4, 5])).form
    assert sorted(placements.positives) == pytest.approx([1.5 / 3, 2 / 3])
    assert sorted(placements.negatives) == [0, 0.75, 1]


@pytest.mark.parametrize(
    ("name", "oracle"), [("auc", sk.roc_auc_score), ("average_precision", sk.average_precision_score)]
)
@pytest.mark.parametrize("n", [128, 129, 1000])
@pytest.mark.parametrize("digits", [0, 2, 15])
@pytest.mark.parametrize("separation", [-9, 1])
def test_areas_hold_across_chunks_and_under_the_largest_weights(name, oracle, n, digits, separation):
    rng = np.random.default_rng(n)
    gold = rng.integers(0, 2, n)
    scores = (rng.normal(size=n) + separation * gold).round(digits)
    statistic = statistic_of(name, scored(gold, scores))
    for counts in (rng.integers(0, 256, n), np.full(n, 255)):
        assert cases.value_under(statistic, counts) == pytest.approx(
            oracle(gold, scores, sample_weight=counts), abs=1e-12
        )
    assert statistic.leave_one_out()[0] == pytest.approx(oracle(gold[1:], scores[1:]), abs=1e-12)


def test_scores_are_ranked_as_they_are():
    assert value_of("auc", scored([0, 0, 1, 1], [40, 41, 42, 43])) == 1.0
    assert value_of("auc", scored([0, 0, 1, 1], [-0.0, 0.0, 0.0, -0.0])) == 0.5


@pytest.mark.parametrize(
    ("name", "answers", "reason"),
    [
        ("auc", scored([0, 0], [1, 2]), "only one class"),
        ("auc", scored([1, 1], [1, 2]), "only one class"),
        ("average_precision", scored([0, 0], [1, 2]), "gold has no 'b'"),
        ("mcc", spelled("ab", "aa"), "the predictions have only one class"),
        ("mcc", spelled("aa", "ab"), "gold has only one class"),
    ],
)
def test_undefined_values_have_a_reason(name, answers, reason):
    assert np.isnan(value_of(name, answers))
    assert reason in statistic_of(name, answers).undefined


def test_an_undefined_fold_is_never_averaged_away():
    answers, folds = scored([0, 1, 0, 0], [1, 2, 3, 4]), codes([0, 0, 1, 1])
    statistic = statistic_of("auc", answers, folds=folds)
    assert np.isnan(value_of("auc", answers, folds=folds))
    assert statistic.undefined.startswith("in 1 of 2 folds, gold has only one class")
    assert statistic.details["folds"] == {"values": [1.0, None], "sd": None}


def test_a_warning_says_how_many_runs_it_concerns():
    (warning,) = statistic_of("macro_f1", [spelled("aabb", "aabb"), spelled("aabb", "aabc")]).warnings
    assert warning.startswith("In 1 of 2 runs")


def test_a_gold_class_with_no_scores_is_refused():
    with pytest.raises(InputError, match="no scores for the class 'c'"):
        statistic_of("auc", scored([0, 1, 2], [[1, 2, np.nan]] * 3))


@pytest.mark.parametrize("name", ["auc", "average_precision", "brier", "log_loss"])
@pytest.mark.parametrize("unused_class", [False, True])
def test_two_probability_columns_score_as_the_positive_one(name, unused_class):
    one = cases.one_score(np.random.default_rng(0), 50)
    two = replace(one, scores=np.column_stack([1 - one.scores, one.scores]))
    if unused_class:
        two = replace(two, classes=(*two.classes, "z"), scores=np.column_stack([two.scores, np.full(50, np.nan)]))
    assert value_of(name, two) == pytest.approx(value_of(name, one), abs=1e-12)


def test_log_loss_says_when_it_clips():
    answers = scored([0, 1], [0.5, 0.0], are_probabilities=True)
    assert value_of("log_loss", answers) == pytest.approx(sk.log_loss([0, 1], [0.5, 0.0]))
    assert "about zero for 1 of" in statistic_of("log_loss", answers).warnings[0]


@pytest.mark.parametrize("make", [cases.labels, cases.label_sets])
def test_class_scores_equal_scikit_learn(make):
    answers = make(np.random.default_rng(0), 80)
    expected = sk.precision_recall_fscore_support(
        answers.gold, answers.predicted, labels=range(5), zero_division=np.nan
    )
    found = np.array([[c.precision, c.recall, c.f1, c.support] for c in class_scores([answers.class_counts()])], float)
    np.testing.assert_allclose(found.T, expected, atol=1e-12)


def test_confusion_is_a_mean_over_runs_that_may_name_different_classes():
    matrix = confusion([spelled("aab", "axb", "abx").label_pairs(), spelled("aab", "ay-", "aby").label_pairs()])
    assert matrix.labels == ["a", "b", "x", "y", "(no answer)"]
    assert matrix.counts[:2] == [[1, 0, 0.5, 0.5, 0], [0, 0.5, 0, 0, 0.5]]
    assert spelled("a", "-").predicted[0] == UNANSWERED


def test_there_is_no_confusion_without_a_few_single_labels():
    rng = np.random.default_rng(0)
    many = LabelAnswers(classes=tuple(map(str, range(51))), gold=codes([0]), predicted=codes([0]))
    assert confusion([many.label_pairs()]) is None
    for answers in (cases.label_sets(rng, 5), cases.values(rng, 5), cases.one_score(rng, 5)):
        assert answers.label_pairs() is None
    assert class_scores([cases.values(rng, 5).class_counts()]) == []


@pytest.mark.parametrize("metric", ["auc", "average_precision"])
@pytest.mark.parametrize("positive", [1, None])
def test_logits_draw_a_warning_only_where_a_softmax_would_rank_otherwise(metric, positive):
    logits = np.array([[5.0, 4], [0, 1], [3, 1], [-2, 0]])
    log_softmax = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    opposed = np.outer(logits[:, 1], [-1, 1])
    for scores, warns in ((logits, True), (log_softmax, False), (np.exp(log_softmax), False), (opposed, False)):
        statistic = statistic_of(metric, scored([0, 1, 0, 1], scores, positive=positive))
        assert ("logits" in " ".join(statistic.warnings)) == warns
