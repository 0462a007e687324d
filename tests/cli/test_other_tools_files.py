"""Files as other tools write them give the right result, a refusal or a warning. All data are synthetic."""

import json
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import benchgate

IDS = list(range(24))
GOLD = [0, 1] * 12
ANSWERS = [0, 1, 0, 0] * 6  # three of four are right


@pytest.fixture
def score(call, tmp_path):
    def score(gold, predictions, *options, metric="accuracy"):
        pd.DataFrame(gold).to_csv(tmp_path / "gold.csv", index=False)
        if not isinstance(predictions, str):
            pd.DataFrame(predictions).to_csv(tmp_path / "model.csv", index=False)
            predictions = "model.csv"
        code, out, error = call("score", "gold.csv", predictions, "-m", metric, "--json", "--cores", "1", *options)
        return error if code else json.loads(out)["models"]["model"][metric]["value"]

    return score


@pytest.mark.parametrize(
    "model",
    [
        {"id": [f"{number:.18e}" for number in IDS], "prediction": ANSWERS},
        {
            "id": IDS,
            "prediction": [f"[np.float32({0.9 - 0.8 * a:.1f}), np.float32({0.1 + 0.8 * a:.1f})]" for a in ANSWERS],
        },
    ],
)
def test_what_numpy_prints_is_read(score, model):
    assert score({"id": IDS, "label": GOLD}, model) == 0.75


def test_categories_of_string_views_are_read(score, tmp_path):
    names = pa.DictionaryArray.from_arrays(pa.array(ANSWERS), pa.array(["no", "yes"], pa.string_view()))
    table = pa.table({"id": IDS, "prediction": names})
    with pa.ipc.new_file(tmp_path / "model.arrow", table.schema) as file:
        file.write(table)
    assert score({"id": IDS, "label": ["no", "yes"] * 12}, "model.arrow") == 0.75


def test_h2o_probabilities_outrank_its_labels(score):
    chances = np.array([0.1, 0.9, 0.2, 0.4] * 6)
    model = {"id": IDS, "predict": ANSWERS, "p0": 1 - chances, "p1": chances}
    assert score({"id": IDS, "label": GOLD}, model, metric="auc") == 1


def test_pyterrier_candidates_go_by_docno(score):
    run = {"qid": [1, 1], "docid": [0, 1], "docno": ["x", "d"], "score": [2.0, 1.0]}
    assert score({"qid": [1], "docno": ["d"]}, run, metric="mrr") == 0.5


def test_an_id_may_be_repeated_on_the_command_line(score):
    keys = {"page": np.repeat(range(6), 4), "line": [0, 1, 2, 3] * 6}
    model = pd.DataFrame(keys | {"prediction": ANSWERS})[::-1]
    assert score(keys | {"label": GOLD}, model, "--id", "page", "--id", "line") == 0.75


@pytest.mark.parametrize("name", ["row_nr", "rowIndex", ".row", "row_ids", "sample_idx"])
def test_shuffled_row_numbers_are_refused(score, name):
    assert "row_index: ignore" in score({"label": GOLD}, {name: IDS[::-1], "prediction": ANSWERS}, "--by-position")
    assert score({"label": GOLD}, {name: IDS, "prediction": ANSWERS}, "--by-position") == 0.75


@pytest.mark.parametrize(("codes", "value"), [((1, 2), 0.25), ((-1, 1), 0.25)])
def test_classes_numbered_in_another_way_are_refused(codes, value):
    prediction = [codes[answer] for answer in ANSWERS]
    with pytest.raises(benchgate.InputError, match=r"number the classes.*`labels`"):
        benchgate.score(GOLD, prediction, "accuracy")
    assert benchgate.score(GOLD, prediction, "accuracy", labels=[-1, 0, 1, 2]).value == value


def test_a_nullable_pandas_array_may_have_gaps():
    assert benchgate.score([0, 1, 0, 1], pd.array([None, 1, 0, 1], "Int64"), "accuracy", missing="wrong").value == 0.75


@pytest.mark.parametrize("mark", ["NA", "NULL", "#VALUE!", "#DIV/0!"])
def test_a_mark_among_words_gets_a_warning(mark):
    estimate = benchgate.score(["a", "b", "a", mark], ["a", "b", "b", "a"], "accuracy")
    assert sum("unlabelled" in warning for warning in estimate.warnings) == 1


def test_a_well_logs_null_is_refused():
    with pytest.raises(benchgate.InputError, match="placeholder"):
        benchgate.score([2.1, 2.4, -999.25, 2.2], [2.0, 2.3, 2.2, 2.1], "mae")


@pytest.mark.parametrize(
    ("kind", "train", "test", "status"),
    [
        ("entity", ["12", "13"], ["tensor(12)", "tensor(14)"], "leak"),
        ("entity", ["12", "13"], ["np.int64(12)", "np.int64(14)"], "leak"),
        ("entity", ["12", "13"], ["[np.int64(5), np.int64(12)]", "7"], "leak"),
        ("entity", ["12", "13"], ["tensor(15)", "f(12)"], "clean"),
        ("entity", ['c("a", "b")', "x"], ['c("b", "c")', "z"], "leak"),
        ("entity", ["2024-01-02", "2024-01-03"], ["1704153600000", "1704412800000"], "warning"),
        ("entity", ["2024-01-01", "2024-01-03"], ["1704153600000", "1704412800000"], "clean"),
        ("text", ["good\r\nfilm", "b"], ["good_x000D_\nfilm", "c"], "warning"),
        ("time", [19783, 19802], [45366, 45402], "warning"),
        ("time", [19783, 19802], [19803, 19900], "clean"),
        ("time", ["2024.1", "2024.10"], ["2024.8", "2024.9"], "warning"),
        ("time", ["2024.0", "2024.25"], ["2024.5", "2024.75"], "clean"),
    ],
)
def test_keys_and_times_keep_their_meaning(kind, train, test, status):
    frame = {"split": ["train", "train", "test", "test"], "key": train + test}
    report = benchgate.check_splits(frame, **{kind: "key" if kind == "time" else ["key"]})
    assert [check.status for check in report.checks if check.kind == kind] == [status]


def test_a_uuid_saved_as_bytes_meets_its_text(call, tmp_path):
    key = UUID(int=2**127 + 5)
    pd.DataFrame({"id": [1], "user": [key.bytes], "label": [0]}).to_parquet(tmp_path / "train.parquet")
    pd.DataFrame({"id": [2, 3], "user": [str(key), "x"], "label": [0, 1]}).to_csv(tmp_path / "test.csv", index=False)
    dataset = {"files": {"train": "train.parquet", "test": "test.csv"}, "leakage": {"entity": ["user"]}}
    plan = {"datasets": {"users": dataset}, "tasks": [{"id": "t", "target": "label", "metrics": ["accuracy"]}]}
    (tmp_path / "plan.yaml").write_text(json.dumps(plan))
    code, out, _ = call("check", "plan.yaml")
    assert code == 4
    assert str(key) in out
