"""Spellings, shapes and marks that could be read in two ways, in Python and in files alike."""

import json
import re
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from typer.testing import CliRunner

import benchgate
from benchgate import InputError
from benchgate.cli.app import app
from benchgate.core import limits
from support.table_cases import column, jsonl, named, npy, parquet


def in_python(folder, gold, prediction, metric):
    estimate = benchgate.score(gold, prediction, metric, replicates=100)
    return estimate.value, " ".join(estimate.warnings)


def in_files(folder, gold, prediction, metric):
    for name, values in {"label": gold, "prediction": prediction}.items():
        (folder / f"{name}.jsonl").write_text(jsonl({"id": item, name: value} for item, value in enumerate(values)))
    paths = [str(folder / name) for name in ("label.jsonl", "prediction.jsonl")]
    arguments = ["score", *paths, "-m", metric, "--json", "--replicates", "100", "--cores", "1"]
    result = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    return result["models"]["prediction"][metric]["value"], " ".join(result["warnings"])


@pytest.fixture(params=[in_python, in_files])
def score(request, tmp_path):
    return lambda *arguments: request.param(tmp_path, *arguments)


READING_WARNING = re.compile("was |were |seems|may be|sorted|labels? ")
RECORDS = [
    [{"label": label, "score": score} for label, score in zip(labels, scores, strict=True)]
    for labels, scores in [
        ("abc", [0.7, 0.2, 0.1]),
        ("bca", [0.5, 0.3, 0.2]),
        ("acb", [0.7, 0.2, 0.1]),
        ("acb", [0.8, 0.1, 0.1]),
    ]
]
# Gold, predictions, the metric, its value, and words of the warning.
READ = {
    "ten thousand is not ten": (["10", "7"], ["10,000", "7"], "accuracy", 0.5, "count as wrong"),
    "grouped gold": (["5,000", "5,000", "7"], ["5000", "5", "7"], "accuracy", 2 / 3, "'5000' as '5,000'"),
    "millions": (["1250000", "7"], ["1,250,000.00", "8"], "accuracy", 0.5, "written differently"),
    "a decimal comma": (["1.5", "0.125", "2"], ["1,5", "0,125", "1.5"], "accuracy", 2 / 3, "written differently"),
    "three zeros among plain numbers": (["10", "7", "3"], ["10.000", "7", "7"], "accuracy", 2 / 3, "'10.000' as '10'"),
    "codes with zeros": (["38.0", "38.00", "38.0"], ["38.00", "38.0", "38.0"], "accuracy", 1 / 3, "different classes"),
    "codes beside letters": (["38", "38.0", "E11"], ["38.0", "38", "E11"], "accuracy", 1 / 3, "different classes"),
    "a code that fits two": (["38.0", "38.00"], ["38", "38.00"], "accuracy", 0.5, "count as wrong"),
    "codes in sets": ([["38.0", "x"], ["38.00"]], [["38.00", "x"], ["38.0"]], "micro_f1", 1 / 3, "different classes"),
    "gold partly through floats": (["1", "1.0", "2"], ["1", "1", "1"], "accuracy", 2 / 3, "one class"),
    "three zeros in every answer": (["10", "25"], ["10.000", "10.000"], "accuracy", 0.5, "'10.000' as '10'"),
    "three zeros in gold": (["10.000", "7"], ["10", "8"], "accuracy", 0.5, "'10' as '10.000'"),
    "a zero added to a code": (["44.1", "E11"], ["44.10", "44.10"], "accuracy", 0.5, "'44.10' as '44.1'"),
    "long integers": ([2**60 + 1, 2**60, 0.5], [2**60, 2**60 + 1, 0.5], "accuracy", 1 / 3, ""),
    "wrapped measurements": ([[1.0], [2.0]], [[1.0], [3.0]], "mae", 0.5, ""),
    "classes best first": ([0, 1, 2], [[0, 1, 2], [1, 2, 0], [2, 0, 1]], "accuracy", 1 / 3, "best first"),
    "versions": (["3.1", "3.9"], ["3.10", "3.1"], "accuracy", 0.5, "'3.10' as '3.1'"),
    "one fraction": ([3, 12, 7, 5], [3, 12, 7, 4.5], "accuracy", 0.75, "count as wrong"),
    "one fraction among flags": ([0, 1] * 20, [0.5, 1] + [0, 1] * 19, "accuracy", 0.975, "count as wrong"),
    "wrapped answers": (list("abab"), [["a"], ["b"], ["b"], ["b"]], "accuracy", 0.75, ""),
    "wrapped numbers": ([0, 1, 2, 1], [[0], [1], [1], [1]], "accuracy", 0.75, ""),
    "wrapped gold": ([[0], [1], [0], [1]], [0, 1, 1, 1], "accuracy", 0.75, ""),
    "wrapped both": ([[0], [1], [0], [1]], [[0.1], [0.4], [0.5], [0.9]], "auc", 0.75, ""),
    "printed wrappers": (list("abab"), ["['a']", "('b',)", "b'b'", "np.str_('b')"], "accuracy", 0.75, "differently"),
    "printed tensors": ([0, 1, 1], ["tensor(0)", "tensor([1], device='cuda:0')", "[0]"], "accuracy", 2 / 3, "matched"),
    "printed numbers": ([1, 2, 3], ["tensor(1.5)", "np.float32(2.0)", "array([4.], dtype=float32)"], "mae", 0.5, ""),
    "brackets in a name": (["MASK", "A", "B"], ["[MASK]", "(A)", "B"], "accuracy", 1 / 3, "count as wrong"),
    "printed lists": (["['a', 'b']", "['c']", "[]"], ["['b']", "['c', 'a']", "[]"], "micro_f1", 2 / 3, ""),
    "printed arrays": (["[1 2]", "[3]"], ["[2.]", "[3. 1.]"], "micro_f1", 2 / 3, "written differently"),
    "printed tuples": (["('a', 'b')", "('c',)"], ["{'b'}", 'c("c", "a")'], "micro_f1", 2 / 3, ""),
    "printed scalars": (["['a', 'b']", "['c']"], ["[np.str_('b')]", "['c' 'a']"], "micro_f1", 2 / 3, ""),
    "printed order": (["[1, 2]", "[3]"], ["[2, 1]", "[4]"], "accuracy", 0.5, "order does not count"),
    "words in brackets": (["[noise]", "[a, b]"], ["[noise]", "[b, a]"], "accuracy", 0.5, "compared as text"),
    "rare in logits": ([0] * 9 + [1], [[0, -2.2]] * 8 + [[0, -1], [0, -1.5]], "auc", 8 / 9, ""),
    "printed sequences": (["[1, 1, 2]", "[3]"], ["[1, 2, 2]", "[3]"], "accuracy", 0.5, "compared as text"),
    "a predicted repeat": ([["a", "b"], ["c"]], [["b", "b"], ["c", "a"]], "micro_f1", 2 / 3, "counted once"),
    "padded sets": ([[4, 2, -1], [3, -1, -1]], [[2, -100, -100], [3, 4, -100]], "micro_f1", 2 / 3, "padding"),
    "pad tokens": ([["a", "b"], ["c", "<pad>"]], [["b", "<pad>"], ["c", "a"]], "micro_f1", 2 / 3, "padding"),
    "minus one among names": (["a", "b", "-1"], ["a", "b", "b"], "accuracy", 2 / 3, "unlabelled"),
    "minus one never predicted": ([0, 1, -1], [0, 1, 1], "accuracy", 2 / 3, "never predicted"),
    "minus one as a class": ([0, 1, -1], [0, -1, -1], "accuracy", 2 / 3, ""),
    "a gap among numbers": (["0", "1", "NA"], [0, 1, 1], "accuracy", 2 / 3, "unlabelled"),
    "a printed gap": (["a", "b", "<NA>"], list("abb"), "accuracy", 2 / 3, "unlabelled"),
    "minus a hundred as an answer": ([-100, 18, 540], [-100, 18, 5], "accuracy", 2 / 3, "unlabelled"),
    "minus one among sizes": ([-1, 2.5, 30], [2, 2.5, 30], "mae", 1, "placeholder"),
    "a signal's floor": ([-100, -80, -45], [-97, -80, -45], "mae", 1, ""),
    "just above one": ([0, 1], [[1.00001, 0.00001], [0.5, 0.5]], "log_loss", np.log(2) / 2, ""),
    "just below zero": ([0, 1], [-0.00001, 0.5], "log_loss", np.log(2) / 2, ""),
    "the other class's score": ([0, 1] * 10, [0.9, 0.2] * 10, "auc", 0, "clearly lower"),
    "sorted pairs": ([0, 1] * 4, [[0.9, 0.1], [0.8, 0.2]] * 4, "accuracy", 0.5, "lost their classes"),
    "a rare class": ([0] * 9 + [1], [[0.9, 0.1]] * 8 + [[0.7, 0.3], [0.8, 0.2]], "auc", 8 / 9, ""),
    "several outputs": ([["a", "b"], ["b", "c"]], [["b", "a"], ["a", "c"]], "accuracy", 0.5, "an output of its own"),
    "the best record": (
        ["a", "b"],
        [[{"label": "a", "score": 0.9}], [{"label": "a", "score": 0.6}]],
        "accuracy",
        0.5,
        "",
    ),
    "records": (list("abca"), RECORDS, "accuracy", 0.75, ""),
    "records' scores": (list("abca"), RECORDS, "log_loss", -np.log([0.7, 0.5, 0.2, 0.8]).mean(), ""),
    "sorted rows": ([0, 1, 2] * 2, [[0.6, 0.3, 0.1]] * 6, "accuracy", 1 / 3, "lost their classes"),
}
REFUSED = {
    "ten or ten thousand": (["10", "10000", "7"], ["10.000", "10000", "7"], "accuracy", "decimal"),
    "a regressor's output": ([1, 2, 3, 4], [1.2, 2, 2.9, 4.4], "accuracy", "fractions"),
    "a tree's probabilities": ([0, 1] * 5, [0, 1] * 4 + [0.25, 1], "accuracy", "fractions"),
    "tags": ([["O", "O", "B-X"], ["O"]], [["B-X", "O", "O"], ["O"]], "micro_f1", "repeats a label"),
    "flags as signs": ([[1, -1], [-1, 1]], [[-1, 1], [1, -1]], "accuracy", "-1 and 1"),
    "records of other labels": (["x", "y", "z", "x"], RECORDS, "accuracy", "no label in common"),
    "a record with no score": (["a", "b"], [RECORDS[0], [{"label": "a", "score": None}]], "accuracy", "finite `score`"),
    "numbered tags": ([[0, 0, 3], [1, 2, 2]], [[3, 0, 0], [1, 1, 2]], "accuracy", "repeats a label"),
    "printed tags": (["['O', 'O', 'X']", "['O']"], ["['X', 'O', 'O']", "['O']"], "micro_f1", "printed as text"),
    "an array cut short": (["[1 2]", "[3]"], ["[1 2 3 ... 7 8 9]", "[3]"], "micro_f1", "cut short"),
    "one-hot and scores": (np.eye(3).tolist(), [[0.5, 0.3, 0.2]] * 3, "accuracy", "argmax"),
    "the ignore index": ([0, 1, 2, -100], [0, 1, 2, 2], "accuracy", "placeholder"),
    "the ignore index and scores": ([0, 1, -100.0], [0.1, 0.9, 0.5], "auc", "placeholder"),
    "a mask's void": ([0, 1, 2, 255], [0, 1, 2, 2], "macro_f1", "placeholder"),
    "a pad token": (["O", "X", "[PAD]"], ["O", "X", "[PAD]"], "accuracy", "placeholder"),
    "all ignored": ([-100, -100], [0.5, 1.5], "mae", "placeholders"),
    "all unknown": (["?", "?"], ["a", "?"], "accuracy", "placeholders"),
    "a fill value": ([12.5, -9999, -3], [12, 9, -2], "rmse", "placeholder"),
    "a predicted fill value": ([12.5, 9, -3], [12, 9.96921e36, -2], "rmse", "placeholder"),
    "a fill value among scores": ([0, 1, 1], [0.2, -999, 0.7], "auc", "placeholder"),
    "NaN as an integer": ([0, 1, -(2**63)], [0, 1, 1], "accuracy", "placeholder"),
    "well above one": ([0, 1], [0.5, 1.01], "log_loss", "above 1"),
}


