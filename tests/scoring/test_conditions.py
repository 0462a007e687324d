"""The same items under several inputs."""

import json
import re

import numpy as np
import pytest
from typer.testing import CliRunner

import benchgate
from benchgate.board import PredictionSchemaError, ResultsOnlyBoard, ScoringServer, create_board
from benchgate.cli.app import app
from benchgate.cli.draft import draft_plan
from benchgate.core.errors import InputError
from benchgate.plan import load_plan
from benchgate.report.context import Context
from benchgate.report.sections.conditions import conditions
from benchgate.scoring.audit import Inputs
from benchgate.scoring.evaluation import evaluate
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.samples import read_samples, write_samples
from benchgate.scoring.task import score_task
from benchgate.views.release import write_view
from benchgate.workflow.jobs import jobs_of
from support.scenario import Scenario

RIGHT = {
    "good": {"full": 0.9, "no_image": 0.5, "noise": 0.88},
    "base": {"full": 0.6, "no_image": 0.6, "noise": 0.4},
}


@pytest.fixture
def study(tmp_path):
    """`base` ignores the image."""
    study = Scenario(tmp_path, real=100)
    files = {}
    for model, shares in RIGHT.items():
        for condition, share in shares.items():
            study.predict(model, right=share, noise=1, right_on_real=share - 0.2)
            files[model, f"topic.{condition}"] = study.predictions[model, "topic"]
    study.predictions = files | {("base", "topic.no_image"): files["base", "topic.full"]}
    for row in study.gold:
        row["photo"] = f"pixels of {row['id']}"
    study.plan |= {"gates": [], "bootstrap": {"replicates": 200}}
    study.plan["tasks"] = [
        study.task("topic")
        | {"type": "multimodal", "modalities": {"image": ["photo"], "text": ["word"]}, "real_split": "real"}
        | {"conditions": ["full", "no_image", "noise"], "slices": ["source"]}
    ]
    for model in study.plan["models"]:
        model["predictions"] = model["id"] + "/{task}.{condition}.csv"
    return study


def answers(study, model, condition):
    return [row["prediction"] for row in study.predictions[model, f"topic.{condition}"][:200]]


def test_values_and_differences_are_those_of_the_same_answers_compared_as_models(study):
    result = study.evaluate().tasks["topic"]
    assert result.type == "classification"
    assert result.models == result.conditions["full"].models
    gold = [row["label"] for row in study.gold if row["split"] == "test"]
    for model, shares in RIGHT.items():
        assert {name: one.models[model]["accuracy"].value for name, one in result.conditions.items()} == shares
        expected = benchgate.compare(gold, {name: answers(study, model, name) for name in shares}, "accuracy")
        for ours, theirs in zip(result.ablations[model].comparisons, expected.comparisons, strict=True):
            assert (ours.a, ours.b, ours.significant) == (theirs.a, theirs.b, theirs.significant)
            assert ours.difference.value == pytest.approx(shares[ours.a] - shares[ours.b])
            assert (ours.difference.lower, ours.p_adjusted) == pytest.approx(
                (theirs.difference.lower, theirs.p_adjusted)
            )
    web = np.equal(gold, answers(study, "good", "no_image"))[::2].mean()
    assert result.conditions["no_image"].slices[1].models["good"]["accuracy"].value == pytest.approx(web)
    assert result.real.conditions["noise"].models["base"]["accuracy"].value == pytest.approx(0.2)


def test_resampled_differences_are_paired(study):
    rows = study.predictions["good", "topic.full"]
    study.predictions["good", "topic.noise"] = [row | {"prediction": "cat"} for row in rows[:6]] + rows[6:]
    study.task("topic")["metrics"] = ["mcc"]
    result = study.evaluate().tasks["topic"]
    assert result.ablations["good"].comparisons[1].difference.se < 0.7 * result.models["good"]["mcc"].se


