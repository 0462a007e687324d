"""Evaluate a whole plan in one process. The workflow runs the same steps as separate jobs."""

from benchgate.core.reads import tracking_reads
from benchgate.plan import Plan
from benchgate.scoring.aggregate.overall import measure_overall
from benchgate.scoring.audit import Inputs, audit
from benchgate.scoring.compliance.validation import validate
from benchgate.scoring.decision.scorecard import build_scorecard
from benchgate.scoring.predictions import read_predictions
from benchgate.scoring.provenance import build_manifest
from benchgate.scoring.results import Evaluation
from benchgate.scoring.task import score_task


@tracking_reads()
def evaluate(plan: Plan, *, threads: int = 1) -> Evaluation:
    inputs = Inputs(plan)
    checked = audit(inputs)
    results, samples = {}, {}
    for task in plan.tasks:
        gold = inputs.gold(task)
        leaked = checked.findings[task.dataset].leaked.get(task.split_column)
        results[task.id], samples[task.id] = score_task(
            plan, gold, read_predictions(plan, gold), leaked=leaked, threads=threads
        )
    leakage = {name: found.result for name, found in checked.findings.items()}
    observations = {task: result.observations for task, result in results.items()}
    validation = validate(plan, leakage, checked.validation.contracts, observations, results)
    return Evaluation(
        plan=plan,
        leakage=leakage,
        tasks=results,
        gap=measure_overall(plan, samples),
        validation=validation,
        scorecards={model.id: build_scorecard(plan, samples, validation, model.id) for model in plan.models},
        manifest=build_manifest(plan),
    )