@pytest.mark.parametrize("case", READ.values(), ids=READ)
def test_what_is_clear_is_read(score, case):
    *arguments, expected, words = case
    value, warnings = score(*arguments)
    assert value == pytest.approx(expected, abs=1e-12)
    assert words in warnings if words else not READING_WARNING.search(warnings)


@pytest.mark.parametrize("case", REFUSED.values(), ids=REFUSED)
def test_what_is_not_is_refused(score, case):
    with pytest.raises(InputError, match=case[-1]):
        score(*case[:-1])


def test_keys_settle_what_was_refused(files):
    gold, predicted = column("label", [10, 10000]), column("prediction", ["10.000", "10000"])
    for mark, expected in ((".", "10"), (",", "10000")):
        answers = files.answers(gold, ("p.csv", predicted, {"decimal": mark}))
        assert named(answers, answers.predicted)[0] == expected
    codes = column("label", ["38", "38.0"])
    assert files.answers(codes, codes, labels=["38.0", "38"]).gold.tolist() == [1, 0]
    assert benchgate.score([0, -100], [0, 0], "accuracy", labels=[0, -100]).value == 0.5
    assert benchgate.score([["a", "a"], ["b"]], [["a"], ["a"]], "micro_f1", repeats="ignore").value == 0.5
    excluded = files.gold(column("label", [0, 1, -100]), exclude=[{"labels": ["-100"], "reason": "ignored"}])
    assert excluded.sizes == {"test": 2}


