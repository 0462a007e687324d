"""Which prediction belongs to which gold row."""

import unicodedata

import pyarrow as pa
import pytest

from benchgate.core.errors import InputError
from support.table_cases import column, named, parquet

GOLD = column("label", "aab")
SPLIT = "id,label,split\n1,a,train\n2,b,Dev\n3,a,test\n4,b,test\n5,rare,test\n"
POSITION = {"pair_by": "position"}
RESTARTING = {"train": column("label", "bbba"), "test": column("label", "ab"), "real": column("label", "ba")}


def test_items_are_in_one_order_whatever_the_files(files):
    straight = files.answers(GOLD, column("prediction", "abb"))
    shuffled = files.answers("id,label\n3,b\n1,a\n2,a\n", "id,prediction\n2,b\n3,b\n1,a\n")
    for answers in (straight, shuffled):
        assert (answers.classes, answers.gold.tolist(), answers.predicted.tolist()) == (
            ("a", "b"),
            [0, 0, 1],
            [0, 1, 1],
        )


def test_all_faults_of_a_file_come_in_one_error(files):
    found = files.problems(
        column("label", [1.5] * 4), "id,prediction\n1,1\n1,2\n3,x\n4,inf\n9,1\n,1\n", metrics=["mae"]
    )
    assert found.keys() == {"repeated_ids", "missing_ids", "unknown_ids", "not_a_number", "non_finite", "empty_values"}
    assert "line 2: '1'" in found["repeated_ids"]
    assert "line 3: '1'" in found["repeated_ids"]
    assert "'2' (gold.csv, line 3)" in found["missing_ids"]
    assert "line 6: '9'" in found["unknown_ids"]


def test_007_and_7_are_two_ids(files):
    answers = files.answers("id,label\n007,a\n7,b\n", "id,prediction\n7,b\n007,a\n")
    assert answers.predicted.tolist() == answers.gold.tolist()
    assert files.problems("id,label\n007,a\n", "id,prediction\n7,a\n").keys() == {"missing_ids", "unknown_ids"}


@pytest.mark.parametrize(
    "predictions",
    [
        ("p.parquet", parquet(id=[3, 2, 1], prediction=list("baa"))),
        ("p.parquet", parquet(id=[3.0, 2.0, 1.0], prediction=list("baa"))),
        "id,prediction\n3.0,b\n2.0,a\n1.0,a\n",
        " ID ,Prediction\n 3,b\n2 ,a\n1,a\n",
        ("p.txt", "3\tb\n2\ta\n1\ta\n"),
        ("p.json", '{"3": "b", "2": "a", "1": "a"}'),
    ],
    ids=["integers", "floats", "floats as text", "spaces", "no header", "a mapping"],
)
def test_ids_match_across_formats(files, predictions):
    assert files.answers(GOLD, predictions).predicted.tolist() == [0, 0, 1]


