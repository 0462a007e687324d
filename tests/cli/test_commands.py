import json

import pytest
from sklearn.metrics import f1_score

from support.scenario import Scenario, write_csv


@pytest.fixture
def scenario(tmp_path):
    return Scenario(tmp_path).write()


def test_score_prints_intervals_and_paired_differences(scenario, call):
    code, out, _ = call("score", "gold.csv", "base/topic.csv", "good/topic.csv", "--metric", "accuracy")
    rows = [line.split() for line in out.splitlines()]
    assert code == 0
    assert ["good", "0.900", "[0.851,", "0.934]", "wilson"] in rows
    assert any(row[:4] == ["base", "−", "good", "−0.300"] for row in rows)


def test_score_as_json_names_models_by_stem_and_obeys_its_options(scenario, call):
    metric = "{name: macro_f1, ignore_labels: [owl]}"
    options = ["--target", "label", "--cluster", "author", "--level", "0.9", "--replicates", "640", "--json"]
    code, out, _ = call("score", "gold.csv", "good/topic.csv", "--metric", metric, *options)
    estimate = json.loads(out)["models"]["topic"]["macro_f1"]
    gold = [row["label"] for row in scenario.gold[30:]]
    predicted = [row["prediction"] for row in scenario.predictions["good", "topic"]]
    assert code == 0
    assert estimate["value"] == pytest.approx(f1_score(gold, predicted, labels=["cat", "dog"], average="macro"))
    assert (estimate["coverage"]["p"], estimate["replicates"]) == ([0.05, 0.95], 640)


def test_score_by_position_and_with_settings(tmp_path, call):
    (tmp_path / "gold.txt").write_text("1,5\n2,5\n4\n")
    (tmp_path / "model.txt").write_text("1.5\n2\n5\n")
    settings = ["--set", "gold.columns=[y]", "--set", "gold.decimal=,", "--set", "predictions.columns=y"]
    _, out, _ = call("score", "gold.txt", "model.txt", "-m", "mae,bias", "--by-position", *settings, "--json")
    found = json.loads(out)["models"]["model"]
    assert (found["mae"]["value"], found["bias"]["value"]) == pytest.approx((0.5, 1 / 6))


def test_score_takes_a_positive_label(tmp_path, call):
    write_csv(tmp_path / "gold.csv", [{"key": index, "spam": label} for index, label in enumerate(["no", "no", "yes"])])
    write_csv(tmp_path / "model.csv", [{"key": index, "score": 40 + index} for index in range(3)])
    for positive, auc in (("yes", 1), ("no", 0)):
        _, out, _ = call("score", "gold.csv", "model.csv", "-m", "auc", "--id", "key", "--positive", positive, "--json")
        assert json.loads(out)["models"]["model"]["auc"]["value"] == auc


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["good/topic.csv", "-m", "acuracy"], "Did you mean 'accuracy'?"),
        (["gone.csv", "-m", "accuracy"], "gone.csv does not exist"),
        (["good/topic.csv", "-m", "accuracy", "--level", "95"], "between 0 and 1"),
        (["good/topic.csv", "-m", "accuracy", "--set", "fould=x"], "Did you mean 'fold'?"),
        (["good/topic.csv", "-m", "accuracy", "--set", "fold"], "write KEY=VALUE"),
        (["good/topic.csv", "-m", "accuracy", "--split", "tset"], "'test'"),
        (["good/topic.csv"], "--metric"),
    ],
)
def test_score_refuses_with_exit_2(scenario, call, arguments, words):
    code, out, err = call("score", "gold.csv", *arguments)
    assert (code, out) == (2, "")
    assert words in err


@pytest.mark.parametrize(
    ("gold", "predicted", "options"),
    [
        (
            [{"a": 1, "b": 0}, {"a": 1, "b": 1}],
            [{"a": 0, "b": 0}, {"a": 1, "b": 1}],
            ["--target", "a", "--target", "b"],
        ),
        ([{"labels": ["a"]}, {"labels": ["a", "b"]}], [{"labels": []}, {"labels": ["b", "a"]}], []),
    ],
)
def test_score_takes_several_labels_a_row(tmp_path, call, gold, predicted, options):
    for name, rows in (("gold", gold), ("model", predicted)):
        (tmp_path / f"{name}.json").write_text(json.dumps([{"id": at} | row for at, row in enumerate(rows)]))
    _, out, _ = call("score", "gold.json", "model.json", "-m", "micro_f1", *options, "--json")
    assert json.loads(out)["models"]["model"]["micro_f1"]["value"] == pytest.approx(0.8)


def test_score_does_not_guess_between_two_targets(tmp_path, call):
    write_csv(tmp_path / "gold.csv", [{"id": 1, "width": 1, "height": 2}])
    code, _, err = call("score", "gold.csv", "gold.csv", "-m", "mae")
    assert code == 2
    assert "--target" in err


def test_check_needs_no_predictions_and_exits_4_on_a_leak(scenario, call):
    del scenario.plan["models"], scenario.plan["baseline"]
    scenario.write()
    assert call("check", "bench_plan.yaml")[0] == 0
    assert scenario.result("validate_report.json")["passed"]
    code, _, err = call("run", "bench_plan.yaml")
    assert code == 2
    assert "no `models`" in err
    scenario.gold[-1]["author"] = "a0"
    scenario.write()
    code, out, _ = call("check", "bench_plan.yaml")
    assert (code, scenario.result("leakage/pets.json")["passed"]) == (4, False)
    assert "results/leakage/pets.rows.csv" in out


def test_check_finds_a_column_that_only_scoring_would_miss(scenario, call):
    scenario.task("topic")["slices"] = ["sorce"]
    scenario.task("size")["fold"] = "folds"
    scenario.write()
    code, _, err = call("check", "bench_plan.yaml")
    assert code == 2
    assert all(column in err for column in ("'sorce'", "'folds'"))


def test_an_output_folder_that_cannot_be_made_is_bad_input(scenario, call):
    code, _, err = call("check", "bench_plan.yaml", "--out", "gold.csv")
    assert code == 2
    assert "Check the path" in err


@pytest.mark.parametrize("command", ["score", "run", "check", "views", "init", "split", "board", "schema"])
def test_help_has_examples(call, command):
    code, out, _ = call(command, "--help")
    assert code == 0
    assert f"  benchgate {command} " in out.partition("\n")[2]


def test_split_names_its_own_flag_for_an_ambiguous_date(tmp_path, call):
    write_csv(tmp_path / "sales.csv", [{"id": day, "sold": f"0{day}/04/2024"} for day in range(1, 10)])
    code, _, err = call("split", "sales.csv", "--time", "sold", "--out", "cut")
    assert code == 2
    assert "--time-format" in err
