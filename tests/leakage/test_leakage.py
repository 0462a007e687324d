import pytest
from pydantic import TypeAdapter

from benchgate import InputError
from benchgate.core.storage import json_text
from benchgate.leakage.findings import LeakageResult
from benchgate.plan import plan_from
from support.split_cases import TASK, findings_of, offending_rows, only, plan_on, write_columns

ROWS = {
    "split": ["train", "train", "val", "val", "test", "test", "test"],
    "who": ["ada", "bo", "cy", "bo", "cy", "ada", "dee"],
    "word": ["a", "b", "c", "d", "e", "f", "g"],
}


def checked(folder, columns=ROWS, tasks=({},), **leakage):
    return findings_of(plan_on(folder, columns, tasks=tasks, leakage=leakage))


def test_all_pairs_of_splits_are_checked_and_the_later_rows_written(tmp_path):
    findings = checked(tmp_path, entity="who", lexical_unit="word")
    leaks = {check.splits: (check.rows, check.examples) for check in findings.result.leaks}
    assert leaks == {("train", "val"): (1, ("bo",)), ("train", "test"): (1, ("ada",)), ("val", "test"): (1, ("cy",))}
    assert not findings.result.passed
    assert findings.leaked[None].tolist() == [3, 4, 5]
    written = [(row["id"], row["split"], row["key"], row["earlier_id"]) for row in offending_rows(findings, tmp_path)]
    assert written == [("r3", "val", "bo", "r1"), ("r5", "test", "ada", "r0"), ("r4", "test", "cy", "r2")]


def test_what_is_not_declared_is_not_clean(tmp_path):
    result = checked(tmp_path, lexical_unit="word").result
    assert result.passed
    statuses = {check.kind: check.status for check in result.checks}
    assert statuses.pop("lexical_unit") == "clean"
    assert statuses == dict.fromkeys(["time", "entity", "text", "near_duplicate"], "not_checked")


def test_one_split_leaves_nothing_checked(tmp_path):
    result = checked(tmp_path, {"who": ["a", "a"]}, entity="who").result
    assert {check.status for check in result.checks} == {"not_checked"}


def test_a_misspelt_column_is_refused_even_with_one_split(tmp_path):
    with pytest.raises(InputError, match=r"data\.csv.*leakage\.entity.*'who'"):
        checked(tmp_path, {"who": ["a", "a"]}, entity="whoo")


@pytest.mark.parametrize("declared", [{}, {"entity": "who"}])
def test_expected_overlap_is_measured_and_is_no_violation(tmp_path, declared):
    findings = checked(tmp_path, expected_overlap="who", **declared)
    assert findings.result.passed
    assert only(findings.result, "entity", status="expected").rows == 1
    assert findings.result.expected_overlap == ("who",)
    assert not len(findings.leaked[None])
    assert not offending_rows(findings, tmp_path)


def test_a_waived_leak_passes_and_is_still_measured(tmp_path):
    findings = checked(tmp_path, entity="who", waivers=[{"kind": "entity", "columns": "who", "reason": "guests"}])
    assert findings.result.passed
    assert only(findings.result, "entity", status="waived").reason == "guests"
    assert findings.leaked[None].tolist() == [3, 4, 5]
    assert not findings.result.warnings


@pytest.mark.parametrize(
    ("waiver", "leaks"),
    [({"kind": "text"}, 3), ({"columns": "word"}, 3), ({"splits": ["dev", "train"]}, 2), ({"splits": "val"}, 1)],
)
def test_a_waiver_covers_only_what_it_names(tmp_path, waiver, leaks):
    result = checked(tmp_path, entity="who", waivers=[{"kind": "entity", "reason": "guests"} | waiver]).result
    assert len(result.leaks) == leaks
    assert bool(result.warnings) == (leaks == 3)


def test_waiving_one_pooled_column_does_not_waive_the_pool(tmp_path):
    waivers = [{"kind": "entity", "columns": "word", "reason": "common"}]
    assert not checked(tmp_path, entity=[["who", "word"]], waivers=waivers).result.passed


def test_a_real_split_may_share_scenes_with_its_twin_but_not_with_train(tmp_path):
    columns = {"split": ["train", "test", "real", "real"], "who": ["a", "b", "b", "a"]}
    result = checked(tmp_path, columns, [{"real_split": "real"}], entity="who").result
    assert [check.splits for check in result.leaks] == [("train", "real")]
    assert "same scenes" in result.notes[0]
    assert len(checked(tmp_path, columns, entity="who").result.leaks) == 2


def test_rows_that_every_task_excludes_do_not_count_as_leaked(tmp_path):
    def excluding(*ids):
        return {"exclude": [{"ids": ids, "reason": "leaked"}]}

    assert checked(tmp_path, tasks=[excluding("r3", "r4", "r5")], entity="who").result.passed
    two = [excluding("r3", "r4", "r5"), excluding("r3") | {"id": "other"}]
    assert checked(tmp_path, tasks=two, entity="who").leaked[None].tolist() == [4, 5]
    assert checked(tmp_path, tasks=[excluding("r0", "r1", "r2")], entity="who").leaked[None].tolist() == [3, 4, 5]


