import hashlib
import random

import numpy as np
import pytest

from benchgate import InputError
from benchgate.core.storage import json_text
from support.scenario import Scenario, write_csv


@pytest.fixture
def scenario(tmp_path):
    return Scenario(tmp_path)


def accuracy(scenario, model, keep=lambda row: True):
    predicted = {row["id"]: row["prediction"] for row in scenario.predictions[model, "topic"]}
    return np.mean(
        [predicted[row["id"]] == row["label"] for row in scenario.gold if row["split"] == "test" and keep(row)]
    )


def test_row_order_changes_no_byte(scenario):
    scenario.task("topic").update(metrics=["accuracy", "macro_f1"], slices=["source"])
    before = [json_text(task) for task in scenario.evaluate().tasks.values()]
    for rows in (scenario.gold, *scenario.predictions.values()):
        random.Random(1).shuffle(rows)
    assert [json_text(task) for task in scenario.evaluate().tasks.values()] == before


def test_adding_a_model_changes_no_other_model(scenario):
    before = scenario.evaluate()
    scenario.predict("third", right=0.7, noise=1)
    scenario.plan["models"].append({"id": "third", "predictions": "third/{task}.csv"})
    after = scenario.evaluate()
    assert after.scorecards["good"] == before.scorecards["good"]
    assert after.gap.models["good"] == before.gap.models["good"]


def test_slices_have_counts_values_and_a_worst(scenario):
    scenario.task("topic")["slices"] = ["source"]
    scenario.gold[-1]["source"] = ""
    result = scenario.evaluate().tasks["topic"]
    expected = {
        name or "(empty)": accuracy(scenario, "base", lambda row, name=name: row["source"] == name)
        for name in ("", "book", "web")
    }
    assert {part.value: part.models["base"]["accuracy"].value for part in result.slices} == pytest.approx(expected)
    assert [part.n for part in result.slices] == [1, 99, 100]
    assert result.worst_slices["base"]["accuracy"] == {"source": min(expected, key=expected.get)}


def test_a_leaking_split_is_scored_with_and_without_its_leaked_rows(scenario):
    for row in scenario.gold[-40:]:
        row["word"] = "W0"
    result = scenario.evaluate().tasks["topic"]
    clean = result.without_leaks
    assert (result.n, clean.leaked, clean.n) == (200, 40, 160)
    assert clean.models["base"]["accuracy"].value == pytest.approx(
        accuracy(scenario, "base", lambda row: row["word"] != "W0")
    )


def test_a_repeating_entity_is_resampled_whole_unless_the_plan_says_otherwise(scenario):
    for index, row in enumerate(scenario.gold[30:]):
        row["author"] = f"b{index // 4}"
    scenario.task("size")["cluster"] = "none"
    tasks = scenario.evaluate().tasks
    assert (tasks["topic"].resampling.column, tasks["topic"].resampling.is_default) == ("author", True)
    assert [task.models["good"][next(iter(task.metrics))].groups for task in tasks.values()] == [50, 200]


def test_blocks_follow_time_and_widen_the_interval_of_a_drifting_error(scenario):
    test = scenario.gold[30:]
    for row, day in zip(test, scenario.rng.permutation(len(test)), strict=True):
        row["day"] = 100 + day
    scenario.predictions["good", "size"] = [{"id": row["id"], "prediction": row["size"] + row["day"]} for row in test]
    by_rows = scenario.evaluate().tasks["size"].models["good"]["mae"]
    scenario.task("size")["block"] = 16
    by_blocks = scenario.evaluate().tasks["size"].models["good"]["mae"]
    assert by_blocks.value == pytest.approx(by_rows.value)
    assert by_blocks.se > 3 * by_rows.se


def test_runs_are_averaged_with_their_spread_beside(scenario):
    for run, right in ((1, 0.7), (2, 0.9)):
        scenario.predict(f"run{run}", right=right, noise=1)
    scenario.plan["models"][1] |= {"predictions": "run{run}/{task}.csv", "runs": [1, 2]}
    estimate = scenario.evaluate().tasks["topic"].models["good"]["accuracy"]
    assert estimate.value == pytest.approx(0.8)
    assert estimate.details["runs"]["sd"] == pytest.approx(np.std([0.7, 0.9], ddof=1))


def test_excluded_rows_are_counted_and_not_scored(scenario):
    scenario.task("topic")["exclude"] = [{"labels": ["owl"], "reason": "too rare"}]
    result = scenario.evaluate().tasks["topic"]
    owls = sum(row["label"] == "owl" and row["split"] == "test" for row in scenario.gold)
    assert (result.n, result.excluded[0].rows["test"], sum(result.ignored["good"].values())) == (200 - owls, owls, owls)
    assert result.models["good"]["accuracy"].value == pytest.approx(
        accuracy(scenario, "good", lambda row: row["label"] != "owl")
    )


def test_a_baselines_field_map_is_applied(scenario):
    rows = scenario.predictions["base", "topic"]
    scenario.predictions["base", "topic"] = [{"key": row["id"], "out": row["prediction"], "x": "1"} for row in rows]
    scenario.plan["baseline"]["field_map"] = {"key": "id", "out": "prediction"}
    assert scenario.evaluate().tasks["topic"].models["base"]["accuracy"].value == pytest.approx(0.6)


def test_the_faults_of_all_models_come_at_once(scenario):
    del scenario.predictions["base", "topic"][3]
    scenario.predictions["good", "topic"][5]["id"] = "stranger"
    with pytest.raises(InputError, match=r"(?s)base/topic\.csv.*r00033.*good/topic\.csv.*stranger"):
        scenario.evaluate()


def test_the_manifest_hashes_every_file_that_the_plan_names(scenario):
    write_csv(scenario.folder / "train.csv", [{"rate": 1}])
    scenario.plan["models"][1] |= {"training_config": "train.csv", "seeds": [4, 5]}
    manifest = scenario.evaluate().manifest
    assert set(manifest.inputs) == {
        "gold.csv",
        "train.csv",
        *(f"{model}/{task}.csv" for model, task in scenario.predictions),
    }
    assert manifest.inputs["train.csv"] == hashlib.sha256(b"rate\r\n1\r\n").hexdigest()
    assert manifest.plan["sha256"] == hashlib.sha256(scenario.plan_file.read_bytes()).hexdigest()
    assert (manifest.seed, manifest.model_seeds, manifest.versions["numpy"]) == (
        3,
        {"good": ["4", "5"]},
        np.__version__,
    )
