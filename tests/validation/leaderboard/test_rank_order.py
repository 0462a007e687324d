from dataclasses import replace
from itertools import permutations

import pytest

from benchgate.board import PredictionSchemaError
from benchgate.board.store.order import in_rank_order
from support.board_stage import Stage


@pytest.mark.parametrize(
    ("gap_order", "expected"),
    [
        ("signed", ["best", "gap -20", "gap 10, early", "gap 10, late", "gap 30", "worst"]),
        ("absolute", ["best", "gap 10, early", "gap 10, late", "gap -20", "gap 30", "worst"]),
    ],
)
def test_by_ood_avg_then_gap_then_time(tmp_path, gap_order, expected):
    stage = Stage(tmp_path, real=100).open(gap_order=gap_order)
    entries = [("worst", 0.5, 0.5), ("gap 30", 0.7, 0.4), ("gap 10, late", 0.7, 0.6), ("gap 10, early", 0.7, 0.6)]
    for model, right, on_real in [*entries, ("gap -20", 0.7, 0.9), ("best", 0.9, 0.1)]:
        stage.wait(minutes=-1)  # so that the order of insertion is not the order in time
        stage.submit(stage.answers(right, on_real=on_real), model=model, submitter=model)
    assert stage.ranks() == [(model, rank) for rank, model in enumerate(expected, 1)]


def test_then_by_bundle_hash_whatever_the_order_of_insertion(stage):
    stage.open()
    rows = [stage.submit(model=str(model)) for model in range(4)]
    expected = sorted(rows, key=lambda row: row.manifest.bundle_hash)
    assert [standing.row for standing in stage.view().standings] == expected
    assert all(in_rank_order(order) == expected for order in permutations(rows))


def test_a_missing_gap_comes_last_among_equals(tmp_path):
    stage = Stage(tmp_path, real=50).open()
    row = stage.submit(stage.answers(0.9, on_real=0.1))
    undefined = replace(row, sim_real_gap=replace(row.sim_real_gap, value=None), timestamp="2001")
    absent = replace(row, sim_real_gap=None, timestamp="2000")
    assert in_rank_order([absent, undefined, row]) == [row, absent, undefined]


def test_rounding_error_in_the_mean_decides_no_rank(stage):
    stage.plan["tasks"].append(stage.task | {"id": "other"})
    stage.open()
    rows = []
    for model, scores in (("early", (0.3, 0.6)), ("late", (0.45, 0.45))):
        stage.wait(minutes=1)
        rows.append(stage.submit(stage.bundle(stage.answers(scores[0]), other=stage.answers(scores[1])), model=model))
    assert rows[0].ood_avg.value < rows[1].ood_avg.value == pytest.approx(rows[0].ood_avg.value, abs=1e-15)
    assert stage.ranks() == [("early", 1), ("late", 2)]


def test_a_model_that_lacks_a_task_is_not_averaged_over_the_rest(stage):
    """A has 0.9 and no second score; B has 0.9 and 0.7."""
    for row, grade in zip(stage.gold, stage.rng.normal(size=len(stage.gold)), strict=True):
        row["grade"] = grade
    stage.plan["tasks"].append({"id": "grade", "target": "grade", "metrics": "spearman"})
    stage.open()
    with pytest.raises(PredictionSchemaError, match="no file for the task 'grade'"):
        stage.submit(stage.answers(0.9), model="A")
    constant = [{"id": row["id"], "prediction": 1} for row in stage.gold]
    noisy = [{"id": row["id"], "prediction": row["grade"] + stage.rng.normal()} for row in stage.gold]
    a = stage.submit(stage.bundle(stage.answers(0.9), grade=constant), model="A")
    b = stage.submit(stage.bundle(stage.answers(0.9), grade=noisy), model="B")
    assert a.ood_avg.value is None
    assert b.ood_avg.normalised == {"topic": 0.9, "grade": pytest.approx(0.7, abs=0.1)}
    assert stage.ranks() == [("B", 1), ("A", None)]
    assert stage.view().standings[1].unranked == "it has no score on grade"


def test_rank_intervals_join_the_models_that_cannot_be_told_apart(stage):
    stage.open()
    for right in (0.95, 0.7, 0.69, 0.3):
        stage.submit(stage.answers(right))
    assert stage.view().rank_intervals == {1: (1, 1), 2: (2, 3), 3: (2, 3), 4: (4, 4)}
