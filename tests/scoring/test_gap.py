import math

import pytest

from support.scenario import Scenario


def measured(tmp_path, *, test=2000, real=2000, right=0.9, on_real=0.7, **topic):
    scenario = Scenario(tmp_path, test=test, real=real)
    scenario.predict("good", right=right, noise=0.5, right_on_real=on_real)
    scenario.task("topic").update(real_split="real", **topic)
    return scenario.evaluate().gap.models["good"]


def test_the_gap_and_its_variance_follow_their_formulas(tmp_path):
    found = measured(tmp_path, real=500, anchors={"worst": 0.5, "best": 1})
    assert found.gap.value == found.tasks["topic"].gap.value == pytest.approx(40)
    assert found.gap.se == pytest.approx(200 * math.sqrt(0.9 * 0.1 / 2000 + 0.7 * 0.3 / 500), rel=0.05)
    assert (found.tasks["topic"].synthetic.value, found.tasks["topic"].real.value) == pytest.approx((0.8, 0.4))


@pytest.mark.parametrize(("on_real", "status"), [(0.7, "exceeds"), (0.88, "within"), (0.8, "inconclusive")])
def test_the_status_needs_the_whole_interval_on_one_side(tmp_path, on_real, status):
    found = measured(tmp_path, on_real=on_real)
    assert (found.status, found.stable, bool(found.reason)) == (status, True, status == "inconclusive")


def test_an_unstable_gap_says_how_many_captures_it_needs(tmp_path):
    found = measured(tmp_path, real=40, on_real=0.5)
    assert found.gap.lower > 10
    assert (found.status, found.stable) == ("exceeds", False)
    assert found.captures_needed == pytest.approx(0.25 / ((0.1 / 1.96) ** 2 - 0.09 / 2000), rel=0.15)
    assert measured(tmp_path, real=round(found.captures_needed * 1.2), on_real=0.5).stable


def test_no_number_of_captures_helps_a_small_synthetic_side(tmp_path):
    found = measured(tmp_path, test=40, right=0.5)
    assert (found.stable, found.captures_needed) == (False, None)
    assert "synthetic side alone" in found.reason


def test_a_clipped_side_is_disclosed_and_makes_the_gap_inconclusive(tmp_path):
    found = measured(tmp_path, anchors={"worst": 0.75, "best": 1})
    assert (found.status, found.gap.value) == ("inconclusive", pytest.approx(60))
    assert found.clipped == [found.reason]


def test_ood_avg_is_the_mean_of_normalised_scores_without_the_real_split(tmp_path):
    scenario = Scenario(tmp_path, real=50)
    scenario.task("topic")["real_split"] = "real"
    evaluation = scenario.evaluate()
    mae = evaluation.tasks["size"].models["good"]["mae"].value
    assert evaluation.gap.models["good"].ood_avg.value == pytest.approx((0.9 + (4 - mae) / 4) / 2)
    assert {model: rank.rank for model, rank in evaluation.gap.ranks.items()} == {"good": 1, "base": 2}


def test_an_unbounded_metric_needs_anchors_unless_it_is_left_out(tmp_path):
    scenario = Scenario(tmp_path)
    del scenario.task("size")["anchors"]
    found = scenario.evaluate().gap.models["good"]
    assert (found.ood_avg.value, found.status) == (None, None)
    assert "anchors" in found.ood_avg.reason
    scenario.task("size")["ood"] = False
    assert scenario.evaluate().gap.models["good"].ood_avg.value == pytest.approx(0.9)


def test_a_model_that_lacks_a_task_is_unranked(tmp_path):
    scenario = Scenario(tmp_path)
    scenario.plan["models"][1]["predictions"] = {"topic": "good/topic.csv"}
    gap = scenario.evaluate().gap
    assert (gap.models["good"].ood_avg.value, list(gap.ranks)) == (None, ["base"])


def test_tasks_on_the_same_rows_share_replicates(tmp_path):
    """A task and its copy are one piece of evidence. Independent draws would shrink the error by √2."""
    scenario = Scenario(tmp_path)
    scenario.plan["tasks"] = [scenario.task("topic"), scenario.task("topic") | {"id": "copy"}]
    for model in ("base", "good"):
        scenario.predictions[model, "copy"] = scenario.predictions[model, "topic"]
    assert scenario.evaluate().gap.models["base"].ood_avg.se == pytest.approx(math.sqrt(0.6 * 0.4 / 200), rel=0.05)
