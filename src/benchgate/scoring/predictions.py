"""Read the predictions of all models for one task."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchgate.core.errors import InputError, quoted
from benchgate.datasets.answers import Answers
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.predictions import Joined, join_predictions
from benchgate.plan import Model, Plan, Source
from benchgate.tables.reader import read_table
from benchgate.views.predictions import restore_ids


@dataclass(frozen=True)
class Predictions:
    """One model's answers to one task."""

    runs: dict[str, list[Answers]]  # by split
    ignored: dict[str, int]
    unanswered: int
    warnings: list[str]


def read_predictions(plan: Plan, gold: TaskGold) -> dict[str, Predictions]:
    """Read each model's predictions. If files are at fault, the error lists the faults of all of them."""
    task = gold.task
    if not plan.models:
        raise InputError(f"{plan.file.name} has no `models`. Add one, with its `id` and its `predictions`.")
    found, faults = {}, []
    for model in plan.models_of(task):
        sources = {split: model.sources(task.id, split) for split in task.scored_splits}
        is_baseline = plan.baseline and plan.baseline.id == model.id
        try:
            found[model.id] = read_model(
                plan, gold, sources, plan.baseline.field_map if is_baseline and plan.baseline else {}
            )
        except InputError as error:
            faults.append(f"Task {quoted(task.id)}, model {quoted(model.id)}: {error}{_hint(model, sources)}")
    if faults:
        raise InputError("\n\n".join(faults))
    return found


def read_model(
    plan: Plan, gold: TaskGold, sources: Mapping[str, Sequence[Source]], renamed: Mapping[str, str] | None = None
) -> Predictions:
    """Read one model's predictions.

    `sources` holds the file of each run, by split. A file that serves several splits is read once.
    """
    splits_in: dict[Source, list[str]] = defaultdict(list)
    for split, files in sources.items():
        for source in files:
            splits_in[source].append(split)
    joined: dict[Source, Joined] = {}
    warnings: list[str] = []
    for source, splits in splits_in.items():
        table = read_table(source)
        if renamed:
            table = table.renamed(renamed)
        joined[source] = join_predictions(gold, restore_ids(plan, gold, table), splits)
        warnings += joined[source].warnings
    return Predictions(
        runs={split: [joined[source].answers[split] for source in files] for split, files in sources.items()},
        ignored=dict(sum((Counter(part.ignored) for part in joined.values()), Counter[str]())),
        unanswered=sum(part.unanswered for part in joined.values()),
        warnings=list(dict.fromkeys(warnings)),
    )


def _hint(model: Model, sources: Mapping[str, Sequence[Source]]) -> str:
    has_no_file = not any(source.location.exists() for files in sources.values() for source in files)
    if has_no_file and any("{task}" in source.path for source in model.predictions.values()):
        return "\nIf this model skips the task, list those that it does answer under its `tasks`."
    return ""
