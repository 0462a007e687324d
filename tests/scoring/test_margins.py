import pytest
from scipy.stats import norm

from benchgate import InputError
from benchgate.plan import load_plan
from benchgate.report.context import Context
from benchgate.report.sections.gates import gates as gates_section
from benchgate.report.sections.score import score as score_section
from support.scenario import Scenario


def scenario_with(tmp_path, *gates, **plan):
    scenario = Scenario(tmp_path)
    scenario.task("size")["metrics"] = ["mae", "bias"]
    scenario.plan |= {"gates": [{"versus": "baseline"} | gate for gate in gates], **plan}
    return scenario


def outcomes(card):
    assert all((gate.status == "passed") == (gate.outcome == "shown") for gate in card.gates)
    assert all(gate.finding.lower().startswith(gate.outcome) for gate in card.gates if gate.finding)
    assert all(gate.items_needed is None for gate in card.gates if gate.outcome != "undecided")
    return [gate.outcome for gate in card.gates]


@pytest.mark.parametrize("metric", ["topic.accuracy", "size.mae"])
def test_a_margin_turns_at_the_bounds_of_the_published_difference(tmp_path, metric):
    task, key = metric.split(".")
    scenario = scenario_with(tmp_path, candidate="base", baseline="good")
    difference = next(pair.difference for pair in scenario.evaluate().tasks[task].comparisons if pair.metric == key)
    near, far = sorted((abs(difference.lower), abs(difference.upper)))
    margins = [near - 1e-6, near + 1e-6, far - 1e-6, far + 1e-6]
    scenario.plan["gates"] = [
        {"metric": metric, "versus": "baseline", "margin": margin, "equivalent": equivalent}
        for equivalent in (False, True)
        for margin in margins
    ]
    scenario.plan["gates"] += [gate | {"versus": "base"} for gate in scenario.plan["gates"]]
    cards = scenario.evaluate().scorecards
    turning = ["refuted", "undecided", "undecided", "shown"]
    assert outcomes(cards["base"]) == turning * 2 + ["shown"] * 8
    assert outcomes(cards["good"]) == ["shown"] * 12 + turning
    assert [" refute it" in gate.finding for gate in cards["base"].gates[1:3]] == [True, False]


def test_a_margin_on_a_signed_error_is_on_its_size(tmp_path):
    scenario = scenario_with(
        tmp_path, {"metric": "bias", "margin": 0.5}, {"metric": "bias", "versus": "good", "margin": 0}
    )
    for model, shift in (("good", -3), ("base", 1)):
        for row in scenario.predictions[model, "size"]:
            row["prediction"] += shift
    evaluation = scenario.evaluate()
    biases = {model: found["bias"].value for model, found in evaluation.tasks["size"].models.items()}
    assert evaluation.scorecard.gates[0].estimate.value == pytest.approx(abs(biases["good"]) - abs(biases["base"]))
    assert outcomes(evaluation.scorecards["good"]) == ["refuted", "shown"]
    assert outcomes(evaluation.scorecards["base"]) == ["shown", "shown"]


def test_identical_predictions_show_nothing_by_themselves(tmp_path):
    scenario = scenario_with(tmp_path, {"metric": "mae", "margin": 0.1}, {"metric": "mae", "bound": "upper", "max": 1})
    scenario.predictions["good", "size"] = scenario.predictions["base", "size"]
    cards = scenario.evaluate().scorecards
    assert [(gate.status, gate.outcome) for gate in cards["good"].gates] == [("not_evaluable", "undecided")] * 2
    assert outcomes(cards["base"]) == ["shown", "shown"]


def test_a_gate_on_one_share_needs_the_items_of_the_textbook_formula(tmp_path):
    scenario = Scenario(tmp_path)
    gates = [{"metric": "accuracy", "bound": "lower", "min": limit} for limit in (0.8, 0.87, 0.9, 0.92, 0.95)]
    scenario.plan["gates"] = [*gates, {"metric": "accuracy", "min": 0.95}]
    card = scenario.evaluate().scorecard
    assert outcomes(card) == ["shown", "undecided", "undecided", "undecided", "refuted", None]
    sizes = [((norm.isf(0.025) * (p * (1 - p)) ** 0.5 + norm.isf(0.2) * 0.3) / (0.9 - p)) ** 2 for p in (0.87, 0.92)]
    assert [gate.items_needed for gate in card.gates[1:4]] == [int(sizes[0]) + 1, None, int(sizes[1]) + 1]


def test_a_null_minimum_gain_leaves_the_decision_to_the_gates(tmp_path):
    scenario = scenario_with(tmp_path, {"metric": "accuracy", "margin": 0.5}, candidate="base", baseline="good")
    assert scenario.evaluate().scorecard.decision == "fail"
    scenario.plan["min_gain"] = None
    evaluation = scenario.evaluate()
    assert (evaluation.scorecard.decision, evaluation.scorecard.warnings) == ("pass", [])
    context = Context(evaluation)
    report = str([*gates_section(context), *score_section(context)])
    assert "Shown: base is at most 0.5 worse than good" in report
    assert "must reach" not in report
    scenario.plan_file.write_text(scenario.plan_file.read_text().replace("min_gain: null", "min_gain:"))
    assert load_plan(scenario.plan_file).min_gain == 0
    scenario.plan["gates"] = []
    assert scenario.evaluate().scorecard.decision == "ungated"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"margin": -0.01}, "cannot be negative. Write 0.01"),
        ({"margin": 0.01, "versus": None}, "Add `versus"),
        ({"margin": 0.01, "min": 0}, "in place of"),
        ({"margin": 0.01, "bound": "lower"}, "in place of"),
        ({"equivalent": True, "min": 0}, "needs a `margin`"),
        ({"equivalent": True, "margin": 0}, "above 0"),
    ],
)
def test_a_margin_that_makes_no_sense_is_refused(tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        load_plan(scenario_with(tmp_path, {"metric": "accuracy"} | keys).write().plan_file)


def test_identical_answers_need_381_rows_to_clear_one_point(tmp_path):
    def gate_on(rows):
        scenario = Scenario(tmp_path, test=rows)
        scenario.predictions["good", "topic"] = scenario.predictions["base", "topic"]
        scenario.plan["gates"] = [{"metric": "accuracy", "versus": "baseline", "margin": 0.01}]
        return scenario.evaluate().scorecard.gates[0]

    gates = [gate_on(rows) for rows in (50, 380, 381)]
    assert [(gate.outcome, gate.items_needed) for gate in gates] == [("undecided", 381)] * 2 + [("shown", None)]


def test_no_number_of_items_outweighs_the_spread_between_training_runs(tmp_path):
    scenario = scenario_with(tmp_path, {"metric": "mae", "margin": 0.05})
    scenario.plan["tasks"] = [scenario.task("size")]
    for model in scenario.plan["models"]:
        model |= {"runs": ["1", "2", "3"], "predictions": f"{model['id']}{{run}}/{{task}}.csv"}
        for run, noise in zip(model["runs"], (1.0, 1.5, 2.0), strict=True):
            scenario.predict(model["id"] + run, right=0.5, noise=noise)
    (checkpoints,) = scenario.evaluate().scorecard.gates
    scenario.task("size")["claim"] = "recipe"
    (recipe,) = scenario.evaluate().scorecard.gates
    assert (checkpoints.outcome, recipe.outcome, recipe.items_needed) == ("undecided", "undecided", None)
    assert checkpoints.items_needed > 200
