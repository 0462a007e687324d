"""Labels, scores for classes, and sets of labels."""

import numpy as np
import pytest

from benchgate.core import limits
from benchgate.core.errors import InputError
from support.table_cases import column, jsonl, named, npy, parquet

POSITION = {"pair_by": "position"}


def labels(files, gold, predicted, **task):
    joined = files.join(column("label", gold), column("prediction", predicted), **task)
    answers = joined.answers["test"]
    return named(answers, answers.predicted), " ".join(joined.warnings)


def test_a_class_that_only_the_model_names_comes_last(files):
    answers = files.answers(column("label", "bbcc"), column("prediction", "bbca"))
    assert (answers.classes, answers.predicted.tolist()) == (("b", "c", "a"), [0, 0, 1, 2])
    found = files.problems(column("label", "bbcc"), column("prediction", "bbca"), labels=["b", "c"])
    assert "line 5: 'a'" in found["unknown_labels"]


def test_declared_classes_keep_their_order_and_need_no_rows(files):
    assert files.answers(column("label", "ab"), column("prediction", "ab"), labels=list("dbac")).classes == tuple(
        "dbac"
    )
    with pytest.raises(InputError, match=r"(?s)`labels` does not list.*gold.csv, line 3"):
        files.gold(column("label", "ab"), labels=["a", "c"])


def test_words_for_nothing_are_labels(files):
    words = ["None", "NA", "null", "mild"]
    assert labels(files, words, words) == (words, "")


@pytest.mark.parametrize(
    ("gold", "predicted", "warns"),
    [
        (["1", "2"], ["1.0", "2.0"], False),
        (["1", "2"], ["1.000000000000000000e+00", "2.000000000000000000e+00"], False),
        (["True", "False"], ["true", "FALSE"], False),
        (["True", "False"], ["1", "0"], True),
        (["cat", "dog"], ["Cat", " dog "], True),
        (["01", "02"], ["1", "2"], True),
        (["big cat", "dog"], ["big\u00a0cat", "ｄｏｇ"], True),
        (["cat", "Cat"], ["cat", "Cat"], False),
        (["010", "10"], ["010", "10"], False),
        (["1.1", "1.10"], ["1.1", "1.10"], False),
    ],
)
def test_spellings_of_one_class(files, gold, predicted, warns):
    found, warnings = labels(files, gold, predicted)
    assert (found, bool(warnings)) == (gold, warns)


def test_case_is_not_forgiven_where_gold_tells_it_apart(files):
    assert labels(files, ["cat", "Cat", "dog"], ["CAT", "cat", "Dog"])[0] == ["CAT", "cat", "dog"]
    assert "differ only in case" in files.gold(column("label", ["cat", "Cat"])).warnings[0]


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [(["cat", "dog"], [0, 1], "no label in common"), ([0, 1, 1], [0.0, 0.73, 1.0], "fractions")],
)
def test_predictions_in_another_code_never_score_a_silent_zero(files, gold, predicted, message):
    assert message in files.problems(column("label", gold), column("prediction", predicted))["unknown_labels"]


def test_a_model_may_be_wrong_everywhere(files):
    joined = files.join("id,label,split\n1,a,test\n2,b,train\n", "id,prediction\n1,b\n")
    assert joined.answers["test"].predicted.tolist() == [1]


@pytest.mark.parametrize("cells", [[-1, -1], ["", ""], ["-1.0", ""]])
@pytest.mark.parametrize("metric", ["accuracy", "mae"])
def test_placeholders_are_refused(files, cells, metric):
    with pytest.raises(InputError, match="placeholders"):
        files.gold(column("label", cells), metrics=[metric])


def test_unlabelled_rows_are_refused_until_excluded(files):
    gold = column("label", ["a", "", " ", "b"])
    with pytest.raises(InputError, match=r"(?s)line 3.*line 4.*exclude"):
        files.gold(gold)
    assert files.gold(gold, exclude=[{"labels": [""], "reason": "unlabelled"}]).sizes == {"test": 2}