@pytest.mark.parametrize(("ours", "theirs"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_ids_and_labels_match_under_nfc(files, ours, theirs):
    text = "id,label\né,ñ\nb,x\n"
    joined = files.join(unicodedata.normalize(ours, text), unicodedata.normalize(theirs, text))
    assert (named(joined.answers["test"], joined.answers["test"].predicted), joined.warnings) == (["x", "ñ"], ())


def test_missing_and_extra_are_choices(files):
    joined = files.join(GOLD, "id,prediction\n1,a\n2,\n9,a\n", missing="wrong", extra="ignore")
    assert (joined.answers["test"].predicted.tolist(), joined.unanswered, joined.ignored) == (
        [0, -1, -1],
        2,
        {"extra": 1},
    )
    assert "missing_ids" in files.problems(GOLD, "id,prediction\n9,a\n", missing="wrong", extra="ignore")


def test_other_splits_and_excluded_rows_are_counted(files):
    exclude = [{"labels": ["rare"], "reason": "too few"}, {"ids": ["1", "5", "99"], "reason": "faulty"}]
    gold = files.gold(SPLIT, exclude=exclude)
    assert gold.sizes == {"train": 0, "val": 1, "test": 2}
    assert [(entry.reason, entry.rows) for entry in gold.excluded] == [
        ("too few", {"test": 1}),
        ("faulty", {"train": 1}),
    ]
    assert (gold.splits["test"].rows.tolist(), gold.splits["test"].scored.tolist()) == ([2, 3, 4], [True, True, False])
    assert "'99'" in gold.warnings[0]
    joined = files.join(SPLIT, column("prediction", ["", "?", "a", "b", ""]), exclude=exclude)
    assert (joined.ignored, joined.answers["test"].classes) == ({"excluded": 1, "other_splits": 2}, ("a", "b"))


def test_splits_are_ordered_by_the_plan(files):
    splits = files.dataset("id,split\n1,zoo\n2,TEST \n3,validation\n4,Real\n5,train\n").splits()
    assert (splits.names, splits.codes.tolist()) == (("train", "val", "test", "Real", "zoo"), [4, 2, 1, 3, 0])


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ("id,label,split\n1,a,train\n", "no rows in it"),
        ("id,label,split\n1,a,test\n2,a,\n", "'split' is empty.*line 3"),
        ("id,label,split\n1,a,test\n2,a,test.\n", "line 3: the split 'test.' looks like 'test'"),
        ("id,label\n1,a\n,b\n", "'id' is empty.*line 3"),
        ("id,label\n1,a\n1,b\n", "id of another row.*line 2.*line 3"),
        ("id,label,split\n1,a,train\n1,b,test\n", "id of another row.*line 3"),
        ("key,label\nx,a\n", "no column `id`.*pair_by: position"),
        ("id,label\n", "no rows"),
    ],
)
def test_gold_that_cannot_be_scored(files, gold, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        files.gold(gold)


def test_an_id_repeated_outside_the_scored_rows_is_left_to_compliance(files):
    gold = files.gold("id,label,split\n1,a,train\n1,b,train\n2,a,test\n")
    assert gold.dataset.repeated_ids().tolist() == [0, 1]


def test_stacked_files_keep_their_places_and_may_differ_in_form(files):
    dataset = files.dataset({"train": "ID,Label,note\n1,0,x\n", "dev": ("v.parquet", parquet(id=[1], label=[1]))})
    assert [dataset.table.place(row) for row in range(2)] == ["train.csv, line 2", "v.parquet, row 1"]
    assert [dataset.table.text(name).to_pylist() for name in ("label", "note")] == [["0", "1"], ["x", None]]
    assert (dataset.splits().names, dataset.repeated_ids().tolist()) == (("train", "val"), [])


def test_ids_may_restart_in_each_file(files):
    assert files.answers(RESTARTING, column("prediction", "ab")).predicted.tolist() == [0, 1]
    both = "id,split,prediction\n1,real,b\n1,test,a\n2,real,b\n2,test,b\n1,train,a\n"
    joined = files.join(RESTARTING, both, real_split="real")
    assert {split: answers.predicted.tolist() for split, answers in joined.answers.items()} == {
        "test": [0, 1],
        "real": [1, 1],
    }
    assert joined.ignored == {"other_splits": 1}
    assert "{split}" in files.problems(RESTARTING, column("prediction", "ab"), real_split="real")["wrong_columns"]


def test_another_splits_file_is_not_scored_for_sharing_its_first_ids(files):
    assert "right split's file" in files.problems(RESTARTING, column("prediction", "bbba"))["unknown_ids"]


@pytest.mark.parametrize(
    "lines", ["a\nb\nb\n", "prediction\na\nb\nb\n\n\n", "b\nb\na\nb\nb\n"], ids=["split", "header", "all"]
)
def test_by_position_a_file_covers_the_split_or_the_whole_table(files, lines):
    answers = files.answers(SPLIT, ("p.txt", lines), POSITION)
    assert named(answers, answers.predicted) == ["a", "b", "b"]


def test_by_position_an_inner_blank_line_is_a_row(files):
    predictions = ("p.txt", "a\n\nb\n", {"columns": ["prediction"]})
    assert "p.txt, line 2" in files.problems(GOLD, predictions, POSITION)["empty_values"]
    assert files.answers(GOLD, predictions, POSITION, missing="wrong").predicted.tolist() == [0, -1, 1]
    assert "4 rows, and gold has 3" in files.problems(GOLD, ("p.txt", "a\n\na\nb\n"), POSITION)["row_count"]


def test_by_position_ids_can_still_show_a_shuffled_file(files):
    assert "not in gold's order" in files.problems(GOLD, "id,prediction\n3,b\n1,a\n2,a\n", POSITION)["unknown_ids"]
    assert "not in order" in files.problems(GOLD, ",prediction\n2,b\n0,a\n1,a\n", POSITION)["unknown_ids"]


def test_the_column_of_predictions(files):
    for header in ("prediction", "label", "guess"):
        assert files.answers(GOLD, column(header, "bab")).predicted.tolist() == [1, 0, 1]
    two = column("old,new", ["a,b"] * 3)
    assert "'old', 'new'" in files.problems(GOLD, two)["wrong_columns"]
    assert files.answers(GOLD, two, prediction="new").predicted.tolist() == [1, 1, 1]
    assert "Did you mean 'new'" in files.problems(GOLD, two, prediction="neww")["wrong_columns"]
    assert files.problems(GOLD, "prediction\na\na\nb\n").keys() == {"no_id_column"}


@pytest.mark.parametrize(
    "predictions",
    [column("label,pred", ["a,b", "a,a", "b,b"]), column("label,prob_a,prob_b", ["a,.1,.9", "a,1,0", "b,0,1"])],
)
def test_a_copy_of_gold_beside_the_predictions_is_not_scored(files, predictions):
    assert "copy of gold" in files.problems(GOLD, predictions)["wrong_columns"]


def test_small_integers_do_not_wrap_around(files):
    gold, predicted = (parquet(id=[1], label=pa.array([value], pa.uint8())) for value in (2, 5))
    answers = files.answers(("g.parquet", gold), ("p.parquet", predicted), metrics=["mae"])
    assert (answers.gold - answers.predicted).tolist() == [-3]


def test_latency_follows_its_item(files):
    metrics = ["accuracy", "latency_p95"]
    assert files.answers(GOLD, "id,guess,latency_s\n3,a,3\n1,a,1\n2,a,2\n", metrics=metrics).latency.tolist() == [
        1,
        2,
        3,
    ]
    assert "latency_s" in files.problems(GOLD, column("guess", "aab"), metrics=metrics)["wrong_columns"]
    assert "negative" in files.problems(GOLD, column("guess,latency_s", ["a,-1"] * 3), metrics=metrics)["not_a_number"]


@pytest.mark.parametrize(
    ("gold", "predictions", "task"),
    [
        (column("label", "aab"), column("label,bert,roberta", ["a,b,a", "a,a,a", "b,b,a"]), {}),
        (column("label", [1.5, 2, 4]), column("label,xgb", ["1.5,1", "2,2.2", "4,3"]), {"metrics": ["mae"]}),
        (column("a,b", ["1,0", "0,1"]), column("a,b,pred_a,pred_b", ["1,0,0,0", "0,1,0,1"]), {"target": ["a", "b"]}),
        (column("label,other", ["a,b", "a,a", "b,b"]), column("label,other", ["a,b", "a,a", "b,b"]), {}),
        (column("a,b", ["1,0", "0,1"]), column("a,b,prediction", ["1,0,b", "0,1,b"]), {"target": ["a", "b"]}),
    ],
)
def test_gold_beside_the_columns_of_models_is_not_scored(files, gold, predictions, task):
    assert "copy of gold" in files.problems(gold, predictions, **task)["wrong_columns"]


def test_a_perfect_model_may_have_other_columns(files):
    predictions = column("label,confidence,note", ["a,0.9,x", "a,0.8,y", "b,0.7,z"])
    assert files.answers(column("label", "aab"), predictions).predicted.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("predictions", "words"),
    [
        (column("label,note", ["a,x", "a,y", "b,z"]), "'label' was scored, not 'note'"),
        (column("other", "aba"), "another column of gold"),
        (column("label,prediction", ["b,b", "a,a", "a,a"]), "gold's values in another order"),
    ],
)
def test_a_doubtful_column_or_order_is_never_scored_in_silence(files, predictions, words):
    assert words in " ".join(files.join(column("label,other", ["a,b", "a,a", "b,b"]), predictions).warnings)


def test_gold_in_its_own_order_beside_the_predictions_draws_no_warning(files):
    assert not files.join(column("label", "aab"), column("label,prediction", ["a,b", "a,a", "b,a"])).warnings


def test_unnamed_columns_are_not_matched_across_layouts(files):
    gold, predictions = ("gold.txt", "1.5\n2.5\n0.5\n"), ("p.txt", "1\t1.5\n2\t2.5\n3\t0.4\n")
    task = {"target": "column_1", "metrics": ["mae"]}
    assert "not clear which" in files.problems(gold, predictions, {"pair_by": "position"}, **task)["wrong_columns"]


def test_a_stand_in_for_infinity_is_refused_on_either_side(files):
    plain, huge = column("label", [1, 2]), column("label", [1, "-1.797e308"])
    assert "line 3" in files.problems(plain, huge, metrics=["rmse"])["non_finite"]
    assert "line 3" in files.problems(huge, plain, metrics=["rmse"])["non_finite"]