@pytest.mark.parametrize("metric", ["mae", "mase"])
def test_a_fill_value_may_be_a_real_one(metric):
    keys = {"history": [0, 1, 2]} if metric == "mase" else {}
    for gold, predicted in permutations([[12, -999, 3], [12, 1, 5]]):
        with pytest.raises(InputError, match='fill_values="keep"'):
            benchgate.score(gold, predicted, metric, **keys)
        assert benchgate.score(gold, predicted, metric, fill_values="keep", **keys).value == pytest.approx(334)


def test_a_predicted_position_may_not_be_a_fill_value():
    with pytest.raises(InputError, match="placeholder"):
        benchgate.score([[0, 1], [2, 3], [4, 4]], [[0, 1], [-9999, -9999], [4, 5]], "mae", space="euclidean")


def test_a_stray_repeat_in_gold_counts_once_unless_predictions_follow_it(files):
    gold, keys = column("label", ["a|a|b", "b", "a|c"]), {"separator": "|"}
    loaded = files.gold(gold, **keys)
    assert "counted once" in loaded.warnings[0]
    answers = files.answers(gold, column("prediction", ["a|b", "b", "a|c"]), **keys)
    assert (answers.gold == answers.predicted).all()
    assert "repeats" in files.problems(gold, column("prediction", ["b|a|a", "b", "a|c"]), **keys)


