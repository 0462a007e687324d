"""Score a bundle with the pipeline's own steps."""

from dataclasses import dataclass, field

from benchgate.board.errors import PredictionSchemaError
from benchgate.board.store.columns import ScoreColumn, score_columns
from benchgate.board.store.records import OODAvg, RowScores, SimToRealGap, results_only
from benchgate.board.submissions.parts import Selection
from benchgate.board.submissions.validator import Bundle
from benchgate.core.errors import InputError, quoted
from benchgate.plan import Task
from benchgate.scoring.aggregate.normalised import ood_avg
from benchgate.scoring.aggregate.overall import measure_overall
from benchgate.scoring.audit import Inputs
from benchgate.scoring.results import SplitResult
from benchgate.scoring.task import score_task
from benchgate.stats.estimate import Estimate
from benchgate.stats.sample import Sample

_MODEL = "submission"


@dataclass(frozen=True)
class HoldoutScorer:
    inputs: Inputs
    threads: int = 1
    selection: Selection = field(default_factory=dict)  # all items, if it is empty

    def score(self, bundle: Bundle) -> tuple[RowScores, Sample | None]:
        """Return the scores, and OOD-avg's replicates, which stay private."""
        plan, results, samples = self.inputs.plan, {}, {}
        for task in plan.tasks:
            gold, predictions = self.inputs.gold(task), {_MODEL: bundle.predictions[task.id]}
            try:
                results[task.id], samples[task.id] = score_task(
                    plan, gold, predictions, only=self.selection.get(task.id), threads=self.threads
                )
            except InputError as error:
                raise PredictionSchemaError(
                    f"The predictions for {quoted(task.id)} cannot be scored. "
                    "The operator can see why with `benchgate board audit`.",
                    ["unscorable"],
                ) from error
        overall = measure_overall(plan, samples, [_MODEL]).models[_MODEL]
        scores = RowScores(
            task_scores={task: _estimates(plan.task(task), result) for task, result in results.items()},
            real_scores={
                task: _estimates(plan.task(task), result.real) for task, result in results.items() if result.real
            },
            ood_avg=OODAvg.of(overall),
            sim_real_gap=SimToRealGap.of(overall),
        )
        return scores, None if overall.ood_avg.value is None else ood_avg(plan, samples, _MODEL)


def _estimates(task: Task, result: SplitResult) -> dict[str, Estimate]:
    def estimate(column: ScoreColumn) -> Estimate:
        if not column.is_difference:
            return (result.conditions.get(column.condition) or result).models[_MODEL][column.metric]
        wanted = (column.metric, task.primary_condition, column.condition)
        pairs = result.ablations[_MODEL].comparisons
        return next(pair.difference for pair in pairs if (pair.metric, pair.a, pair.b) == wanted)

    return {column.name: results_only(estimate(column)) for column in score_columns(task)}
