"""Score the same items under each of a task's conditions, and compare the conditions within each model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace

import numpy as np

from benchgate.core.errors import listed, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.items import Runs
from benchgate.scoring.predictions import Predictions, name_under
from benchgate.scoring.results import Ablation, ConditionResult, SplitResult
from benchgate.scoring.samples import SampleKey, Samples, settings_of
from benchgate.scoring.split import SplitScorer
from benchgate.stats.compare import compare


def score_conditions(
    scorer: SplitScorer, split: str, predictions: Mapping[str, Predictions], runs: Mapping[str, Runs]
) -> tuple[SplitResult, Samples]:
    """Score one split. `runs` has the settled answers, by the names that `unnested` gives them.

    Each condition has a pass of its own, so that it changes no number of another. They draw the same replicates.
    """
    task, primary = scorer.gold.task, scorer.gold.task.primary_condition
    result, samples = scorer.score(split, {model: runs[model][split] for model in predictions})
    if not task.conditions:
        return result, samples
    others = {
        model: {condition: runs[name_under(model, condition)][split] for condition in found.conditions}
        for model, found in predictions.items()
    }
    conditions = {primary: _summary(result)}
    for condition in task.conditions[1:]:
        if answers := {model: own[condition] for model, own in others.items() if condition in own}:
            found, drawn = scorer.score(split, answers)
            conditions[condition] = _summary(found)
            samples |= {key._replace(condition=condition): sample for key, sample in drawn.items()}

    def ablation(model: str) -> Ablation:
        comparisons = []
        for spec in task.metrics:
            key = SampleKey(split, model, spec.key)
            own = {primary: samples[key]} | {name: samples[key._replace(condition=name)] for name in others[model]}
            settings = settings_of(scorer.plan, task)
            comparisons += compare(spec.key, own, settings, merit=spec.info.merit, ideal=spec.info.ideal)[0]
        unchanged = [name for name, answers in others[model].items() if _are_the_same(runs[model][split], answers)]
        return Ablation(comparisons=comparisons, unchanged=unchanged)

    ablations = {model: ablation(model) for model in predictions if others[model]}
    return replace(result, conditions=conditions, ablations=ablations), samples


def condition_warnings(result: SplitResult, predictions: Mapping[str, Predictions]) -> Iterator[str]:
    for model, ablation in result.ablations.items():
        primary = quoted(next(iter(result.conditions)))
        if ablation.unchanged:
            yield (
                f"{model}: every prediction under {listed(ablation.unchanged)} is the same as under {primary}. "
                "Either the model ignores what differs between them, or a file was copied."
            )
        for condition, found in predictions[model].conditions.items():
            if found.unanswered != predictions[model].unanswered:
                yield (
                    f"{model} leaves {found.unanswered:,} items unanswered under {quoted(condition)}, and "
                    f"{predictions[model].unanswered:,} under {primary}. They count as wrong, and so in the difference."
                )


def _summary(result: SplitResult) -> ConditionResult:
    return ConditionResult(**{field.name: getattr(result, field.name) for field in fields(ConditionResult)})


def _are_the_same(ours: Sequence[Answers], theirs: Sequence[Answers]) -> bool:
    a, b = ([array for run in runs for part in run.canonical() for array in part.content] for runs in (ours, theirs))
    return len(a) == len(b) > 0 and all(np.array_equal(*pair, equal_nan=True) for pair in zip(a, b, strict=True))
