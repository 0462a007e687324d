"""Only the slices that a gate compares keep their replicates, and every gate gets what it would from all of them."""

import pytest

from benchgate.plan import load_plan
from benchgate.scoring.audit import Inputs
from benchgate.scoring.decision.subject import Subject
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.samples import for_later_steps, read_samples, write_samples
from benchgate.scoring.task import score_task
from benchgate.workflow.jobs import jobs_of
from benchgate.workflow.sections import content_of
from support.scenario import Scenario

VERSUS = {"metric": "mae", "slice": {"source": "web"}, "versus": "baseline", "margin": 0.1}
ALONE = {"metric": "size.mae", "slice": {"source": "book"}, "bound": "upper", "max": 1}


def planned(scenario, *gates):
    """Return the plan, and the part that each task's job is handed."""
    for task in scenario.plan["tasks"]:
        task["slices"] = ["source"]
    scenario.plan["gates"] = list(gates)
    plan = load_plan(scenario.write().plan_file)
    return plan, {job.subject: job.plan for job in jobs_of(plan) if job.rule == "score_task"}


def test_gates_on_slices_get_the_same_from_the_stored_samples(tmp_path):
    plan, handed = planned(Scenario(tmp_path, test=1_100), VERSUS, ALONE)  # so many that differences need replicates
    gold = Inputs(plan).gold(plan.task("size"))
    _, samples = score_task(plan, gold, read_predictions(plan, gold))
    write_samples(tmp_path / "replicates.bin", for_later_steps(handed["size"], gold.task, samples))
    stored = read_samples(tmp_path / "replicates.bin")
    assert {key.part for key, sample in stored.items() if len(sample.replicates)} == {(), ("source", "web")}
    for gate in plan.gates:
        ours, whole = (Subject(plan, {"size": each}, gate).estimate("good") for each in (stored, samples))
        assert ours == whole
    unforeseen = plan.gates[0].model_copy(update={"slice": ALONE["slice"]})
    with pytest.raises(ValueError, match="can be combined"):
        Subject(plan, {"size": stored}, unforeseen).estimate("good")


def test_only_a_difference_on_another_slice_scores_its_task_again(tmp_path):
    scenario = Scenario(tmp_path)
    before = planned(scenario, VERSUS)[1]

    def changed(*gates):
        return [
            task for task, part in planned(scenario, *gates)[1].items() if content_of(part) != content_of(before[task])
        ]

    assert changed(VERSUS | {"margin": 0.2}, ALONE) == []
    assert changed(VERSUS | {"slice": ALONE["slice"]}) == ["size"]
