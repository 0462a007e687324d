"""Prepare a release for submitted code: the views that it reads, and a Python that shows it nothing else."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchgate.board.errors import SandboxError
from benchgate.board.sandbox.running import python_of, require_sandbox
from benchgate.board.store.release import Release, Terms, views_folder
from benchgate.core.errors import InputError, listed, quoted
from benchgate.core.storage import file_name, file_sha256
from benchgate.datasets.gold import TaskGold
from benchgate.plan import Plan
from benchgate.scoring.audit import Inputs
from benchgate.views.contract import gives_away_answers
from benchgate.views.release import published_rows, published_split, write_view


def require_out_of_sight(terms: Terms, plan: Plan, folder: Path) -> None:
    python = python_of(terms.code)
    gold = [shard.location for spec in plan.datasets.values() for source in spec.sources for shard in source.shards()]
    for secret in (folder, *gold):
        if mount := python.showing(secret):
            raise InputError(f"Submitted code can read all of {mount}, which holds {secret}. Keep the two apart.")


def freeze_views(inputs: Inputs, folder: Path) -> dict[str, str]:
    """Write the views into a release's folder, and return their hashes. Trials need a published split of each task."""
    plan = inputs.plan
    if lacking := [task.id for task in plan.tasks if not task.inputs]:
        raise InputError(
            f"Code reads each task's released view, and there is none of {listed(lacking)}. "
            "Give the dataset `fields`, and each task `inputs: {allowed: [...]}`."
        )
    golds = [inputs.gold(task) for task in plan.tasks]
    for gold in golds:
        _refuse_published_gold(inputs, gold)
    files = []
    for trial in (False, True) if all(published_split(plan, gold) for gold in golds) else (False,):
        for gold in golds:
            files += write_view(plan, gold, views_folder(folder, trial=trial) / file_name(gold.task.id), trial=trial)
    return {file.relative_to(folder).as_posix(): file_sha256(file) for file in files}


def _refuse_published_gold(inputs: Inputs, gold: TaskGold) -> None:
    """A trial prints whatever it reads, so the rows that it is given may hold no task's gold."""
    plan, task = inputs.plan, gold.task
    if not gives_away_answers(plan, task, gold.dataset):
        return
    published = published_rows(plan, gold)
    for other in plan.tasks_on(task.dataset):
        if any(np.isin(inputs.gold(other).scored_rows(split), published).any() for split in other.scored_splits):
            raise InputError(
                f"The training rows in the view of {quoted(task.id)} include test rows of {quoted(other.id)}, so code "
                "could read their answers. Split the two tasks alike, or give each a board of its own."
            )


def code_warnings(release: Release, inputs: Inputs) -> Iterator[str]:
    for task in inputs.plan.tasks:
        if not release.views(trial=True).exists() and not published_split(inputs.plan, inputs.gold(task)):
            yield f"{quoted(task.id)} has no published split, such as `train`, so submitters cannot try their code."
        if gives_away_answers(inputs.plan, task, inputs.dataset(task.dataset)):
            yield (
                f"Code reads all views at once, so it can take another task's answers from that of {quoted(task.id)}. "
                "Give that task a board of its own."
            )
        if not release.terms.code.env and any((release.views() / file_name(task.id)).glob("*.parquet")):
            yield (
                f"The view of {quoted(task.id)} is Parquet, which code cannot read with the standard library alone. "
                "Give --code-env an environment with pyarrow."
            )
    try:
        require_sandbox(release)
    except SandboxError as error:
        yield f"{error} Until that is mended, code is refused."