def test_every_split_column_in_use_is_checked_once(tmp_path):
    columns = {"split": ["train", "train", "test"], "own": ["train", "test", "test"], "who": ["a", "a", "b"]}
    tasks = [{}, {"id": "same", "split_column": "Split"}, {"id": "own", "split_column": "own"}]
    findings = checked(tmp_path, columns, tasks, entity="who")
    assert only(findings.result, "entity", split_column="split").status == "clean"
    assert only(findings.result, "entity", split_column="own").status == "leak"
    assert {column: rows.tolist() for column, rows in findings.leaked.items()} == {None: [], "Split": [], "own": [1]}


@pytest.mark.parametrize(("leakage", "kind"), [({"lexical_unit": "word"}, "lexical_unit"), ({}, "id")])
def test_tasks_that_are_split_differently_warn(tmp_path, leakage, kind):
    columns = {"split": ["train", "train", "test"], "own": ["train", "test", "test"], "word": ["a", "b", "c"]}
    findings = checked(tmp_path, columns, [{}, {"id": "fine", "split_column": "own"}], **leakage)
    (check,) = [check for check in findings.result.checks if check.against]
    assert findings.result.passed
    assert (check.kind, check.status, check.split_column, check.rows) == (kind, "warning", "own", 1)
    assert check.against.tasks == ("task",)
    assert [(row["id"], row["earlier_id"]) for row in offending_rows(findings, tmp_path)] == [("r1", "r1")]


def test_so_do_tasks_on_two_datasets_with_one_unit(tmp_path):
    write_columns(tmp_path / "forms.csv", {"split": ["train", "train", "test"], "word": ["a", "B", "c"]})
    write_columns(tmp_path / "senses.csv", {"id": ["s1", "s2"], "split": ["test", "train"], "word": ["b", "a"]})
    datasets = {name: {"file": f"{name}.csv", "leakage": {"lexical_unit": "word"}} for name in ("forms", "senses")}
    tasks = [TASK | {"id": name, "dataset": name} for name in datasets]
    plan = plan_from({"datasets": datasets, "tasks": tasks}, tmp_path / "plan.yaml")
    assert not offending_rows(findings_of(plan, "forms"), tmp_path)
    (row,) = offending_rows(findings_of(plan, "senses"), tmp_path)
    assert (row["id"], row["earlier_id"], row["status"], row["earlier_tasks"]) == ("s1", "r1", "warning", "forms")


def in_two_files(folder, **dataset):
    write_columns(folder / "train.csv", {"word": ["a", "b"]})
    write_columns(folder / "test.csv", {"word": ["c", "d", "A"]})
    datasets = {"data": {"files": {"train": "train.csv", "test": "test.csv"}, **dataset}}
    return findings_of(plan_from({"datasets": datasets, "tasks": [TASK]}, folder / "plan.yaml"))


def test_one_id_in_two_files_is_only_a_warning(tmp_path):
    findings = in_two_files(tmp_path)
    assert findings.result.passed
    assert only(findings.result, "id", status="warning").rows == 2
    assert not len(findings.leaked[None])


def test_rows_without_ids_are_named_by_their_place(tmp_path):
    (row,) = offending_rows(in_two_files(tmp_path, pair_by="position", leakage={"text": "word"}), tmp_path)
    assert (row["id"], row["earlier_id"]) == ("test.csv, line 4", "train.csv, line 2")


def test_a_path_in_two_splits_is_a_leak(tmp_path):
    columns = {
        "split": ["train", "test", "test"],
        "gamma_ell": ["[0, 1]", "0.0 1.0", "[0, 2]"],
        "d_ell": ["[1, 1]"] * 3,
        "n_eff": ["[1, 1]", "[2, 2]", "[1, 1]"],
    }
    task = {"target": [], "metrics": ["DeltaT_arr_s"], "path": {"c_ref": 3e8, "f_s": 1e6, "lambda_ref": 1}}
    findings = checked(tmp_path, columns, [task])
    (leak,) = findings.result.leaks
    assert "shares a path" in leak.summary
    assert findings.leaked[None].tolist() == [1]


def test_outputs_do_not_depend_on_the_order_of_rows(tmp_path):
    columns = ROWS | {"id": list("tuvwxyz"), "day": [5, 5, 1, 2, 3, 4, 5], "who": ["a", "a", "a", "b", "b", "a", "a"]}
    outputs = []
    for step in (1, -1):
        findings = checked(tmp_path, {name: cells[::step] for name, cells in columns.items()}, entity="who", time="day")
        outputs.append((json_text(findings.result), offending_rows(findings, tmp_path)))
    assert outputs[0] == outputs[1]
    assert TypeAdapter(LeakageResult).validate_json(outputs[0][0]) == findings.result


def test_keys_stay_text_in_a_spreadsheet(tmp_path):
    findings = checked(tmp_path, {"split": ["train", "test"], "who": ['=1+1,"\r'] * 2}, entity="who")
    assert offending_rows(findings, tmp_path)[0]["key"] == "'=1+1,\""
