"""Gold is never scored against itself in silence, and a perfect score gets a remark."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

import benchgate
from benchgate.board.errors import PredictionSchemaError
from benchgate.board.publishing.terminal import receipt_lines
from benchgate.cli.app import app
from support.board_stage import Stage
from support.scenario import Scenario
from support.table_cases import column, jsonl


def command(folder, files, *arguments):
    for name, content in files.items():
        (folder / name).write_text(content)
    return CliRunner().invoke(app, [str(folder / word) if word in files else word for word in arguments])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (column("label", "abab"), "-m accuracy"),
        (column("label", "abab"), "-m accuracy --prediction label"),
        (column("label", "0101"), "-m auc"),
        (column("output", [1.5, 2, 4]), "-m mae"),
        (column("label", ["a|b", "b"]), "-m micro_f1 --set separator=|"),
        (column("label", ['"[1, 0, 1]"', '"[0, 0, 1]"']), "-m micro_f1 --set type=multilabel"),
        (column("a,b", ["1,0", "1,1"]), "-m micro_f1 --target a --target b"),
        (column("x,y", ["1,0", "5,7"]), "-m mae --target x --target y --set type=position"),
        ("query-id,corpus-id,score\nq1,d1,1\nq2,d2,2\n", "-m mrr"),
    ],
)
def test_gold_s_own_column_in_gold_s_own_file_is_refused(tmp_path, content, options):
    result = command(tmp_path, {"g.csv": content}, "score", "g.csv", f"{tmp_path}/./g.csv", *options.split())
    assert "against itself" in str(result.exception)


def test_gold_s_own_file_may_hold_the_predictions(tmp_path):
    files = {"g.csv": column("label,prediction", ["a,a", "b,a"])}
    result = command(tmp_path, files, "score", "g.csv", "g.csv", "-m", "accuracy", "--json")
    assert json.loads(result.stdout)["models"]["g"]["accuracy"]["value"] == 0.5


BACKTEST = column("label,Theta", ["10.123456,11", "20.654321,19", "35.5,30"])


@pytest.mark.parametrize(
    ("gold", "predictions", "task"),
    [
        (BACKTEST, BACKTEST, {"metrics": ["mae"]}),
        (BACKTEST, column("label,Theta", ["10.12,11", "20.65,19", "35.5,30"]), {"metrics": ["mae"]}),
        (column("text,label", ["x,a", "y,b"]), column("text,label", ["x,a", "y,b"]), {}),
        (column("label", ["True", "False"]), column("label,bert", ["1,1", "0,1"]), {}),
        (column("label", "abab"), column("label,llm", ["a,a", "b,unsure", "a,b", "b,b"]), {}),
        (column("label", "ab"), column("label,response", ["a,It is a.", "b,I pick a."]), {}),
        (column("label", "ab"), column("label,.pred_class", ["a,a", "b,a"]), {}),
        (column("output", "ab"), column("output,llm", ["a,b", "b,b"]), {"target": "output"}),
        (
            column("label", "ab"),
            ("p.jsonl", jsonl({"id": n, "label": x, "top": ["a"]} for n, x in enumerate("ab", 1))),
            {},
        ),
        (column("t,a,b", ["x,1,0", "y,0,1"]), column("t,a,b", ["x,1,0", "y,0,1"]), {"target": ["a", "b"]}),
    ],
)
def test_a_copy_of_gold_is_refused_beside_anything_that_could_be_meant(files, gold, predictions, task):
    assert "copy of gold" in files.problems(gold, predictions, **task)["wrong_columns"]


@pytest.mark.parametrize(
    ("gold", "predictions", "task"),
    [
        (column("label", "abab"), column("label,pred", ["a,a", "b,a", "a,b", "a,b"]), {}),
        (column("label", [1.5, 2.5, 4]), column("label,y_hat", ["1.5,2", "2.5,2", "4.5,3"]), {"metrics": ["mae"]}),
    ],
)
def test_gold_that_was_revised_since_it_was_copied_is_not_scored(files, gold, predictions, task):
    assert "earlier copy of gold" in files.problems(gold, predictions, **task)["wrong_columns"]


def test_naming_the_column_settles_it(files):
    assert files.answers(BACKTEST, BACKTEST, metrics=["mae"], prediction="Theta").predicted.tolist() == [11, 19, 30]


def test_init_drafts_no_plan_that_scores_gold(tmp_path):
    files = {"g.csv": BACKTEST, "p.csv": BACKTEST}
    command(tmp_path, files, "init", str(tmp_path / "study"), "--gold", "g.csv", "--predictions", "p.csv")
    assert "'label' is a copy of gold" in (tmp_path / "study" / "bench_plan.yaml").read_text()


def test_a_perfect_score_gets_a_remark_in_results(tmp_path):
    files = {"g.csv": column("label", "abab"), "all.csv": column("label", "abab"), "some.csv": column("label", "abaa")}
    result = command(tmp_path, files, "score", *files, "-m", "accuracy,mcc", "--json")
    (remark,) = json.loads(result.stdout)["warnings"]
    assert remark.startswith("all, on test: The score is perfect for accuracy, mcc.")


@pytest.mark.parametrize(
    ("gold", "prediction", "metric", "is_perfect"),
    [
        ([1.5, 2, 4], [1.5, 2, 4], "rmse", True),
        ([0.1, 0.2, 0.7], [0.1, 0.2, 0.7], "pearson", True),
        ([0, 1], np.eye(2), "log_loss", True),
        (["a", "b"], [["a"], ["b"]], "mrr", True),
        ([1, 2, 3], [2, 2, 2], "bias", False),
        ([1, 2, 3], [3, 2, 1], "pearson", False),
        ([0, 1], [1, 0], "accuracy", False),
        (None, [0, 0], "latency_p95", False),
    ],
)
def test_a_perfect_score_gets_a_remark_in_python(gold, prediction, metric, is_perfect):
    alone = benchgate.score(gold, prediction, metric, replicates=100)
    compared = benchgate.compare(gold, {"m": prediction}, metric, replicates=100).estimates["m"]
    assert ["is perfect" in " ".join(found.warnings) for found in (alone, compared)] == [is_perfect] * 2


def test_a_perfect_score_gets_a_remark_beside_the_decision(tmp_path):
    scenario = Scenario(tmp_path)
    truth = [row for row in scenario.gold if row["split"] == "test"]
    scenario.predictions["good", "size"] = [{"id": row["id"], "prediction": row["size"]} for row in truth]
    cards = scenario.evaluate().scorecards
    assert ["size: The score is perfect" in " ".join(cards[model].warnings) for model in ("base", "good")] == [0, 1]


def test_a_board_remarks_on_a_perfect_score_and_scores_no_copy_of_gold(tmp_path):
    stage = Stage(tmp_path, test=40).open()
    guesses = stage.answers(0.5)
    beside = [
        {"id": gold["id"], "label": gold["prediction"], "llm": own["prediction"]}
        for gold, own in zip(stage.answers(1), guesses, strict=True)
    ]
    with pytest.raises(PredictionSchemaError, match="columns are not those"):
        stage.submit(beside)
    rows = [stage.submit(guesses), stage.submit(stage.answers(1), submitter="bo")]
    assert ["is perfect" in " ".join(receipt_lines(stage.view(), row)) for row in rows] == [False, True]