def test_a_model_that_ignores_an_input_is_named(study):
    result = study.evaluate().tasks["topic"]
    assert {model: own.unchanged for model, own in result.ablations.items()} == {"base": ["no_image"], "good": []}
    assert any("base: every prediction under 'no_image'" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("gate", "observed"),
    [
        ({"metric": "accuracy"}, 0.9),
        ({"metric": "accuracy", "condition": "full"}, 0.9),
        ({"metric": "accuracy", "condition": "no_image"}, 0.5),
        ({"metric": "accuracy", "condition": "no_image", "split": "real"}, 0.3),
        ({"metric": "accuracy", "condition": "noise", "versus": "baseline"}, 0.48),
        ({"metric": "accuracy", "versus": "no_image"}, 0.4),
        ({"metric": "accuracy", "condition": "noise", "versus": "full"}, -0.02),
        ({"metric": "ood_avg", "condition": "noise"}, 0.88),
        ({"metric": "topic.gap", "condition": "noise"}, 20),
    ],
)
def test_gates(study, gate, observed):
    study.plan["gates"] = [gate | {"min": 0.45}]
    (result,) = study.evaluate().scorecard.gates
    assert (result.observed, result.status) == (pytest.approx(observed), "passed" if observed > 0.45 else "failed")


def test_a_model_may_skip_conditions(study):
    study.plan["models"][0] |= {"predictions": "base/topic.full.csv", "conditions": ["full"]}
    study.plan["gates"] = [{"metric": "accuracy", "condition": "noise", "versus": "base", "min": 0}]
    evaluation = study.evaluate()
    assert list(evaluation.tasks["topic"].conditions["noise"].models) == ["good"]
    assert evaluation.scorecard.gates[0].reason == "base was not run under 'noise'"


def test_a_condition_that_lacks_items(study):
    del study.predictions["good", "topic.noise"][:10]
    with pytest.raises(InputError, match=r"(?s)model 'good', condition 'noise'.*An id of gold is missing"):
        study.evaluate()
    study.task("topic")["missing"] = "common"
    result = study.evaluate().tasks["topic"]
    assert result.lost == {"good (under noise)": 10}
    assert {one.models["base"]["accuracy"].n for one in result.conditions.values()} == {190}
    study.task("topic")["missing"] = "wrong"
    assert any("leaves 10 items unanswered under 'noise'" in text for text in study.evaluate().tasks["topic"].warnings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda plan: plan["tasks"][0].pop("modalities"), "needs `modalities`"),
        (lambda plan: plan["tasks"][0].pop("conditions"), "no `conditions` to fill in"),
        (lambda plan: plan["tasks"][0].update(conditions=["full", "Full"]), "named twice"),
        (lambda plan: plan["tasks"][0].update(modalities={"image": ["foto"]}), "foto"),
        (lambda plan: plan["models"][0].update(predictions="base/topic.full.csv"), "put {condition} in the path"),
        (lambda plan: plan["gates"].append({"metric": "accuracy", "condition": "nois", "min": 0}), "'noise'"),
        (lambda plan: plan["gates"].append({"metric": "accuracy", "versus": "full", "min": 0}), "with itself"),
        (lambda plan: plan["datasets"]["pets"].update(forbidden=["who"]), "no field group 'who'"),
        (lambda plan: plan["datasets"]["pets"].update(fields={"text": ["word"]}, forbidden=["text"]), "no task can"),
    ],
)
def test_faulty_plans(study, change, message):
    change(study.plan)
    with pytest.raises(InputError, match=message):
        study.evaluate()


def breaches(study):
    return [(one.model, one.field) for one in study.evaluate().validation.contracts["topic"].breaches]


def test_the_contract_knows_the_modalities(study):
    study.plan["models"][0]["inputs"] = {"topic": ["image", "word"]}
    study.plan["models"][1]["inputs"] = {"topic": ["text", "author"]}
    assert breaches(study) == [("good", "author")]
    study.task("topic")["modalities"]["text"].append("label")
    assert (None, "label") in breaches(study)
    study.task("topic")["modalities"]["text"] = ["word", "author"]
    study.plan["datasets"]["pets"]["fields"] = {"seen": ["photo", "word"]}
    study.task("topic")["inputs"] = {"allowed": ["seen"]}
    assert breaches(study) == [(None, "author"), ("good", "text"), ("good", "author")]