def test_sets_of_one_size_need_no_warning():
    estimate = benchgate.score([{"a", "b"}, {"b", "c"}], [{"a", "b"}, {"a", "c"}], "accuracy")
    assert "its own" not in " ".join(estimate.warnings)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_records_are_read_as_pandas_saves_them_and_a_column_of_labels_outweighs_them(files, ending):
    frame, gold = pd.DataFrame({"id": [1, 2, 3, 4], "all": RECORDS}), column("label", "abca")
    for saved, expected in ((frame, "abaa"), (frame.assign(prediction=list("abcc")), "abcc")):
        file = (f"p.{ending}", getattr(saved, f"to_{ending}")(index=False))
        answers = files.answers(gold, file, metrics=["accuracy", "auc"])
        assert named(answers, answers.predicted) == list(expected)
        assert answers.scores[:, 2].tolist() == [0.1, 0.3, 0.2, 0.1]


def test_a_lone_column_named_0_is_doubted_where_its_values_suit_class_0():
    gold, both = [0, 1, 0, 1], pd.DataFrame([[0.9, 0.1], [0.2, 0.8], [0.3, 0.7], [0.4, 0.6]])
    for lone in (both[[0]], both[0]):
        assert "another class's" in " ".join(benchgate.score(gold, lone, "auc").warnings)
    unnamed = benchgate.score(gold, pd.DataFrame(both[1].to_numpy()), "auc")
    assert unnamed.value == 0.75
    assert "another class's" not in " ".join(unnamed.warnings)


