import json
from math import comb

import numpy as np
import pytest

import benchgate
from benchgate.plan import load_plan, plan_from
from benchgate.scoring.evaluation import evaluate
from benchgate.workflow.jobs import jobs_of
from support.scenario import ROOT, write_csv


def test_samples_of_an_item_are_one_unit():
    scores = np.random.default_rng(0).random(50)
    once, often = (benchgate.score(None, given, "mean") for given in (scores, scores[:, None].repeat(4, axis=1)))
    assert (often.n, often.lower, often.upper) == pytest.approx((50, once.lower, once.upper))
    assert often.details == {"samples": 200, "variance_within_items": 0}


def test_pass_at_k_with_unequal_samples():
    counts = [(200, 3), (10, 0), (7, 6), (5, 1)]
    samples = [[1] * right + [0] * (total - right) for total, right in counts]
    expected = np.mean([1 - comb(total - right, 5) / comb(total, 5) for total, right in counts])
    assert benchgate.score(None, samples, "pass@5").value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((None, [[1, 0], [1]], "pass@2"), "2 or more"),
        ((None, [[1, 0.5], [1, 0]], "pass@2"), "0 or 1"),
        (([1, 0], [1, 0], "mean"), "no gold"),
        ((None, [1, 0], "corrected_mean"), "people's scores"),
        ((None, [1, None], "mean"), r"prediction\[1\] is empty"),
        ((None, [1, np.inf], "mean"), r"prediction\[1\]"),
        ((None, [0.5, 1, -9999], "mean"), "placeholder"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(benchgate.InputError, match=words):
        benchgate.score(*arguments)


def test_the_direction_decides_the_ranks():
    losses = {"a": np.arange(30.0), "b": np.arange(30.0) + 2}
    ranks = [benchgate.compare(None, losses, "mean", higher_is_better=up).ranks["a"].rank for up in (True, False)]
    assert ranks == [2, 1]


def test_imagined_errors_widen_the_interval_and_keep_the_value():
    """The judge is never wrong, so all the variance is that of its own mean and of the two errors."""
    judge = (np.random.default_rng(0).random(4000) < 0.5).astype(float)
    human = np.where(np.arange(4000) < 100, judge, np.nan)
    bare, found = (benchgate.score(human, judge, "corrected_mean", imagined_errors=flag) for flag in (False, True))
    assert (bare.value, found.value) == pytest.approx((judge.mean(), judge.mean()))
    assert (bare.se**2, found.se**2) == pytest.approx((0.25 / 4000, 0.25 / 4000 + 2 / 100**2), rel=0.15)
    picked = np.where((judge == 0) & (np.arange(4000) < 400), 0, np.nan)
    assert "may not be a random" in " ".join(benchgate.score(picked, judge, "corrected_mean").warnings)


def test_a_plan_corrects_each_model_by_its_own_people(tmp_path):
    rng, human, judge = np.random.default_rng(1), {}, {}
    for model in "ab":
        judge[model] = rng.random(200)
        human[model] = np.where(rng.random(200) < 0.4, judge[model] + rng.normal(size=200), np.nan)
        for name, scores in (("judge", judge), ("human", human)):
            rows = [{"id": at, "score": score} for at, score in enumerate(scores[model]) if not np.isnan(score)]
            write_csv(tmp_path / f"{model}-{name}.csv", rows[::-1])
    content = {
        "tasks": [{"id": "t", "metrics": ["corrected_mean"], "higher_is_better": False}],
        "models": [{"id": name, "predictions": f"{name}-judge.csv", "human": f"{name}-human.csv"} for name in "ab"],
    }
    (tmp_path / "bench_plan.yaml").write_text(json.dumps(content))
    plan = load_plan(tmp_path / "bench_plan.yaml")
    result, expected = evaluate(plan).tasks["t"], benchgate.compare(human, judge, "corrected_mean").estimates
    assert {name: found["corrected_mean"].value for name, found in result.models.items()} == pytest.approx(
        {name: found.value for name, found in expected.items()}
    )
    assert not result.metrics["corrected_mean"].higher_is_better
    assert tmp_path / "a-human.csv" in next(job for job in jobs_of(plan) if job.rule == "score_task").files


def test_a_task_of_scores_leaves_the_only_dataset_to_the_task_that_needs_it():
    tasks = [{"id": "data", "metrics": ["mean"]}, {"id": "b", "metrics": ["accuracy"], "target": "y"}]
    plan = plan_from({"datasets": {"data": {"file": "g"}}, "tasks": tasks, "models": [{"id": "m", "predictions": "p"}]})
    assert [task.dataset for task in plan.tasks] == ["data items", "data"]


def test_the_example():
    assert evaluate(load_plan(ROOT / "config/examples/logs.yaml")).scorecard.decision == "pass"