def test_a_datasets_forbidden_groups_hold_for_every_task(study):
    study.plan["datasets"]["pets"] |= {"fields": {"private": ["word"]}, "forbidden": ["private"]}
    study.task("topic")["inputs"] = {"exceptions": {"word": "We need it."}}
    assert breaches(study) == [(None, "word")]
    for key in ("inputs", "modalities", "type"):
        del study.task("topic")[key]
    study.plan["models"][0]["inputs"] = {"topic": ["photo", "Word"]}
    study.plan["models"][1]["inputs"] = {"topic": ["private"]}
    assert breaches(study) == [("base", "Word"), ("good", "private")]


def test_a_view_holds_the_modalities_and_names_the_conditions(study):
    plan = load_plan(study.write().plan_file)
    index = json.loads(write_view(plan, Inputs(plan).gold(plan.tasks[0]), study.folder / "view")[-1].read_text())
    assert index["conditions"] == ["full", "no_image", "noise"]
    assert index["tables"]["test.jsonl"]["columns"] == ["view_key", "photo", "word"]


def test_a_board_takes_a_file_for_each_condition(study):
    board = study.write().folder / "board"
    create_board(board, study.plan_file)
    ScoringServer(board).submit(study.folder / "good", model="good", submitter="lab")
    scores = ResultsOnlyBoard(board).standings[0].row.task_scores["topic"]
    names = ("accuracy", "accuracy (no_image)", "accuracy (full - no_image)")
    assert [scores[name].value for name in names] == pytest.approx([0.9, 0.5, 0.4])
    (study.folder / "base/topic.noise.csv").unlink()
    with pytest.raises(PredictionSchemaError, match=r"Add topic\.noise\.csv"):
        ScoringServer(board).submit(study.folder / "base", model="base", submitter="other")


def test_every_file_is_an_input_of_the_scoring_job_and_its_replicates_are_stored(study):
    plan = load_plan(study.write().plan_file)
    (job,) = (job for job in jobs_of(plan) if job.rule == "score_task")
    assert set(job.files) == set(study.folder.rglob("*.csv"))
    gold = Inputs(job.plan).gold(job.plan.tasks[0])
    _, samples = score_task(job.plan, gold, read_predictions(job.plan, gold))
    write_samples(study.folder / "samples.npz", samples)
    assert read_samples(study.folder / "samples.npz").keys() == samples.keys()


def test_the_gap_and_the_report(study):
    evaluation = study.evaluate()
    assert evaluation.gap.models["good"].tasks["topic"].conditions["noise"].gap.value == pytest.approx(20)
    task = evaluation.tasks["topic"]
    findings = str(next(conditions(Context(evaluation), task, task)))
    assert "base, on Accuracy: under no_image every prediction is the same" in findings
    assert "good, on Accuracy: full − no_image is +0.40" in findings


def test_score_takes_conditions(study, monkeypatch):
    monkeypatch.chdir(study.write().folder)
    command = ["score", "gold.csv", "good/topic.{condition}.csv", "-m", "accuracy", "--target", "label"]
    printed = CliRunner().invoke(app, [*command, "--set", "conditions=[full, no_image]"]).stdout
    assert re.search(r"topic +full − no_image +\+0\.40", printed)


def test_init_finds_conditions_in_the_files_names(study):
    folder = study.write().folder
    study.plan_file.write_text(draft_plan(study.plan_file, folder / "gold.csv", sorted(folder.glob("*/topic.*"))).text)
    result = evaluate(load_plan(study.plan_file)).tasks["label"]
    assert (list(result.conditions), list(result.ablations)) == (["full", "no_image", "noise"], ["base", "good"])