def test_a_file_of_one_row_cannot_confirm_a_guess_at_gold(files):
    for guess, scores in (("a", "0.1,0.9"), ("b", "0.9,0.1")):
        file = f"id,mine,prob_a,prob_b\n1,{guess},{scores}\n"
        assert files.join(column("label", "aab"), file, missing="wrong").unanswered == 2


def test_a_trusted_file_may_take_more_memory(files, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**20)
    content = parquet(prompt=["long " * 1000] * 1000)
    with pytest.raises(InputError, match="max_memory_mib"):
        files.read(("a.parquet", content))
    assert len(files.read(("a.parquet", content, {"max_memory_mib": 6}))) == 1000


def test_texts_that_look_like_lists_are_classes_if_labels_names_them():
    bins = ["[0, 5]", "[5, 10]"]
    assert benchgate.score(bins, bins[:1] * 2, "micro_f1", labels=bins).value == 0.5


def test_excluding_a_code_keeps_its_lookalike(files):
    gold = column("label", ["38.0", "38.00", "38.00", "E11"])
    assert files.gold(gold, exclude=[{"labels": ["38.0"], "reason": "retired"}]).sizes == {"test": 3}


def test_a_plan_must_say_what_printed_lists_are(files):
    gold = column("label", ["\"['a', 'b']\"", "['a']"])
    with pytest.raises(InputError, match="type: multilabel"):
        files.gold(gold, metrics=["micro_f1"])
    assert len(files.answers(gold, gold, metrics=["micro_f1"], type="classification").classes) == 2


def test_one_hot_gold_is_read_by_a_classification_task(files):
    gold, scores = np.eye(3)[[2, 0, 2]], np.array([[0.1, 0.2, 0.7], [0.2, 0.5, 0.3], [0.3, 0.3, 0.4]])
    for keys, classes in (({}, "012"), ({"labels": list("zyx")}, "zyx")):
        answers = files.answers(
            ("g.npy", npy(gold)), ("p.npy", npy(scores)), {"pair_by": "position"}, target="value", **keys
        )
        assert named(answers, answers.gold) == [classes[place] for place in (2, 0, 2)]
        assert named(answers, answers.predicted) == [classes[place] for place in (2, 1, 2)]


def test_one_odd_answer_does_not_hide_the_column_of_labels(files):
    answers = files.answers(column("label", "ab" * 20), column("pick,prob_a,prob_b", ["?,1,0"] + ["b,1,0"] * 39))
    assert named(answers, answers.predicted) == ["?"] + ["b"] * 39


class Tensor:
    """Like PyTorch's: it converts to NumPy, hashes by identity, and compares element by element."""

    def __init__(self, values):
        self.values = np.array(values)

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __lt__(self, other):
        raise RuntimeError("The sizes of the tensors must match.")


@pytest.mark.parametrize("metric", ["accuracy", "auc", "mae"])
@pytest.mark.parametrize("batch", [Tensor, np.array, list])
def test_batches_must_be_concatenated(batch, metric):
    batches = [batch([0, 1, 1, 0]), batch([1, 1, 0, 0]), batch([0, 1])]
    with pytest.raises(InputError, match="concatenate"):
        benchgate.score(batches, batches, metric)


@pytest.mark.parametrize("batches", [[[0, 1, 1, 0], [1, 1, 0, 0]], [[5, 9, 2, 7], [1, 3, 4, 6], [8]]])
def test_batches_that_could_be_sets_draw_a_warning(batches):
    assert "concatenate" in " ".join(benchgate.score(batches, batches, "accuracy").warnings)


def test_tensors_of_different_lengths_are_rankings():
    assert benchgate.score([4, 7], [Tensor([4, 1, 2]), Tensor([3, 7])], "mrr").value == 0.75


