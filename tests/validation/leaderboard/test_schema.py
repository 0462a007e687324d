import gzip

import pytest

from benchgate.board import PredictionSchemaError, SubmissionValidator
from benchgate.board.guards.query_audit import audit_queries
from benchgate.core.errors import InputError
from support.board_stage import LABELS, Stage, other_label


def scored(rows, **first):
    rows = [{"id": row["id"], "prob_cat": 0.5, "prob_dog": 0.25, "prob_owl": 0.25} for row in rows]
    return [rows[0] | first, *rows[1:]]


VIOLATIONS = {
    "no_id_column": lambda rows: [{"key": row["id"], "prediction": row["prediction"]} for row in rows],
    "wrong_columns": lambda rows: [{"id": row["id"], "a": "x", "b": "y"} for row in rows],
    "missing_ids": lambda rows: rows[:-1],
    "repeated_ids": lambda rows: [*rows, rows[0]],
    "unknown_ids": lambda rows: [*rows, {"id": "stranger", "prediction": "cat"}],
    "empty_values": lambda rows: [rows[0] | {"prediction": ""}, *rows[1:]],
    "unknown_labels": lambda rows: [row | {"prediction": "zebra"} for row in rows],
    "bad_probabilities": lambda rows: scored(rows, prob_cat=0.1),
    "non_finite": lambda rows: scored(rows, prob_cat="nan"),
    "not_a_number": lambda rows: scored(rows, prob_cat="half"),
    "missing_task": lambda rows: None,
    "oversized": lambda rows: [row | {"padding": "x" * 400} for row in rows],
}


def refusal(stage, bundle):
    with pytest.raises(PredictionSchemaError) as caught:
        stage.submit(bundle)
    return caught.value


@pytest.mark.parametrize("kind", VIOLATIONS)
def test_each_violation_is_refused_and_gives_away_nothing(tmp_path, kind):
    stage = Stage(tmp_path, real=40).open(max_file_mb=0.05)
    error = refusal(stage, stage.bundle(VIOLATIONS[kind](stage.answers())))
    assert error.kinds == (kind,)
    assert "topic.csv" in str(error)
    assert not [secret for secret in (*LABELS, "r00", "real", "test", "gold.jsonl", "line") if secret in str(error)]
    assert isinstance(error, InputError)
    assert stage.ranks() == []
    assert not list(stage.board.glob("bundles/*"))


@pytest.mark.parametrize(
    ("settings", "columns"),
    [
        ({}, "`id`; `prediction`."),
        ({"prediction": "guess", "metrics": ["accuracy", "latency_p95"]}, "`id`; `guess`; `latency_s`."),
        ({"metrics": ["accuracy", "brier"]}, "`id`; `prob_LABEL` for each class."),
        ({"metrics": "auc"}, "`id`; `score_LABEL` for each class"),
        ({"inputs": {"allowed": "who"}}, "`view_key`; `prediction`."),
        ({"metrics": "r@1", "paired": True, "target": []}, "rows of `query, candidate, score`, or `id`, `query_emb"),
    ],
)
def test_an_honest_submitter_is_told_which_columns_to_give(stage, settings, columns):
    stage.plan["datasets"]["pets"]["fields"] = {"who": "author"}
    stage.task |= settings
    error = refusal(stage.open(), stage.bundle([{"a": 1, "b": 2, "c": 3, "d": 4}]))
    assert f"This task takes {columns}" in str(error)


def test_the_message_does_not_say_which_split_or_how_many(tmp_path):
    stage = Stage(tmp_path, real=40).open()
    answers = stage.answers()
    assert len({str(refusal(stage, stage.bundle(rows))) for rows in (answers[1:], answers[:-1], answers[5:-9])}) == 1


@pytest.mark.parametrize("missing", ["error", "wrong"])
def test_a_file_of_one_row_cannot_confirm_a_guess_at_its_label(stage, missing):
    stage.task["missing"] = missing
    row = stage.open().gold[-1]
    guesses = [
        [{"id": row["id"], "label": label, "y_pred": "cat"}] for label in (row["label"], other_label(row["label"]))
    ]
    right, wrong = (refusal(stage, stage.bundle(guess)) for guess in guesses)
    assert (str(right), right.kinds) == (str(wrong), wrong.kinds)


def test_nor_a_guess_at_its_set_of_labels(stage):
    stage.task |= {"missing": "wrong", "separator": "|", "metrics": "micro_f1"}
    row = stage.open().gold[-1]
    guesses = [
        [{"id": row["id"], "y_pred": "cat"} | {name: int(name == label) for name in LABELS}]
        for label in (row["label"], other_label(row["label"]))
    ]
    right, wrong = (refusal(stage, stage.bundle(guess)) for guess in guesses)
    assert (str(right), right.kinds) == (str(wrong), wrong.kinds)
    assert stage.submit([{"id": row["id"], "prediction": "cat", "split": "test", "latency_s": 1}]).row == 1


def test_the_operator_sees_the_details(stage):
    refusal(stage, stage.bundle(stage.open().answers()[:-1]))
    assert stage.gold[-1]["id"] in audit_queries(stage.board).events[-1].detail


def test_the_faults_of_all_tasks_come_at_once(stage):
    stage.plan["tasks"].append(stage.task | {"id": "topic.again"})
    error = refusal(stage, stage.bundle(stage.open().answers()[1:]))
    assert error.kinds == ("missing_ids", "missing_task")


def test_a_small_zip_of_a_large_file_is_oversized(stage):
    folder = stage.open(max_file_mb=0.05).bundle()
    (folder / "topic.csv.gz").write_bytes(gzip.compress(b"id,prediction\n" * 100_000))
    assert refusal(stage, folder).kinds == ("oversized",)


def test_a_link_to_the_gold_is_refused(stage):
    folder = stage.open().bundle()
    (folder / "topic.csv").symlink_to(stage.folder / "data" / "gold.jsonl")
    assert "link" in str(refusal(stage, folder))


def test_two_files_for_a_task_are_refused(stage):
    folder = stage.open().bundle(stage.answers())
    (folder / "topic.jsonl").write_text("{}")
    assert refusal(stage, folder).kinds == ("several_files",)


def test_the_readers_own_message_is_passed_on(stage):
    folder = stage.open().bundle()
    (folder / "topic.csv").write_bytes(b"\x80\x04pickle")
    assert "topic.csv is a pickle" in str(refusal(stage, folder))


def test_each_split_may_have_its_own_file(tmp_path):
    stage = Stage(tmp_path, real=40).open()
    answers = stage.answers(0.9, on_real=0.5)
    row = stage.submit(stage.bundle(**{"topic.test": answers[:200], "topic.real": answers[200:]}))
    assert row.sim_real_gap.value == pytest.approx(40)


def test_validating_alone_leaves_no_trace(stage):
    validator = SubmissionValidator(stage.open().view().release)
    assert list(validator.validate(stage.bundle(stage.answers())).files) == ["topic.csv"]
    with pytest.raises(PredictionSchemaError, match="No such file"):
        validator.validate(stage.folder / "nowhere")
    assert len(stage.view().ledger.log.entries) == 1


@pytest.mark.parametrize("name", ["", " \u200b", "two\nlines", "a\u202eb", "x" * 201, "\udc80"])
def test_names_must_be_printable(stage, name):
    with pytest.raises(InputError, match="submitter's name"):
        stage.submit(submitter=name)
