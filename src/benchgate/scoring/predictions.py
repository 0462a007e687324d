"""Read the predictions of all models for one task."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from benchgate.arrays import Rows
from benchgate.core.errors import InputError, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.common import without_lost
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.join import UnansweredError
from benchgate.datasets.predictions import Joined, join_predictions
from benchgate.datasets.reader import reader_of
from benchgate.plan import Model, Plan, Source
from benchgate.views.predictions import restore_ids


@dataclass(frozen=True)
class Predictions:
    """One model's answers to one task."""

    runs: dict[str, list[Answers]]  # by split
    ignored: dict[str, int]
    unanswered: int
    warnings: list[str]
    gold: TaskGold  # the items that the answers are for: under `missing: common`, those that every model answers
    lost: int = 0  # the items that `missing: common` left out because this model has no answer
    conditions: dict[str, "Predictions"] = field(default_factory=dict)  # those after the primary one


def name_under(model: str, condition: str) -> str:
    """Name a model's answers under a condition after the primary one, wherever models are listed."""
    return f"{model} (under {condition})"


def unnested(predictions: Mapping[str, Predictions]) -> dict[str, Predictions]:
    """List the answers under each further condition as if they were another model's."""
    others = {
        name_under(model, condition): under
        for model, found in predictions.items()
        for condition, under in found.conditions.items()
    }
    if clashing := others.keys() & predictions.keys():
        raise InputError(f"The id {quoted(min(clashing))} is how results name another model's condition. Rename it.")
    return {**predictions, **others}


def read_predictions(plan: Plan, gold: TaskGold) -> dict[str, Predictions]:
    """Read each model's predictions. If files are at fault, the error lists the faults of all of them."""
    if not plan.models:
        raise InputError(f"{plan.file.name} has no `models`. Add one, with its `id` and its `predictions`.")
    lost: dict[str, Rows] = {}
    found, lacking = _read_models(plan, gold)
    while lacking:
        lost |= {model: np.union1d(rows, lost.get(model, rows)) for model, rows in lacking.items()}
        found, lacking = _read_models(plan, without_lost(gold, lost))
    found = {name: replace(own, lost=len(lost.get(name, ()))) for name, own in found.items()}
    return {
        model.id: replace(
            found[model.id],
            conditions={name: found[name_under(model.id, name)] for name in model.among(gold.task.conditions)[1:]},
        )
        for model in plan.models_of(gold.task)
    }


def _read_models(plan: Plan, gold: TaskGold) -> tuple[dict[str, Predictions], dict[str, Rows]]:
    """Return the predictions of the models that lack no item, and the dataset's rows that each of the others lacks."""
    task = gold.task
    found, lacking, faults = {}, {}, []
    asked = [(model, condition) for model in plan.models_of(task) for condition in model.among(task.conditions)]
    for model, condition in asked:
        name = model.id if condition == task.primary_condition else name_under(model.id, condition)
        sources = {split: model.sources(task.id, split, condition) for split in task.scored_splits}
        is_baseline = plan.baseline and plan.baseline.id == model.id
        try:
            renamed = plan.baseline.field_map if is_baseline and plan.baseline else {}
            human = {
                file: own for split in sources for file, own in model.human_sources(task, split, condition).items()
            }
            found[name] = read_model(plan, gold, sources, renamed, human)
        except UnansweredError as unanswered:
            lacking[name] = unanswered.rows
        except InputError as error:
            whose = f"model {quoted(model.id)}" + (f", condition {quoted(condition)}" if condition else "")
            faults.append(f"Task {quoted(task.id)}, {whose}: {error}{_hint(model, sources, name != model.id)}")
    if faults:
        raise InputError("\n\n".join(faults))
    return found, lacking


def read_model(
    plan: Plan,
    gold: TaskGold,
    sources: Mapping[str, Sequence[Source]],
    renamed: Mapping[str, str] | None = None,
    human: Mapping[Source, Source] | None = None,
) -> Predictions:
    """Read one model's predictions.

    `sources` holds the file of each run, by split, and `human` the people's scores for each file. A file that serves
    several splits is read once.
    """
    splits_in: dict[Source, list[str]] = defaultdict(list)
    for split, files in sources.items():
        for source in files:
            splits_in[source].append(split)
    joined: dict[Source, Joined] = {}
    warnings: list[str] = []
    lacking: list[Rows] = []
    for source, splits in splits_in.items():
        table = reader_of(gold.task).read_file(source, gold.dataset)
        if renamed:
            table = table.renamed(renamed)
        try:
            joined[source] = join_predictions(
                _as_asked_by(source, gold), restore_ids(plan, gold, table), splits, source, (human or {}).get(source)
            )
            warnings += joined[source].warnings
        except UnansweredError as unanswered:
            lacking.append(unanswered.rows)
    if lacking:
        raise UnansweredError(np.unique(np.concatenate(lacking)))
    return Predictions(
        runs={split: [joined[source].answers[split] for source in files] for split, files in sources.items()},
        ignored=dict(sum((Counter(part.ignored) for part in joined.values()), Counter[str]())),
        unanswered=sum(part.unanswered for part in joined.values()),
        warnings=list(dict.fromkeys(warnings)),
        gold=gold,
    )


def _as_asked_by(source: Source, gold: TaskGold) -> TaskGold:
    """Let a file's own `prediction` take the place of the task's."""
    if source.prediction is None:
        return gold
    return replace(gold, task=gold.task.model_copy(update={"prediction": source.prediction}))


def _hint(model: Model, sources: Mapping[str, Sequence[Source]], is_optional: bool) -> str:
    has_no_file = not any(
        shard.location.exists() for files in sources.values() for source in files for shard in source.shards()
    )
    if has_no_file and is_optional:
        return "\nIf this model was not run under the condition, list the others under its `conditions`."
    if has_no_file and any("{task}" in source.path for source in model.predictions.values()):
        return "\nIf this model skips the task, list those that it does answer under its `tasks`."
    return ""