@pytest.mark.parametrize("mark", [-1, 2**32 - 1])
def test_padding_in_a_ranking_is_no_candidate(files, mark):
    ranked = [[5, 8, mark, mark], [5, 6, 7, mark], [mark] * 4]
    assert benchgate.score([5, 6, 7], np.array(ranked), "mrr").value == 0.5
    gold = "query,candidate\n1,5\n2,6\n3,7\n"
    rows = [(query, name, rank) for query, row in enumerate(ranked, 1) for rank, name in enumerate(row)]
    for run in (
        ("p.jsonl", jsonl({"query": query, "candidates": row} for query, row in enumerate(ranked, 1))),
        column("candidates", (f'"{row}"' for row in ranked)),
        "query,candidate,distance\n" + "".join(f"{q},{c},{'inf' if c == mark else r}\n" for q, c, r in rows),
    ):
        answers = files.answers(gold, run, type="retrieval", metrics=["mrr"])
        assert np.bincount(answers.query, minlength=3).tolist() == [2, 3, 0]


def test_a_mark_before_a_candidate_keeps_its_place():
    assert benchgate.score([5], [[-1, 5, -2]], "mrr").value == 0.5


def test_padding_in_gold_is_never_found():
    assert benchgate.score([[5, -1], [6, 7]], [[5, 9], [6, -1]], "recall@2").value == 0.75
    with pytest.raises(InputError, match="placeholder"):
        benchgate.score([5, -1], [[5, 9], [6, -1]], "mrr")


GOLD, OF_ONE = [0, 1, 0, 1, 1], np.array([0.25, 0.5, 0.625, 0.75, 0.875])
OF_CLASS_0 = ["prob_0", "proba0", ".pred_0", "P(0)", "p_0", "class_0_prob", "prob_class_0", "y_prob_0", "score_0"]


@pytest.mark.parametrize("name", OF_CLASS_0)
def test_a_lone_score_is_for_the_class_that_it_names(files, name):
    for metric, oracle in (("auc", sk.roc_auc_score), ("brier", sk.brier_score_loss)):
        for given in (pd.Series(1 - OF_ONE, name=name), pd.DataFrame({name: 1 - OF_ONE})):
            assert benchgate.score(GOLD, given, metric, replicates=100).value == pytest.approx(oracle(GOLD, OF_ONE))
    for keys in ({}, {"prediction": name}, {"positive": "1"}):
        answers = files.answers(column("label", GOLD), column(name, 1 - OF_ONE), metrics=["brier"], **keys)
        assert answers.scores[:, answers.positive].tolist() == OF_ONE.tolist()


def test_a_lone_score_may_be_named_after_its_class(files):
    gold = column("label", np.array(["ham", "spam"])[GOLD])
    answers = files.answers(gold, column("ham", 1 - OF_ONE), metrics=["brier"], positive="spam")
    assert answers.scores[:, answers.positive].tolist() == OF_ONE.tolist()


@pytest.mark.parametrize("name", ["pred_0", "p0", "class_0", "prob_neg", "negative", "prob_not_1"])
def test_a_name_that_only_hints_at_a_class_needs_positive(files, name):
    gold, scores = column("label", GOLD), column(name, OF_ONE)
    assert "`positive`" in files.problems(gold, scores, metrics=["auc"])["wrong_columns"]
    with pytest.raises(InputError, match="`positive`"):
        benchgate.score(GOLD, pd.Series(OF_ONE, name=name), "auc")
    assert files.answers(gold, scores, metrics=["auc"], positive="1").scores.tolist() == OF_ONE.tolist()


def test_other_tools_columns_find_their_classes(files):
    table = column(".pred_b,.pred_a,.pred_class", ["0.25,0.75,a", "0.5,0.5,b"])
    answers = files.answers(column("label", "aa"), table, metrics=["accuracy", "brier"], labels=["a", "b"])
    assert (answers.predicted.tolist(), answers.scores.tolist()) == ([0, 1], [[0.75, 0.25], [0.5, 0.5]])


@pytest.mark.parametrize(
    ("header", "rows", "keys"),
    [
        ("label,score", ["LABEL_0,0.99", "LABEL_1,0.8", "LABEL_0,0.6"], {}),
        ("prediction,score", ["0,99", "1,80", "0,60"], {}),
        ("prediction,score", ["0,0.99", "1,0.8", "1,0.6"], {}),
        ("pred,confidence", ["0,0.99", "1,0.8", "0,0.6"], {"prediction": "confidence"}),
    ],
)
def test_confidence_in_the_picked_label_is_refused_in_any_guise(files, header, rows, keys):
    found = files.problems(column("label", [0, 1, 1]), column(header, rows), metrics=["auc"], **keys)
    assert "confidence" in found["bad_probabilities"]


