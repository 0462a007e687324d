import pytest

from benchgate.views.contract import check_contract
from support.split_cases import gold_of, plan_on

COLUMNS = {
    "split": ["train", "test", "test"],
    "label": ["a", "b", "a"],
    "answer": ["a", "b", "a"],
    "grade": [1, 2, 3],
    "own_split": ["test", "train", "test"],
    "word": ["x", "y", "z"],
    "note": ["p", "q", "r"],
}
OTHER = {"id": "other", "target": "grade", "metrics": ["mae"], "split_column": "own_split"}


def contract(folder, inputs, declared=None, **fields):
    model = {"id": "m", "predictions": "{task}.csv", "inputs": {} if declared is None else {"task": declared}}
    tasks = [{"inputs": inputs}, OTHER]
    plan = plan_on(folder, COLUMNS, tasks=tasks, fields={"surface": "word"} | fields, plan={"models": [model]})
    return check_contract(plan, plan.tasks[0], gold_of(plan))


BANNED = {
    "label": "this task's gold labels",
    "LABEL": "this task's gold labels",
    "grade": "gold labels of the task 'other'",
    "id": "the ids",
    "split": "the splits",
    "own_split": "the splits",
}


@pytest.mark.parametrize(("column", "why"), [*BANNED.items(), ("answer", "a copy of the gold labels")])
def test_a_plan_that_allows_gold_ids_or_splits_restricts_every_model(tmp_path, column, why):
    result = contract(tmp_path, {"allowed": "surface"}, surface=["word", column])
    (breach,) = result.breaches_of("any model")
    assert why in breach.message
    assert result.view == ("word",)


@pytest.mark.parametrize(("column", "why"), BANNED.items())
@pytest.mark.parametrize("inputs", [None, {"allowed": "surface"}])
def test_they_are_forbidden_to_a_model_even_with_no_contract(tmp_path, inputs, column, why):
    result = contract(tmp_path, inputs, ["word", column])
    (breach,) = result.breaches_of("m")
    assert why in breach.message
    assert not result.breaches_of("another")


@pytest.mark.parametrize(("column", "is_lifted"), [("id", True), ("grade", True), ("label", False), ("split", False)])
def test_a_reason_admits_ids_and_other_gold_but_never_the_answer(tmp_path, column, is_lifted):
    result = contract(tmp_path, {"allowed": "surface", "exceptions": {column: "known"}}, [column], surface=column)
    assert bool(result.breaches) != is_lifted
    assert result.exceptions == ({column: "known"} if is_lifted else {})


@pytest.mark.parametrize(("name", "why"), [("note", "in no allowed group"), ("wrod", "did you mean 'word'")])
def test_all_else_is_forbidden_under_a_contract(tmp_path, name, why):
    assert why in contract(tmp_path, {"allowed": "surface"}, [name]).breaches[0].message
    assert not contract(tmp_path, None, [name]).breaches


def test_a_column_cannot_be_both_allowed_and_diagnostic(tmp_path):
    result = contract(tmp_path, {"allowed": "surface", "diagnostic": "audit"}, audit=["word", "note"])
    assert [(breach.model, breach.field) for breach in result.breaches] == [(None, "word")]


def test_an_allowed_column_in_an_unnamed_group_is_disclosed(tmp_path):
    result = contract(tmp_path, {"allowed": "surface"}, ["word"], everything=["word", "note"])
    assert not result.breaches
    assert "another group than 'everything'" in result.warnings[0]


def test_a_silent_model_is_no_breach_and_is_named(tmp_path):
    result = contract(tmp_path, {"allowed": "surface"})
    assert (result.inputs, result.breaches) == ({"m": None}, ())
    assert "'m'" in result.warnings[0]


def test_gold_that_another_tasks_view_shows_is_pointed_out(tmp_path):
    other = OTHER | {"inputs": {"allowed": ["surface", "known"], "exceptions": {"label": "given at run time"}}}
    tasks = [{"inputs": {"allowed": "surface"}}, other]
    plan = plan_on(tmp_path, COLUMNS, tasks=tasks, fields={"surface": "word", "known": "label"})
    (warning,) = check_contract(plan, plan.tasks[0], gold_of(plan)).warnings
    assert "The view of 'other' shows 'label', which gives away the answers to 'task'" in warning