def test_too_many_classes(files, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CLASSES", 2)
    with pytest.raises(InputError, match="more than 2 different labels"):
        files.gold(column("label", "abc"))


@pytest.mark.parametrize(
    ("gold", "positive", "expected"),
    [
        ([0, 1], None, "1"),
        (["False", "True"], None, "True"),
        ([-1, 1], None, "1"),
        ([0, 0], None, "1"),
        ("ab", "A", "a"),
        ([0, 1], "0", "0"),
    ],
)
def test_the_positive_class_and_its_score(files, gold, positive, expected):
    answers = files.answers(column("label", gold), column("score", [40, 43]), metrics=["auc"], positive=positive)
    assert (answers.classes[answers.positive], answers.scores.tolist(), answers.are_probabilities) == (
        expected,
        [40, 43],
        False,
    )


def test_one_score_needs_a_known_positive_class(files):
    gold, scores = column("label", "ab"), column("score", [1, 2])
    assert "`positive`" in files.problems(gold, scores, metrics=["auc"])["wrong_columns"]
    with pytest.raises(InputError, match="`positive` is 'c'"):
        files.gold(gold, positive="c")


def test_one_score_gives_no_label_but_one_probability_does(files):
    gold = column("label", [0, 1])
    assert "threshold" in files.problems(gold, column("score", [0.2, 0.9]))["wrong_columns"]
    for name, values in (("prob_1", [0.25, 0.75]), ("prob_0", [0.75, 0.25]), ("probability", [0.25, 0.75])):
        answers = files.answers(gold, column(name, values), metrics=["accuracy", "brier"])
        assert (answers.predicted.tolist(), answers.scores.tolist()) == ([0, 1], [[0.75, 0.25], [0.25, 0.75]])


def test_a_submission_may_hold_scores_under_the_targets_name(files):
    answers = files.answers(column("label", [0, 1]), column("label", [0.25, 0.75]), metrics=["auc", "log_loss"])
    assert (answers.scores.tolist(), answers.are_probabilities) == ([0.25, 0.75], True)


def test_confidence_in_the_picked_label_is_not_taken_for_the_positive_score(files):
    gold = column("label", [0, 1, 1])
    found = files.problems(gold, column("label,score", ["0,0.99", "1,0.8", "0,0.6"]), metrics=["auc"])
    assert "confidence" in found["bad_probabilities"]
    assert files.answers(gold, column("label,score", ["0,0.1", "1,0.8", "0,0.4"]), metrics=["auc"]).scores[0] == 0.1


@pytest.mark.parametrize("prefix", ["prob_", "score_", "Probs.", ""])
def test_columns_are_matched_to_classes_by_name(files, prefix):
    header = ",".join(prefix + name for name in ("lo", "mid", "hi"))
    rows = ["0.7,0.2,0.1", "0.1,0.2,0.7", "0.2,0.5,0.3"]
    answers = files.answers(column("label", ["lo", "hi", "mid"]), column(header, rows), metrics=["accuracy", "auc"])
    assert named(answers, answers.predicted) == ["lo", "hi", "mid"]
    assert dict(zip(answers.classes, answers.scores[0], strict=True)) == {"lo": 0.7, "mid": 0.2, "hi": 0.1}


def test_probabilities_may_be_rounded_and_are_never_rescaled(files):
    gold = column("label", "ababa")
    rows = ["0.5,0.49976", "0.5,0.50195", "0.3,0.3", "-0.1,1.1", "nan,1"]
    with pytest.raises(InputError) as caught:
        files.join(gold, column("prob_a,prob_b", rows), metrics=["log_loss"])
    examples = sorted(example for problem in caught.value.problems for example in problem.examples)
    assert examples == [
        "pred.csv, line 4: they sum to 0.6",
        "pred.csv, line 5: '-0.1', '1.1'",
        "pred.csv, line 6: 'nan'",
    ]
    accepted = files.answers(column("label", "ab"), column("prob_a,prob_b", rows[:2]), metrics=["log_loss"])
    assert accepted.scores.tolist() == [[0.5, 0.49976], [0.5, 0.50195]]


def test_logits_are_not_probabilities(files):
    found = files.problems(column("label", "ab"), column("score_a,score_b", ["2,-1", "0,3"]), metrics=["brier"])
    assert found.keys() == {"bad_probabilities"}


def test_a_tie_does_not_depend_on_the_order_of_columns(files):
    for header in ("prob_a,prob_b", "prob_b,prob_a"):
        joined = files.join(column("label", "ab"), column(header, ["0.5,0.5"] * 2))
        assert (joined.answers["test"].predicted.tolist(), "2 rows" in joined.warnings[0]) == ([0, 0], True)


def test_a_matrix_of_scores_needs_the_order_of_its_classes(files):
    matrix = ("p.npy", npy(np.array([[0.1, 0.2, 0.7], [0.8, 0.1, 0.1]])))
    numbered = files.answers(column("label", [2, 0]), matrix, POSITION)
    assert named(numbered, numbered.predicted) == ["2", "0"]
    assert "`labels`" in files.problems(column("label", ["hi", "lo"]), matrix, POSITION)["shape"]
    declared = files.answers(column("label", ["hi", "lo"]), matrix, POSITION, labels=["lo", "mid", "hi"])
    assert named(declared, declared.predicted) == ["hi", "lo"]


SETS = column("label", ["a|b", "", "c"])
FLAGS = [[True, True, False], [False, False, False], [False, False, True]]


@pytest.mark.parametrize(
    "predictions",
    [
        column("prediction", ["b | a", "", "c|c"]),
        column("prediction", ["\"['a', 'b']\"", "[]", '"[""c""]"']),
        column("c,b,a", ["0,1,1", "0,0,0", "True,False,0.0"]),
        ("p.jsonl", jsonl({"id": id, "labels": found} for id, found in ((1, ["a", "b"]), (2, []), (3, ["c"])))),
        ("p.parquet", parquet(id=[1, 2, 3], label=[["a", "b"], None, ["c"]])),
    ],
    ids=["joined", "printed lists", "columns", "jsonl", "parquet"],
)
@pytest.mark.parametrize("as_columns", [False, True])
def test_forms_of_label_sets(files, predictions, as_columns):
    if as_columns:
        answers = files.answers(column("a,b,c", ["1,1,0", "0,0,0", "0,0,1"]), predictions, target=list("abc"))
    else:
        answers = files.answers(SETS, predictions, separator="|")
    assert (answers.classes, answers.gold.tolist(), answers.predicted.tolist()) == (tuple("abc"), FLAGS, FLAGS)


def test_lists_of_flags_are_not_the_labels_0_and_1(files):
    records = jsonl({"id": id, "label": list(map(int, row))} for id, row in enumerate(FLAGS))
    answers = files.answers(("g.jsonl", records), ("p.npy", npy(np.array(FLAGS))), POSITION, type="multilabel")
    assert answers.gold.tolist() == answers.predicted.tolist() == FLAGS


def test_faults_in_label_sets(files):
    assert (
        "another separator"
        in files.problems(SETS, column("prediction", ["a;b", "", "c"]), separator="|")["unknown_labels"]
    )
    assert "threshold" in files.problems(SETS, column("a,b,c", ["0.9,1,0"] * 3), separator="|")["unknown_labels"]


def test_an_unanswered_item_is_not_an_empty_set(files):
    answers = files.answers(SETS, "id,prediction\n1,a|z\n3,\n", separator="|", missing="wrong")
    assert (answers.answered.tolist(), answers.classes, answers.gold.shape) == (
        [True, False, True],
        tuple("abcz"),
        (3, 4),
    )


def test_empty_sets_may_begin_and_end_a_file_paired_by_position(files):
    lines = ("p.txt", "\nc\n\n", {"columns": ["prediction"]})
    assert files.answers(SETS, lines, POSITION, separator="|").predicted.sum(axis=1).tolist() == [0, 1, 0]


def test_a_label_beside_the_scores_outweighs_them_unless_it_is_gold(files):
    gold = column("label", "aab")
    assert files.answers(gold, column("pick,prob_a,prob_b", ["b,1,0"] * 3)).predicted.tolist() == [1, 1, 1]
    assert files.answers(gold, column("note,prob_a,prob_b", ["x,1,0"] * 3)).predicted.tolist() == [0, 0, 0]
    assert (
        "copy of gold"
        in files.problems(gold, column("truth,prob_a,prob_b", ["a,1,0", "a,1,0", "b,1,0"]))["wrong_columns"]
    )


def test_a_label_may_be_the_name_of_a_column(files):
    answers = files.answers(column("label", ["en", "id", "fr"]), ("p.txt", "en\nid\nid\n"), POSITION)
    assert named(answers, answers.predicted) == ["en", "id", "id"]


@pytest.mark.parametrize("mark", "|;, ")
def test_joined_labels_that_are_scored_as_one_class_draw_a_warning(files, mark):
    gold = column("label", ["joy", "fear", f'"joy{mark}fear"'])
    assert "Set `separator`" in " ".join(files.gold(gold).warnings)
    assert not files.gold(gold, type="classification").warnings


def test_a_mark_within_a_label_is_no_separator(files):
    assert not files.gold(column("label", ["positive", "very positive", '"arts, crafts"'])).warnings


def test_positive_warns_when_no_metric_uses_it(files):
    assert "no effect" in " ".join(files.gold(column("label", "ab"), positive="a", metrics=["macro_f1"]).warnings)
    assert not files.gold(column("label", "ab"), positive="a", metrics=["macro_f1", "auc"]).warnings


@pytest.mark.parametrize("metric", ["auc", "brier"])
@pytest.mark.parametrize("name", ["bert", "pred"])
def test_a_copy_of_gold_is_not_taken_for_scores(files, metric, name):
    predictions = column(f"label,{name}", ["0,0.4", "1,0.3"])
    assert "copy of gold" in files.problems(column("label", "01"), predictions, metrics=[metric])["wrong_columns"]


@pytest.mark.parametrize(
    "predictions",
    [column("label,y_score", ["0,0.4", "1,0.3"]), column("label,prob_a,prob_b", ["0.4,1,0", "0.3,0,1"])],
)
def test_scores_are_found_beside_gold_or_those_of_another_task(files, predictions):
    assert files.answers(column("label", "01"), predictions, metrics=["auc"]).scores.tolist() == [0.4, 0.3]


def test_two_columns_that_could_be_the_scores_draw_a_warning(files):
    joined = files.join(column("label", "01"), column("prediction,score", ["0.4,1", "0.3,2"]), metrics=["auc"])
    assert "'score' was scored, not 'prediction'" in " ".join(joined.warnings)
