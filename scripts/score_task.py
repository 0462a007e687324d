"""Score one task for all its models."""

from pathlib import Path

from benchgate.core.storage import write_json
from benchgate.scoring import task as scoring
from benchgate.scoring.audit import Inputs
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.samples import for_later_steps, write_samples
from benchgate.workflow.step import Step, perform
from benchgate.workflow.stored import read_leaked, read_stand_in


def score_task(step: Step) -> list[Path]:
    plan, layout = step.plan, step.layout
    task = plan.task(step.subject)
    gold = Inputs(plan, stand_ins={task.dataset: read_stand_in(layout, task)}).gold(task)
    predictions = read_predictions(plan, gold)
    leaked = read_leaked(layout, gold.task)
    result, samples = scoring.score_task(plan, gold, predictions, leaked=leaked, threads=step.threads)
    write_samples(layout.replicates(step.name), for_later_steps(plan, gold.task, samples))
    write_json(layout.metrics(step.name), result)
    return [layout.replicates(step.name), layout.metrics(step.name)]


if __name__ == "__main__":
    perform(score_task)