@pytest.mark.parametrize("classes", [["x", "y", "z"], [0, 1, 2]])
@pytest.mark.parametrize("name", ["labels", "prediction", "indices"])
def test_scores_follow_their_row_s_own_list_of_classes(files, classes, name):
    table = np.random.default_rng(3).dirichlet(np.ones(3), 6)
    order = np.argsort(-table)
    lists = [(np.array(classes)[row].tolist(), scores[row].tolist()) for row, scores in zip(order, table, strict=True)]
    records = jsonl({"id": id, name: labels, "scores": scores} for id, (labels, scores) in enumerate(lists, 1))
    printed = column(f"{name},scores", (f'"{labels}","{scores}"' for labels, scores in lists))
    for file in (("p.jsonl", records), printed):
        answers = files.answers(column("label", classes * 2), file, metrics=["accuracy", "auc"])
        assert (answers.scores.tolist(), answers.predicted.tolist()) == (table.tolist(), order[:, 0].tolist())


def test_a_ranking_beside_unsorted_scores_is_refused(files):
    rows = ['"[2, 0, 1]","[0.3, 0.2, 0.5]"', '"[0, 1, 2]","[0.5, 0.3, 0.2]"']
    assert "differs from row to row" in files.problems(column("label", [2, 0]), column("top,scores", rows))["shape"]


def test_scores_that_are_numbered_by_rank_are_refused(files):
    table = column("label_1,score_1,label_2,score_2", ["2,0.9,1,0.1", "1,0.6,2,0.4"])
    assert "by rank" in files.problems(column("label", [2, 1]), table, metrics=["auc"])["wrong_columns"]


def test_digits_that_sort_in_two_ways_draw_a_warning(files):
    gold, table = [str(number) for number in range(11)], np.eye(11)
    assert "order differ" in " ".join(benchgate.score(gold, table, "accuracy").warnings)
    assert "order differ" in " ".join(
        files.join(column("label", gold), ("p.npy", npy(table)), {"pair_by": "position"}).warnings
    )
    assert "order differ" not in " ".join(benchgate.score(gold, table, "accuracy", labels=gold).warnings)
    assert "order differ" not in " ".join(benchgate.score(range(11), table, "accuracy").warnings)


def test_a_third_column_beside_gold_of_0_and_1_is_read_as_the_manual_says(files):
    table = np.random.default_rng(1).dirichlet(np.ones(3), 5)
    assert benchgate.score(GOLD, table, "log_loss").value == pytest.approx(sk.log_loss(GOLD, table, labels=range(3)))
    assert benchgate.score(GOLD, table, "log_loss", positive=1).value == pytest.approx(sk.log_loss(GOLD, table[:, 1]))
    gold, scores = column("label", GOLD), (("p.npy", npy(table)), {"pair_by": "position"})
    assert files.answers(gold, *scores, metrics=["log_loss"]).positive == 1
    assert files.answers(gold, *scores, metrics=["log_loss"], labels=list("012")).positive is None


def test_a_stray_label_leaves_the_positive_class_as_it_is():
    assert benchgate.score([0, 1, 1, 0], [0, 1, 2, 0], "recall").value == 0.5


def test_categories_in_another_order_draw_a_warning():
    gold = pd.Categorical(["lo", "hi", "mid"], categories=["lo", "mid", "hi"])
    assert "gold's categories" in " ".join(benchgate.score(gold, np.eye(3), "accuracy").warnings)


def test_a_numbered_column_beside_its_fellows_is_for_its_class(files):
    table = column("0,1", (f"{1 - chance},{chance}" for chance in OF_ONE))
    answers = files.answers(column("label", GOLD), ("p.csv", table), metrics=["brier"], prediction="0")
    assert answers.scores[:, answers.positive].tolist() == OF_ONE.tolist()


def test_a_copy_of_revised_gold_draws_a_warning(files):
    joined = files.join(column("label", [1, 2, 3]), column("label,Theta", ["1,2", "2,3", "3.5,3"]), metrics=["mae"])
    assert "not 'Theta'" in " ".join(joined.warnings)
