"""Check the bundle that a trial wrote, against the published split that it was shown."""

from pathlib import Path

from benchgate.board.errors import PredictionSchemaError
from benchgate.board.store.release import Release
from benchgate.board.submissions.advice import for_submitter
from benchgate.board.submissions.validator import SubmissionValidator, files_of, list_folder, read_alone, source_of
from benchgate.core.errors import FileProblemsError, InputError
from benchgate.datasets.gold import TaskGold
from benchgate.datasets.selection import load_gold
from benchgate.plan import Plan
from benchgate.scoring.predictions import read_model
from benchgate.views.release import published_split


def fault_of(release: Release, bundle: Path) -> str | None:
    inputs, faults = SubmissionValidator(release).inputs, []
    for task in inputs.plan.tasks:
        try:
            for files in files_of(task, list_folder(bundle)).values():
                _check(inputs.plan, inputs.gold(task), bundle, set(files.values()))
        except PredictionSchemaError as error:
            faults.append(str(error))
    return "\n".join(["its bundle is invalid.", *faults]) if faults else None


def _check(plan: Plan, gold: TaskGold, bundle: Path, names: set[str]) -> None:
    sources = [source_of(gold, bundle, name) for name in sorted(names)]
    for source in sources:
        read_alone(source)
    if len(sources) > 1:  # each has only a part of the published split
        return
    split = published_split(plan, gold) or ""
    try:
        stand_in = load_gold(gold.dataset, gold.task.model_copy(update={"split": split, "real_split": None}))
    except InputError:  # a published split need not be fit for scoring
        return
    try:
        read_model(plan, stand_in, {split: sources})
    except InputError as error:
        if isinstance(error, FileProblemsError):
            raise for_submitter(error, gold, sources[0].path) from None
